import {
  type AgentWork,
  type Job,
  type JobResult,
  type Mode,
  planInstall,
  type Start,
  type WorkspaceRef,
} from "../model/job.ts";
import { because, DETAIL_LIMIT } from "../model/reason.ts";
import { listSteers } from "../model/run.ts";
import { earlierSteersSection } from "../prompt/steers.ts";
import { inputName, listAttachments } from "../prompt/task.ts";
import { clip } from "../text/markdown.ts";
import type { Plan } from "./replay.ts";
import { perform, RunFailure, type RunState, Steered } from "./state.ts";

/** Restarts, sleeps and lost networks cost no attempt, so they need a cap of their own. */
export const MOST_INTERRUPTIONS = 8;

export interface JobOrder {
  lane: string;
  start: Start;
  /** Done in a throwaway copy, which leaves the card's workspace as it is. */
  disposable: boolean;
  work: Job["work"];
}

/** The first of a series keeps the plain name. */
export function nameTry(name: string, count: number): string {
  return count === 1 ? name : `${name}-${count}`;
}

export function* runJob(state: RunState, name: string, order: JobOrder): Plan<JobResult> {
  const result = yield* perform(state, name, "job", describeJob(state, name, order));
  if (result.ending !== "no-sandbox") return result;
  throw new RunFailure(state, "failed", because("noSandbox", { worker: result.worker ?? null }));
}

/**
 * Offers these jobs, by name, for as long as `plan` is waiting. They are not recorded, and may never run. What they
 * measure is kept for the step that asks for it later, so the run comes to the same end either way, only sooner.
 */
export function* withBackgroundJobs<Result>(
  state: RunState,
  orders: Record<string, JobOrder>,
  plan: Plan<Result>,
): Plan<Result> {
  const next = plan.next();
  if (next.done) return next.value;
  for (const [name, order] of Object.entries(orders)) {
    state.steps.background.push({ ...describeJob(state, name, order), background: true });
  }
  while (true) yield next.value;
}

function describeJob(
  { steps, inputs, author, steersTaken, start: { baseSha, forkSha } }: RunState,
  name: string,
  order: JobOrder,
): Job {
  const { lane, start, disposable, work } = order;
  const { id: runId, issue, repositoryId } = steps.run;
  const { setup, setupTimeout } = inputs.config;
  const id = `${runId}-${steps.qualify(name, steersTaken)}`;
  const workspace: WorkspaceRef = disposable ? { repositoryId, key: id, kind: "worktree" } : author.workspace;
  const inWorktree = workspace.kind === "worktree";
  const untrusted = inputs.external?.isFork === true;
  const builds = work.kind === "checks" || work.mode === "work";
  // Another branch may hold a lane's unreviewed code, which no other card must start from.
  const bases = inputs.isRetargeted || untrusted ? [] : [baseSha, forkSha];
  const forFork = untrusted && !inputs.isRetargeted && { hostsFrom: baseSha };
  // A stranger's install could rewrite the files that an agent is about to read.
  const installs = work.kind === "checks" || (["work", "review"].includes(work.mode) && !untrusted);
  return {
    id,
    runId,
    attempt: inputs.request.attempt,
    repository: inputs.repository,
    issue,
    lane,
    branch: author.branch,
    workspace,
    disposable,
    ...(untrusted && { untrusted }),
    start: inWorktree ? start : null,
    ...(inWorktree && installs && { install: { ...planInstall(inputs.config, bases), ...forFork } }),
    setup: setup && inWorktree && builds ? { command: setup, timeoutMs: setupTimeout } : null,
    work,
  };
}

/** Runs a job that leaves nothing worth keeping, again from its start if it is interrupted. */
export function* runToEnd(state: RunState, name: string, order: JobOrder): Plan<JobResult> {
  for (let tries = 1; ; tries++) {
    const result = yield* runJob(state, nameTry(name, tries), order);
    if (result.ending === "stopped") throw RunFailure.stopped(state);
    if (result.ending === "steered") throw new Steered(state);
    if (result.ending !== "interrupted") return result;
    if (tries > MOST_INTERRUPTIONS) throw failInterrupted(state, tries, result);
  }
}

/** Waits for a slot on the lane, or on its fallback while it is paused. Only an optional wait can give null. */
export function* acquireSlot(
  state: RunState,
  name: string,
  lane: string,
  { optional }: { optional: boolean },
): Plan<string | null> {
  const slot = yield* perform(state, name, "slot", { lanes: [lane], optional });
  const [given = null] = slot.lanes;
  if (slot.stopped || (given === null && !optional)) throw RunFailure.stopped(state);
  return given;
}

export function describeAgentWork(
  { steps, inputs, start, author }: RunState,
  lane: string,
  mode: Mode,
  task: string,
  attachments: string[] = [],
): AgentWork {
  const { conversation } = author;
  const continues = mode === "work" || mode === "ask";
  // A reviewer is told of the steers too, but only so as to judge the work by them.
  const steers = mode === "review" ? [] : listSteers(steps.run);
  // A fallback may have been added to the operator's file since the run began.
  const deadlines = inputs.laneSettings[lane] ?? inputs.laneSettings[author.requestedLane];
  return {
    kind: "agent",
    mode,
    task,
    timeoutMs: deadlines?.timeoutMs ?? 0,
    idleTimeoutMs: deadlines?.idleTimeoutMs ?? 0,
    resume: continues && conversation?.lane === lane ? { id: conversation.id, reported: conversation.reported } : null,
    ...(steers.length > 0 && {
      steers: steers.map(({ key }) => key),
      repeated: earlierSteersSection(steers, conversation?.steers ?? []),
      usedMs: steps.measureSteeredMs(mode),
    }),
    attachments: [...listAttachments(inputs, start), ...attachments],
    reads: inputs.prompt.blockers.flatMap(({ workspace }) =>
      workspace ? [{ name: inputName(workspace), workspace }] : [],
    ),
  };
}

export function failInterrupted(state: RunState, times: number, { detail, logTail }: JobResult): RunFailure {
  const reason = because("keptInterrupting", { times, detail: clip(detail, DETAIL_LIMIT) });
  return new RunFailure(state, "failed", reason, { logTail });
}
