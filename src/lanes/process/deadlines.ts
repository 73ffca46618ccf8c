import { setTimeout as sleep } from "node:timers/promises";

const TICK_MS = 100;
/** A longer gap between ticks means that Laneway was not running, and does not count against the program. */
const LONGEST_TICK_MS = 2000;
/** After a gap this long, the program's connections are dead: the machine slept. */
const SLEEP_MS = 60_000;

export type Expiry = "total" | "idle" | "slept";

export interface Deadlines {
  timeoutMs: number;
  idleTimeoutMs: number;
  /** When the program last printed anything. */
  lastOutputAt(): number;
  /** When a file last changed. Asked only when the program seems idle, since it walks the workspace. */
  lastChangeAt(): Promise<number>;
}

/** Resolves with the first deadline to pass, or with null once `signal` aborts. */
export async function watchDeadlines(deadlines: Deadlines, signal: AbortSignal): Promise<Expiry | null> {
  let elapsed = 0;
  let activeAt = Date.now();
  let tickedAt = activeAt;

  while (true) {
    await sleep(TICK_MS);
    if (signal.aborted) return null;
    const now = Date.now();
    const gap = now - tickedAt;
    tickedAt = now;
    if (gap > SLEEP_MS) return "slept";

    const counted = Math.min(Math.max(gap, 0), LONGEST_TICK_MS);
    elapsed += counted;
    if (elapsed >= deadlines.timeoutMs) return "total";

    activeAt = Math.max(activeAt + gap - counted, deadlines.lastOutputAt());
    if (now - activeAt < deadlines.idleTimeoutMs) continue;
    activeAt = Math.max(await deadlines.lastChangeAt(), deadlines.lastOutputAt());
    if (now - activeAt >= deadlines.idleTimeoutMs) return "idle";
    elapsed += Date.now() - now;
    tickedAt = Date.now();
  }
}
