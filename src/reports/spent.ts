import type { TaskRun } from "./tasks.ts";

/** What some runs used together. */
export interface Spent {
  runs: number;
  seconds: number;
  /** All that was reported, which is a lower bound if any run is `unpriced` or `partial`. */
  dollars: number | null;
  /** Runs that reported no cost. */
  unpriced: number;
  /** Runs that reported the cost of only some of their steps. */
  partial: number;
}

export function sumSpent(runs: TaskRun[]): Spent {
  const spent: Spent = { runs: runs.length, seconds: 0, dollars: null, unpriced: 0, partial: 0 };
  for (const { seconds, dollars, isPartial } of runs) {
    spent.seconds += seconds;
    if (dollars === null) spent.unpriced += 1;
    else {
      spent.dollars = (spent.dollars ?? 0) + dollars;
      spent.partial += Number(isPartial);
    }
  }
  return spent;
}

export function hasWholeCost({ dollars, isPartial }: TaskRun): boolean {
  return dollars !== null && !isPartial;
}
