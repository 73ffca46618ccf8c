import type { Reason } from "../messages/reason.ts";
import type { Outcome } from "../model/handoff.ts";

interface Details {
  /** The lane itself failed, so this used up an attempt. */
  usesAttempt?: boolean;
  /** Only publishing failed, and nothing needs to run again. */
  awaitsPublishing?: boolean;
  /** The work cannot go on the branch as it is, even as partial work. */
  unpushable?: boolean;
  logTail?: string;
}

/** Thrown within a plan when the run cannot go on to review. */
export class Setback {
  readonly outcome: Outcome;
  readonly reason: Reason;
  readonly details: Details;

  constructor(outcome: Outcome, reason: Reason, details: Details = {}) {
    this.outcome = outcome;
    this.reason = reason;
    this.details = details;
  }
}
