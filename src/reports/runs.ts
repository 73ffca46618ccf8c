import type { ListedSteer } from "../board/model/handoff.ts";
import type { Progress } from "../board/model/job.ts";
import {
  divideByLane,
  type LanePart,
  measureSeconds,
  measureUsage,
  type RunOutcome,
} from "../board/model/lane-parts.ts";
import type { CardId } from "../board/model/repository.ts";
import type { Purpose } from "../board/model/request.ts";
import { describeSteers, listJobs, type Run } from "../board/model/run.ts";
import type { Store } from "../store/index.ts";
import type { Filter, RunSearch, Slice } from "../store/search.ts";
import { formatDollars } from "./figures.ts";
import { type CardName, cardNamer } from "./names.ts";

export interface RunSummary extends CardName {
  id: string;
  title: string;
  /** The lane that did what the run was for: a race's winner, a review's reviewer, or the one that took over. */
  lane: string;
  purpose: Purpose;
  attempt: number;
  outcome: RunOutcome;
  /** The run's time and cost include theirs. */
  otherLanes: LanePart[];
  startedAt: number;
  endedAt: number | null;
  /** Time in lanes, set-up and checks; waiting for a turn or for GitHub does not count. */
  seconds: number;
  dollars: number | null;
  tokens: number | null;
  /** Some of its agents reported nothing, so the cost and the tokens are lower bounds. */
  partial: boolean;
  lines: { added: number; removed: number } | null;
  steers: ListedSteer[];
  /** What a live run did last. */
  progress: Progress | null;
}

export interface RunFilter extends Filter {
  since?: number;
  card?: CardId;
  live?: boolean;
}

/** Newest first. */
export function listRuns(store: Store, filter: RunFilter & Slice, now: number): RunSummary[] {
  const name = cardNamer(store);
  const runs = store.search.runs(toSearch(filter), filter).flatMap((id) => store.runs.get(id) ?? []);
  return runs.map((run) => summarizeRun(run, name(run), now));
}

function toSearch({ card, live, ...filter }: RunFilter): RunSearch {
  return { ...filter, ...(card && { repositoryId: card.repositoryId, issue: card.issue }), live: live || undefined };
}

/** The lane that did the work, which after a failover or a race is not the one that was asked. */
export function getLane(run: Run): string {
  return run.conclusion?.handoff.lane ?? run.inputs.lane;
}

export function summarizeRun(run: Run, name: CardName, now: number): RunSummary {
  const handoff = run.conclusion?.handoff;
  const jobs = listJobs(run);
  const usage = handoff?.usage ?? measureUsage(run, jobs);
  const countsTokens = usage.inputTokens !== null || usage.outputTokens !== null;
  return {
    id: run.id,
    ...name,
    title: run.inputs.prompt.title,
    ...divideByLane(run, now),
    purpose: run.inputs.request.purpose,
    attempt: run.inputs.request.attempt,
    startedAt: run.startedAt,
    endedAt: run.endedAt,
    seconds: handoff?.usage.seconds ?? Math.round(measureSeconds(jobs, now)),
    dollars: usage.dollars,
    tokens: countsTokens ? (usage.inputTokens ?? 0) + (usage.outputTokens ?? 0) : null,
    partial: usage.partial ?? false,
    lines:
      handoff && handoff.totals.files > 0 ? { added: handoff.totals.added, removed: handoff.totals.removed } : null,
    steers: describeSteers(run),
    progress: handoff ? null : (progressOf(run).at(-1) ?? null),
  };
}

export function formatCost({ dollars, partial = false }: { dollars: number | null; partial?: boolean }): string {
  return partial && dollars !== null ? `at least ${formatDollars(dollars)}` : formatDollars(dollars);
}

/** What follows a run's purpose in a list: nothing, or as in ", 2 steers". */
export function countSteers({ steers: { length } }: RunSummary): string {
  return length === 0 ? "" : `, ${length} ${length === 1 ? "steer" : "steers"}`;
}

function progressOf(run: Run): Progress[] {
  return listJobs(run)
    .flatMap((job) => (job.result ? [] : (run.progress[job.name] ?? [])))
    .sort((left, right) => left.activeAt - right.activeAt);
}
