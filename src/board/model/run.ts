import { z } from "zod";
import { SIZES } from "../../config/operator.ts";
import { savedWorkSchema } from "./card.ts";
import { addReport, type Description } from "./description.ts";
import type { BaseMerge } from "./git.ts";
import { type Handoff, handoffSchema, type ListedSteer } from "./handoff.ts";
import { inputsSchema, type RunInputs } from "./inputs.ts";
import { progressSchema, type WorkspaceRef } from "./job.ts";
import { reasonSchema } from "./reason.ts";
import { subtaskSchema } from "./report.ts";
import { cardIdSchema } from "./repository.ts";
import { publishesOnly } from "./request.ts";
import { type Steer, steerSchema } from "./steer.ts";
import { isPending, type Step, stepSchema } from "./step.ts";
import { addSpend, addUsage, isPartial, NO_SPEND, type Spend, toSpend, UNKNOWN_USAGE } from "./usage.ts";

/** How a run ended, and what that means for its card. */
const conclusionSchema = z.object({
  handoff: handoffSchema,
  reason: reasonSchema,
  /** `retry` and `escalate` queue another attempt and post no handoff. */
  next: z.enum(["review", "blocked", "retry", "escalate"]),
  detail: z.string(),
  logTail: z.string(),
  /** What failed checks printed. */
  checkOutputs: z.array(z.object({ name: z.string(), output: z.string() })),
  unreadImages: z.number(),
  /** The head of the card's branch, if this run pushed to it. */
  pushed: z.string().nullable(),
  work: savedWorkSchema,
  safeCommits: z.array(z.string()),
  subtasks: z.array(subtaskSchema).nullable(),
  /** Lines that the pull request's diff shows, by path, for placing a review's comments. */
  diffLines: z.record(z.string(), z.array(z.tuple([z.number(), z.number()]))),
});

const stopOrderSchema = z.object({
  /** The issue or its pull request has ended, so nothing more is pushed. */
  branchClosed: z.boolean(),
  /** The card shows its new column already, while the run saves its work. */
  shownAtOnce: z.boolean(),
});

export const storedRunSchema = cardIdSchema.extend({
  id: z.string(),
  size: z.enum(SIZES).nullable(),
  /** The issue's labels when it started, apart from Laneway's own. */
  labels: z.array(z.string()).default([]),
  /** The `PLAN_VERSION` of the release that started it. */
  planVersion: z.number(),
  inputs: inputsSchema,
  startedAt: z.number(),
  steps: z.array(stepSchema),
  /** Those that were given while it was live, in order. */
  steers: z.array(steerSchema).default([]),
  /** The lanes whose slots it holds now. Empty is one slot on no lane, for a run with no model; null is no slot. */
  slots: z.array(z.string()).nullable(),
  /** Set once it has been told to stop. */
  stop: stopOrderSchema.nullable(),
  /** Of each running job, by the step's name. */
  progress: z.record(z.string(), progressSchema),
  conclusion: conclusionSchema.nullable(),
  /** When its card took the conclusion in. Until then the run is live. */
  endedAt: z.number().nullable(),
  /** When its log and its long texts were deleted. */
  prunedAt: z.number().nullable().default(null),
});

export type Run = Omit<z.infer<typeof storedRunSchema>, "inputs"> & { inputs: RunInputs };
export type Conclusion = z.infer<typeof conclusionSchema>;
export type StopOrder = z.infer<typeof stopOrderSchema>;

export function chooseWorkspace({ repositoryId, issue, inputs }: Run, lane: string): WorkspaceRef {
  const kind = inputs.laneSettings[lane]?.workspace ?? "worktree";
  const { generation, workspaces } = inputs.card;
  const keys = {
    dir: lane,
    temporary: `${issue}-files`,
    worktree: generation > 1 ? `${issue}-${generation}` : `${issue}`,
  };
  // Only a worktree can be made again on another machine.
  const held =
    kind === "worktree" ? undefined : workspaces.find((each) => each.kind === kind && each.key === keys[kind]);
  return held ?? { repositoryId, key: keys[kind], kind };
}

/** The description of the whole change, once this run has added to it. */
export function describeChange(
  before: Description,
  { request }: RunInputs,
  { handoff, pushed }: Conclusion,
): Description {
  // The run before one that only publishes may have pushed already.
  return addReport(before, handoff.agent, pushed !== null || publishesOnly(request));
}

/** The pushes that left the branch with all of its base. */
export function listBaseMerges({ steps }: Run): BaseMerge[] {
  return steps.flatMap((step) => {
    if (step.kind !== "push" || step.result?.kind !== "pushed") return [];
    const { measured, commit } = step.input;
    return measured && measured.forkSha === measured.baseSha && commit !== measured.baseSha
      ? { base: measured.baseSha, commit }
      : [];
  });
}

/** It answers a question, beside whatever the card is doing. */
export function isAnswering({ inputs }: Run): boolean {
  return inputs.request.purpose === "ask";
}

export function listJobs(run: Run): Step<"job">[] {
  return run.steps.filter((step) => step.kind === "job");
}

/** The steers that the run began with, and then the first `count` of its own. */
export function listSteers({ inputs, steers }: Run, count: number = steers.length): Steer[] {
  return [...(inputs.request.steers ?? []), ...steers.slice(0, count)];
}

export function describeSteers(run: Run): ListedSteer[] {
  return listSteers(run).map((each) => ({
    by: each.author,
    url: each.url,
    text: each.text,
    given: wasGiven(run, each),
  }));
}

/** Whether a lane was started with this steer. */
export function wasGiven(run: Run, { key }: Steer): boolean {
  return listJobs(run).some(
    ({ input: { work }, result, stage }) =>
      work.kind === "agent" &&
      work.steers?.includes(key) &&
      (stage?.name === "started" || result?.setupSeconds !== undefined),
  );
}

/** Jobs that were handed to a runner and have no result yet. */
export function runningJobs(run: Run): Step<"job">[] {
  return listJobs(run).filter((job) => job.startedAt !== undefined && job.result === undefined);
}

export function pendingSlot(run: Run): Step<"slot"> | undefined {
  return run.steps.filter(isPending).find((step) => step.kind === "slot");
}

export function sumUsage(jobs: Step<"job">[]): Handoff["usage"] {
  const seconds = jobs.reduce((sum, job) => sum + (job.result?.seconds ?? 0), 0);
  const usages = jobs.flatMap(({ input, result }) => (result && input.work.kind === "agent" ? [result.usage] : []));
  const total = usages.reduce(addUsage, UNKNOWN_USAGE);
  const worked = jobs.flatMap(({ result }) =>
    result?.setupSeconds === undefined ? [] : [Math.max(0, result.seconds - result.setupSeconds)],
  );
  return {
    ...total,
    seconds: Math.round(seconds),
    ...(worked.length > 0 && { agentSeconds: Math.round(worked.reduce((sum, each) => sum + each)) }),
    ...(isPartial(total, usages) && { partial: true }),
  };
}

/** What the run has used so far, its running jobs included. */
export function measureSpend(run: Run, now: number): Spend {
  return listJobs(run)
    .map(({ name, result, startedAt = now }) => {
      if (result) return toSpend(result.usage, result.seconds);
      // Time counts up to the last sign of life, and by the runner's stopwatch, so a sleeping laptop spends none.
      const progress = run.progress[name];
      if (!progress) return NO_SPEND;
      return toSpend(progress.usage, progress.seconds ?? Math.max(0, progress.activeAt - startedAt) / 1000);
    })
    .reduce(addSpend, NO_SPEND);
}
