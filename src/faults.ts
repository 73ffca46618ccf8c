/** What keeps cards from moving, in a word. */
export const FAULT_CAUSES = [
  "disk-full",
  "store-damaged",
  "store-unusable",
  "store-lost",
  "lock-lost",
  "stalled",
] as const;

export type FaultCause = (typeof FAULT_CAUSES)[number];

/** Trouble on Laneway's own machine, in words for the operator. They name files, so they are not for the public. */
export interface Fault {
  cause: FaultCause;
  why: string;
  next: string;
}

export class FaultError extends Error {
  constructor(
    readonly fault: Fault,
    options?: ErrorOptions,
  ) {
    super(`${fault.why} ${fault.next}`, options);
  }
}
