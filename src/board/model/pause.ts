import type { LaneTrouble } from "./job.ts";

/** The `lane` of a pause that holds every lane. */
export const EVERY_LANE = "*";

export interface Pause {
  lane: string;
  cause: LaneTrouble | "operator";
  detail: string;
  since: number;
  /** Null where only a person lifts it. */
  until: number | null;
}

export function isActive(pause: Pause, now: number): boolean {
  return pause.until === null || pause.until > now;
}
