import { type Card, isExternal } from "../board/model/card.ts";
import type { Column } from "../board/model/column.ts";
import { lacksOpinion } from "../board/model/lane-parts.ts";
import type { Reason } from "../board/model/reason.ts";
import type { Purpose } from "../board/model/request.ts";
import { listSteers, type Run } from "../board/model/run.ts";
import type { Size } from "../config/operator.ts";
import { inSlices } from "../slices.ts";
import type { Store } from "../store/index.ts";
import { getLane } from "./runs.ts";

/** A task with no size label is sized by the lines that it changed: these are the most for each class. */
export const SIZE_LIMITS = { small: 100, medium: 500 } as const;

/** Runs that try to do the task. More than one of them means that the first was not accepted. */
const PASSES: Purpose[] = ["work", "race", "revise", "repair-ci"];
/** Runs that move or measure finished work, and call no lane. */
const CLERICAL: Purpose[] = ["check", "pick", "publish", "update"];

export type TaskOutcome = "merged" | "closed" | "deferred" | "passedOn" | "open";
export type SizeClass = Size | "unknown";

/** The little of a run that the report needs, so that thousands fit in memory. */
export interface TaskRun {
  lane: string;
  purpose: Purpose;
  /** Why it ended as it did. Null while it is live. */
  reason: Reason["code"] | null;
  /** Which of its card's branches it worked on. */
  generation: number;
  isExternal: boolean;
  /** The issue's, when the run started. */
  labels: string[];
  startedAt: number;
  size: Size | null;
  outcome: "delivered" | "unfinished" | "live";
  /** It did what was asked. A review that gave no opinion still leaves the change delivered. */
  isCompleted: boolean;
  seconds: number;
  dollars: number | null;
  /** Some of its steps reported no cost. */
  isPartial: boolean;
  lines: number;
  raced: string[];
  winner: string | null;
  /** By key, since a second attempt has those of the first. */
  steers: string[];
}

export interface ReportedTask {
  repositoryId: number;
  /** The lane whose work the card carries. */
  lane: string;
  size: SizeClass;
  fate: TaskOutcome;
  /** Whether the first pass was merged with no other. Null while it still may be. */
  firstPass: boolean | null;
  lines: number;
  /** Oldest first. */
  runs: TaskRun[];
}

const FATES: Record<Column, TaskOutcome> = {
  backlog: "deferred",
  waiting: "open",
  ready: "open",
  running: "open",
  review: "open",
  blocked: "deferred",
  done: "closed",
};

export interface PeriodWork {
  /** Those that had a run start in the period, with all of their runs, the earlier ones too. */
  tasks: ReportedTask[];
  /** Every run that started in it. */
  runs: TaskRun[];
}

/** Reads a card at a time, and each run once. */
export async function readWork(store: Store, since: number, repositoryId?: number): Promise<PeriodWork> {
  const work: PeriodWork = { tasks: [], runs: [] };
  for await (const id of inSlices(store.runs.cardsSince(since))) {
    if (repositoryId !== undefined && id.repositoryId !== repositoryId) continue;
    const [card, runs] = [store.cards.get(id), store.runs.forCardWithoutSteps(id).map(toTaskRun)];
    work.runs.push(...runs.filter(({ startedAt }) => startedAt >= since));
    if (card && !isExternal(card)) work.tasks.push(...listTasks(card, runs, since));
  }
  return work;
}

/** A merge ends a task, so a card that is run again afterwards has another. */
function listTasks(card: Card, runs: TaskRun[], since: number): ReportedTask[] {
  return [...card.mergedGenerations, Number.POSITIVE_INFINITY].flatMap((last, index) => {
    const before = card.mergedGenerations[index - 1] ?? 0;
    const own = runs.filter(
      ({ purpose, generation }) => purpose !== "ask" && generation > before && generation <= last,
    );
    if (!own.some(({ startedAt }) => startedAt >= since)) return [];
    return taskOf(card, own, card.mergedGenerations.includes(last)) ?? [];
  });
}

function toTaskRun(run: Run): TaskRun {
  const handoff = run.conclusion?.handoff;
  const ending = run.conclusion?.next === "review" ? "delivered" : "unfinished";
  const { purpose } = run.inputs.request;
  const reason = run.conclusion?.reason.code ?? null;
  return {
    lane: getLane(run),
    purpose,
    reason,
    generation: run.inputs.card.generation,
    isExternal: run.inputs.external !== undefined,
    labels: run.labels,
    startedAt: run.startedAt,
    size: run.size,
    outcome: handoff ? ending : "live",
    isCompleted: (ending === "delivered" || reason === "planned") && !(purpose === "review" && lacksOpinion(handoff)),
    seconds: handoff?.usage.seconds ?? 0,
    dollars: handoff?.usage.dollars ?? null,
    isPartial: handoff?.usage.partial ?? false,
    lines: handoff ? handoff.totals.added + handoff.totals.removed : 0,
    raced: handoff?.race?.map((candidate) => candidate.lane) ?? [],
    winner: handoff?.race && ending === "delivered" ? handoff.lane : null,
    steers: listSteers(run).map(({ key }) => key),
  };
}

function taskOf(card: Card, efforts: TaskRun[], wasMerged: boolean): ReportedTask | null {
  const runs = creditPicks(efforts).filter((effort) => !CLERICAL.includes(effort.purpose));
  const author = runs.findLast(isPass) ?? runs.findLast(({ purpose }) => purpose !== "plan");
  if (!author) return null;

  const lines = efforts.findLast((effort) => effort.lines > 0)?.lines ?? 0;
  const fate = wasMerged ? "merged" : getOutcome(card, author);
  return {
    repositoryId: card.repositoryId,
    lane: author.lane,
    size: efforts.findLast((effort) => effort.size !== null)?.size ?? getSize(lines),
    fate,
    firstPass: getFirstPass(fate, runs),
    lines,
    runs,
  };
}

/** The task as each lane that worked on it saw it: its own runs, and the outcome only if its work was the last. */
export function splitByLane(task: ReportedTask): ReportedTask[] {
  const lanes = new Set([task.lane, ...task.runs.filter(isPass).map((run) => run.lane)]);
  return [...lanes].map((lane) => {
    // Runs that are nobody's pass, such as a second opinion, are a cost of the work that was kept.
    const runs = task.runs.filter((run) => (lanes.has(run.lane) ? run.lane : task.lane) === lane);
    const fate = lane === task.lane ? task.fate : "passedOn";
    return { ...task, lane, fate, runs, firstPass: getFirstPass(fate, runs) };
  });
}

function isPass(effort: TaskRun): boolean {
  return PASSES.includes(effort.purpose);
}

/** A lane whose set-up failed never had a try. */
export function isTriedPass(run: TaskRun): boolean {
  return isPass(run) && run.reason !== "setupFailed";
}

function getOutcome(card: Card, author: TaskRun): TaskOutcome {
  if (author.reason === "nothingToChange" && card.column === "backlog") return "closed";
  if (card.pullRequest?.mergeCommit) return "merged";
  return card.column === null ? "deferred" : FATES[card.column];
}

function getFirstPass(fate: TaskOutcome, runs: TaskRun[]): boolean | null {
  const passes = runs.filter(isTriedPass).length;
  if (passes === 0) return null;
  if (passes > 1) return false;
  return fate === "open" || fate === "closed" ? null : fate === "merged";
}

export function getSize(lines: number): SizeClass {
  if (lines === 0) return "unknown";
  if (lines <= SIZE_LIMITS.small) return "small";
  return lines <= SIZE_LIMITS.medium ? "medium" : "large";
}

/** A person's later pick outranks the ranking, and makes the race that lane's run. */
function creditPicks(efforts: TaskRun[]): TaskRun[] {
  const credited: TaskRun[] = [];
  for (const effort of efforts) {
    const race = credited.findLast((earlier) => earlier.purpose === "race");
    if (race && effort.purpose === "pick" && effort.outcome === "delivered") {
      Object.assign(race, { lane: effort.lane, winner: effort.lane });
    }
    credited.push({ ...effort });
  }
  return credited;
}
