import type { OperatorConfig } from "../config/operator.ts";
import { because, type Reason } from "./messages/reason.ts";
import { EVERY_LANE, isActive, type Pause } from "./model/pause.ts";
import type { CardId } from "./model/repository.ts";
import { reachedCap, type Spend } from "./model/usage.ts";

export interface Applicant extends CardId {
  lanes: string[];
  rank: number;
  since: number;
  /** `new` work counts against the review limit. A `resuming` run has started already, and goes first. */
  stage: "new" | "rework" | "resuming";
  /** It would rather go without than wait for a pause to lift. */
  optional: boolean;
}

export interface Capacity {
  /** The lanes that each live run holds. */
  slots: { repositoryId: number; lanes: string[] }[];
  /** When each repository's latest run started. */
  lastStarts: Record<number, number>;
  pauses: Pause[];
  unservedLanes: string[];
  lowDisk: boolean;
  spentToday: Spend;
  /** The limit of each repository that has reached it. */
  reviewLimitsReached: Record<number, number>;
}

export type Admission = { applicant: Applicant } & ({ lanes: string[] } | { waits: Reason });

/** Picks which queued cards start now, and says why each of the others waits. */
export function admit(queue: Applicant[], capacity: Capacity, config: OperatorConfig, now: number): Admission[] {
  const state: Capacity = {
    ...capacity,
    lastStarts: { ...capacity.lastStarts },
    pauses: capacity.pauses.filter((pause) => isActive(pause, now)),
  };
  const admissions: Admission[] = [];
  let waiting = inTurn(queue, state);

  for (let applicant = waiting.shift(); applicant; applicant = waiting.shift()) {
    const [only, ...others] = applicant.lanes;
    const lanes = only !== undefined && others.length === 0 ? [afterFailover(only, state, config)] : applicant.lanes;
    const unavailable = lanes.length > 0 ? unavailability(lanes, applicant, state, config) : null;
    const waits = unavailable ?? (lanes.length > 0 ? congestion(lanes, state, config) : null);

    if (unavailable && applicant.optional) admissions.push({ applicant, lanes: [] });
    else if (waits) admissions.push({ applicant, waits });
    else {
      admissions.push({ applicant, lanes });
      state.slots = [...state.slots, { repositoryId: applicant.repositoryId, lanes }];
      state.lastStarts[applicant.repositoryId] = now;
      if (applicant.stage !== "resuming") state.spentToday = { ...state.spentToday, runs: state.spentToday.runs + 1 };
      waiting = inTurn(waiting, state);
    }
  }
  return admissions;
}

/** Priority, then the repository with the fewest runs, then the one that has gone longest without, then age. */
function inTurn(queue: Applicant[], { slots, lastStarts }: Capacity): Applicant[] {
  const load = new Map<number, number>();
  for (const { repositoryId, lanes } of slots) load.set(repositoryId, (load.get(repositoryId) ?? 0) + lanes.length);
  return queue.toSorted(
    (left, right) =>
      Number(right.stage === "resuming") - Number(left.stage === "resuming") ||
      left.rank - right.rank ||
      (load.get(left.repositoryId) ?? 0) - (load.get(right.repositoryId) ?? 0) ||
      (lastStarts[left.repositoryId] ?? 0) - (lastStarts[right.repositoryId] ?? 0) ||
      left.since - right.since ||
      left.issue - right.issue,
  );
}

/** The first lane along the `fallback` chain that has quota, or the lane itself where none has. */
function afterFailover(lane: string, { pauses }: Capacity, config: OperatorConfig): string {
  const tried = new Set<string>();
  for (let next: string | undefined = lane; next && !tried.has(next); next = config.lanes[next]?.fallback) {
    const pause = pauses.find((each) => each.lane === next);
    if (!pause) return next;
    if (next === lane && pause.cause !== "rate-limited" && pause.cause !== "out-of-credit") break;
    tried.add(next);
  }
  return lane;
}

function unavailability(lanes: string[], applicant: Applicant, state: Capacity, config: OperatorConfig): Reason | null {
  if (state.pauses.some((pause) => pause.lane === EVERY_LANE)) return because("paused");
  const pause = state.pauses.find((each) => lanes.includes(each.lane));
  if (pause)
    return because("lanePaused", { lane: pause.lane, cause: pause.cause, detail: pause.detail, until: pause.until });
  const unserved = lanes.find((lane) => state.unservedLanes.includes(lane));
  if (unserved) return because("noWorker", { lane: unserved });
  if (state.lowDisk) return because("lowDisk");

  const spent = applicant.stage === "resuming" ? { ...state.spentToday, runs: 0 } : state.spentToday;
  const cap = reachedCap(spent, config.budgets.day);
  if (cap) return because("dayBudget", { cap });
  const limit = state.reviewLimitsReached[applicant.repositoryId];
  return limit !== undefined && applicant.stage === "new" ? because("reviewLimit", { limit }) : null;
}

function congestion(lanes: string[], { slots }: Capacity, config: OperatorConfig): Reason | null {
  const held = slots.flatMap((slot) => slot.lanes);
  for (const lane of lanes) {
    const { dir, concurrency = 1 } = config.lanes[lane] ?? {};
    // An operator's folder takes one run at a time, whichever lanes share it.
    const limit = dir === undefined ? concurrency : 1;
    const using = held.filter((other) => other === lane || (dir !== undefined && config.lanes[other]?.dir === dir));
    if (using.length >= limit) return because("laneBusy", { lane, limit });
  }
  // A race wider than the overall limit runs alone.
  const fits = held.length === 0 || held.length + lanes.length <= config.concurrency;
  return fits ? null : because("allBusy", { limit: config.concurrency });
}
