import { setTimeout as sleep } from "node:timers/promises";
import { clock } from "../../clock.ts";

const TICK_MS = 100;
/** The machine's clock has jumped, or the machine has slept, if it gains or loses this much on a stopwatch. */
const JUMP_MS = 2000;

export type Expiry = "total" | "idle";

export interface Deadlines {
  timeoutMs: number;
  idleTimeoutMs: number;
  /** How often the program has printed something. */
  countOutput(): number;
  /** How long ago a file last changed. Asked only when the program seems idle, since it walks the workspace. */
  measureUnchanged(): Promise<number>;
}

/** Resolves with the first deadline to pass, or with null once `signal` aborts. */
export async function watchDeadlines(deadlines: Deadlines, signal: AbortSignal): Promise<Expiry | null> {
  const elapsed = clock.startStopwatch();
  let startedAt = clock.machine();
  let outputs = 0;
  let activeAt = 0;

  while (true) {
    await sleep(TICK_MS);
    if (signal.aborted) return null;
    const now = elapsed();
    if (now >= deadlines.timeoutMs) return "total";

    // Files' dates cannot show what the program did before a jump, so it gets the benefit of the doubt.
    const hasJumped = Math.abs(clock.machine() - now - startedAt) > JUMP_MS;
    if (hasJumped || deadlines.countOutput() > outputs) activeAt = now;
    startedAt = clock.machine() - now;
    outputs = deadlines.countOutput();
    if (now - activeAt < deadlines.idleTimeoutMs) continue;
    activeAt = now - (await deadlines.measureUnchanged());
    if (now - activeAt >= deadlines.idleTimeoutMs && deadlines.countOutput() === outputs) return "idle";
  }
}
