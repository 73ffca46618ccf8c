import type { OperatorConfig } from "../config/operator.ts";
import { laneLimit } from "./model/lanes.ts";
import { EVERY_LANE, listActive, type Pause } from "./model/pause.ts";
import { because, type Reason } from "./model/reason.ts";
import type { CardId } from "./model/repository.ts";
import { findReachedCap, type Spend } from "./model/usage.ts";

export interface QueueEntry extends CardId {
  lanes: string[];
  rank: number;
  since: number;
  /** `new` work counts against the review limit. A `resuming` run has started already, and goes first. */
  stage: "new" | "rework" | "resuming";
  /** It is for a question on the card. Somebody is waiting for the answer, so it goes before work that has not begun. */
  isQuestion?: boolean;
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

export type Admission = { entry: QueueEntry } & ({ lanes: string[] } | { waits: Reason });

/** Picks which queued cards start now, and says why each of the others waits. */
export function admit(queue: QueueEntry[], capacity: Capacity, config: OperatorConfig, now: number): Admission[] {
  const state: Capacity = {
    ...capacity,
    lastStarts: { ...capacity.lastStarts },
    pauses: listActive(capacity.pauses, now),
  };
  const admissions: Admission[] = [];
  let waiting = sortQueue(queue, state);

  for (let entry = waiting.shift(); entry; entry = waiting.shift()) {
    const [only, ...others] = entry.lanes;
    const lanes = only !== undefined && others.length === 0 ? [failOver(only, state, config)] : entry.lanes;
    const unavailable = findUnavailability(lanes, entry, state, config);
    const waits = unavailable ?? findCongestion(lanes, state.slots, config);

    if (unavailable && entry.optional) admissions.push({ entry, lanes: [] });
    else if (waits) admissions.push({ entry, waits });
    else {
      admissions.push({ entry, lanes });
      state.slots = [...state.slots, { repositoryId: entry.repositoryId, lanes }];
      state.lastStarts[entry.repositoryId] = now;
      if (entry.stage !== "resuming" && lanes.length > 0)
        state.spentToday = { ...state.spentToday, runs: state.spentToday.runs + 1 };
      waiting = sortQueue(waiting, state);
    }
  }
  return admissions;
}

/** Priority, then the repository with the fewest runs, then the one that has gone longest without, then age. */
function sortQueue(queue: QueueEntry[], { slots, lastStarts }: Capacity): QueueEntry[] {
  const load = new Map<number, number>();
  for (const { repositoryId, lanes } of slots) load.set(repositoryId, (load.get(repositoryId) ?? 0) + lanes.length);
  return queue.toSorted(
    (left, right) =>
      Number(right.stage === "resuming") - Number(left.stage === "resuming") ||
      Number(right.isQuestion ?? false) - Number(left.isQuestion ?? false) ||
      left.rank - right.rank ||
      (load.get(left.repositoryId) ?? 0) - (load.get(right.repositoryId) ?? 0) ||
      (lastStarts[left.repositoryId] ?? 0) - (lastStarts[right.repositoryId] ?? 0) ||
      left.since - right.since ||
      left.issue - right.issue,
  );
}

/** The first lane along the `fallback` chain that has quota, or the lane itself where none has. */
function failOver(lane: string, { pauses }: Capacity, config: OperatorConfig): string {
  const tried = new Set<string>();
  for (let next: string | undefined = lane; next && !tried.has(next); next = config.lanes[next]?.fallback) {
    const pause = pauses.find((each) => each.lane === next);
    if (!pause) return next;
    if (next === lane && pause.cause !== "rate-limited" && pause.cause !== "out-of-credit") break;
    tried.add(next);
  }
  return lane;
}

function findUnavailability(
  lanes: string[],
  entry: QueueEntry,
  state: Capacity,
  config: OperatorConfig,
): Reason | null {
  if (state.pauses.some((pause) => pause.lane === EVERY_LANE)) return because("paused");
  const pause = state.pauses.find((each) => lanes.includes(each.lane));
  if (pause) {
    const { since, ...params } = pause;
    return because("lanePaused", params);
  }
  const unserved = lanes.find((lane) => state.unservedLanes.includes(lane));
  if (unserved) return because("noWorker", { lane: unserved });
  if (state.lowDisk) return because("lowDisk");
  // With no model, a run spends nothing.
  if (lanes.length === 0) return null;

  const spent = entry.stage === "resuming" ? { ...state.spentToday, runs: 0 } : state.spentToday;
  const cap = findReachedCap(spent, config.budgets.day);
  if (cap) return because("dayBudget", { cap });
  const limit = state.reviewLimitsReached[entry.repositoryId];
  return limit !== undefined && entry.stage === "new" ? because("reviewLimit", { limit }) : null;
}

/** Whether one more job on this lane would be within the limits. */
export function hasSlot(lane: string, slots: { lanes: string[] }[], config: OperatorConfig): boolean {
  return findCongestion([lane], slots, config) === null;
}

function findCongestion(lanes: string[], slots: { lanes: string[] }[], config: OperatorConfig): Reason | null {
  const held = slots.flatMap((slot) => slot.lanes);
  for (const lane of lanes) {
    const dir = config.lanes[lane]?.dir;
    const limit = laneLimit(config, lane);
    const using = held.filter((other) => other === lane || (dir !== undefined && config.lanes[other]?.dir === dir));
    if (using.length >= limit) return because("laneBusy", { lane, limit });
  }
  // A race wider than the overall limit runs alone.
  const used = slots.reduce((sum, slot) => sum + countSlots(slot.lanes), 0);
  const fits = used === 0 || used + countSlots(lanes) <= config.concurrency;
  return fits ? null : because("allBusy", { limit: config.concurrency });
}

/** A run with no model is on no lane, but its checks load the machine like any other's. */
function countSlots(lanes: string[]): number {
  return Math.max(1, lanes.length);
}
