/** Where a job's ticket is. `unknown` while Redis cannot be asked. */
export type TicketState = "queued" | "active" | "missing" | "unknown";

export interface Standing {
  ticket: TicketState;
  /** `heard` is a holder that still checks in with the job, and so will report it. */
  holder: "none" | "heard" | "silent";
  stopping: boolean;
}

/** `recall` asks the holder to end its lane and report what it has; `give-up` ends the job without it. */
export type Verdict = "wait" | "enqueue" | "recall" | "give-up";

export function judge({ ticket, holder, stopping }: Standing): Verdict {
  if (holder === "none") return ticket === "missing" ? "enqueue" : "wait";
  const lockLost = ticket === "queued" || ticket === "missing";
  if (holder === "silent") return lockLost || stopping ? "give-up" : "wait";
  return lockLost && !stopping ? "recall" : "wait";
}
