import { setImmediate } from "node:timers/promises";
import { type OperatorConfig, SIZES } from "../config/operator.ts";
import { inSlices } from "../slices.ts";
import type { Store } from "../store/index.ts";
import { type Advice, advise } from "./advice.ts";
import { formatDay } from "./figures.ts";
import { type RunTallies, tallyOtherRuns } from "./run-tallies.ts";
import { hasWholeCost, type Spent, sumSpent } from "./spent.ts";
import { type ReportedTask, readWork, type SizeClass, splitByLane, type TaskOutcome, type TaskRun } from "./tasks.ts";

const SIZE_CLASSES: SizeClass[] = [...SIZES, "unknown"];

export interface Tally extends Record<TaskOutcome, number> {
  dispatched: number;
  firstPass: { accepted: number; judged: number; rate: number | null };
  /** How many tasks were steered, and how many steers they had in all. */
  steered: { tasks: number; steers: number };
  /** Means over the merged tasks. */
  perMerged: {
    runs: number | null;
    seconds: number | null;
    /** Over the `priced` ones, whose every run reported its whole cost. */
    dollars: number | null;
    /** Over them all, with what they reported. */
    dollarsAtLeast: number | null;
    lines: number | null;
    priced: number;
    /** Those whose cost is partly or wholly unknown. */
    incomplete: number;
  };
  /** Of every task, merged or not. */
  spent: Spent;
}

export interface LaneTally extends Tally {
  lane: string;
  races: { entered: number; won: number };
  bySize: SizeTally[];
}

export interface SizeTally extends Tally {
  size: SizeClass;
}

export interface DayTally extends Record<TaskRun["outcome"], number> {
  day: string;
}

export interface Retrospective extends RunTallies {
  since: number;
  until: number;
  total: Tally;
  byLane: LaneTally[];
  bySize: SizeTally[];
  /** Runs by the UTC day that they started on. Days with none are left out. */
  byDay: DayTally[];
  /** For each repository whose figures support any. */
  advice: Advice[];
}

export interface ReportSources {
  store: Store;
  config: OperatorConfig;
}

/** On thousands of runs each part takes a while, so other work gets a turn between them. */
export async function readRetrospective(
  { store, config }: ReportSources,
  since: number,
  now: number,
  repositoryId?: number,
): Promise<Retrospective> {
  const { tasks, runs } = await readWork(store, since, repositoryId);
  const total = tally(tasks);
  await setImmediate();
  const [sizes, days] = [bySize(tasks), byDay(tasks, since)];
  await setImmediate();
  const lanes = await byLane(tasks);
  const advice: Advice[] = [];
  for (const repository of store.repositories.all()) {
    await setImmediate();
    const found = advise(repository, tasks, config);
    if (found) advice.push(found);
  }
  return { since, until: now, total, byLane: lanes, bySize: sizes, byDay: days, ...tallyOtherRuns(runs), advice };
}

async function byLane(tasks: ReportedTask[]): Promise<LaneTally[]> {
  const shares: ReportedTask[] = [];
  for await (const task of inSlices(tasks)) shares.push(...splitByLane(task));
  const races = tasks.flatMap((task) => task.runs).filter((run) => run.purpose === "race");
  const lanes = new Set([...shares.map((share) => share.lane), ...races.flatMap((race) => race.raced)]);
  const tallies: LaneTally[] = [];
  for await (const lane of inSlices([...lanes].sort())) {
    const own = shares.filter((share) => share.lane === lane);
    const entered = races.filter((race) => race.raced.includes(lane));
    const won = entered.filter((race) => race.winner === lane);
    tallies.push({ lane, ...tally(own), races: { entered: entered.length, won: won.length }, bySize: bySize(own) });
  }
  return tallies;
}

function bySize(tasks: ReportedTask[]): SizeTally[] {
  const tallies = SIZE_CLASSES.map((size) => ({ size, ...tally(tasks.filter((task) => task.size === size)) }));
  return tallies.filter((each) => each.dispatched > 0);
}

function byDay(tasks: ReportedTask[], since: number): DayTally[] {
  const days = new Map<string, DayTally>();
  for (const run of tasks.flatMap((task) => task.runs)) {
    if (run.startedAt < since || run.purpose === "plan") continue;
    const day = formatDay(run.startedAt);
    const counts = days.get(day) ?? { day, delivered: 0, unfinished: 0, live: 0 };
    counts[run.outcome] += 1;
    days.set(day, counts);
  }
  return [...days.values()].sort((left, right) => left.day.localeCompare(right.day));
}

function tally(tasks: ReportedTask[]): Tally {
  function withFate(fate: TaskOutcome): ReportedTask[] {
    return tasks.filter((task) => task.fate === fate);
  }

  const accepted = tasks.filter((task) => task.firstPass === true).length;
  const judged = tasks.filter((task) => task.firstPass !== null).length;
  const steers = tasks.map((task) => new Set(task.runs.flatMap((run) => run.steers)).size);
  return {
    dispatched: tasks.length,
    merged: withFate("merged").length,
    closed: withFate("closed").length,
    deferred: withFate("deferred").length,
    passedOn: withFate("passedOn").length,
    open: withFate("open").length,
    firstPass: { accepted, judged, rate: ratio(accepted, judged) },
    steered: { tasks: steers.filter((count) => count > 0).length, steers: sum(steers) },
    perMerged: perMerged(withFate("merged")),
    spent: spentOn(tasks),
  };
}

function perMerged(merged: ReportedTask[]): Tally["perMerged"] {
  const priced = merged.filter((task) => task.runs.length > 0 && task.runs.every(hasWholeCost));
  const { runs, seconds, dollars } = spentOn(merged);
  return {
    runs: ratio(runs, merged.length),
    seconds: ratio(seconds, merged.length),
    dollars: ratio(spentOn(priced).dollars ?? 0, priced.length),
    dollarsAtLeast: dollars === null ? null : ratio(dollars, merged.length),
    lines: ratio(sum(merged.map((task) => task.lines)), merged.length),
    priced: priced.length,
    incomplete: merged.length - priced.length,
  };
}

function spentOn(tasks: ReportedTask[]): Spent {
  return sumSpent(tasks.flatMap((task) => task.runs));
}

function sum(values: number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

function ratio(part: number, whole: number): number | null {
  return whole === 0 ? null : part / whole;
}
