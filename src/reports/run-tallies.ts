import { PURPOSES } from "../board/model/request.ts";
import { type Spent, sumSpent } from "./spent.ts";
import type { TaskRun } from "./tasks.ts";

// The runs that the figures for tasks do not show.

/** One lane's runs for one purpose. */
export interface RunTally extends Spent {
  /** Empty for runs with no model. */
  lane: string;
  purpose: string;
  /** Those that did what was asked. */
  completed: number;
}

export interface RunTallies {
  questionsAndPlans: RunTally[];
  /** Every `/lane check`, and the reviews and revisions of external pull requests. */
  checksAndExternal: RunTally[];
}

export function tallyOtherRuns(runs: TaskRun[]): RunTallies {
  const readsOnly = ({ purpose }: TaskRun): boolean => Boolean(PURPOSES[purpose].readsOnly);
  const isOnExternal = ({ purpose, isExternal }: TaskRun): boolean =>
    isExternal && (purpose === "review" || purpose === "revise");
  return {
    questionsAndPlans: tallyRuns(runs.filter(readsOnly)),
    checksAndExternal: tallyRuns(runs.filter((run) => run.purpose === "check" || isOnExternal(run))),
  };
}

function tallyRuns(runs: TaskRun[]): RunTally[] {
  const groups = new Map<string, { lane: string; purpose: string; own: TaskRun[] }>();
  for (const run of runs) {
    const { purpose } = run;
    const lane = PURPOSES[purpose].lane === "none" ? "" : run.lane;
    const group = groups.get(`${lane} ${purpose}`) ?? { lane, purpose, own: [] };
    groups.set(`${lane} ${purpose}`, group);
    group.own.push(run);
  }
  return [...groups]
    .sort(([left], [right]) => left.localeCompare(right))
    .map(([, { own, ...names }]) => ({
      ...names,
      completed: own.filter((run) => run.isCompleted).length,
      ...sumSpent(own),
    }));
}
