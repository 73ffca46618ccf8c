import { z } from "zod";
import { WORKSPACE_KINDS } from "../../config/operator.ts";
import type { RepositoryConfig } from "../../config/repository.ts";
import { missingGrantSchema, refusedHostSchema } from "./grant.ts";
import { leftOutSchema } from "./left-out.ts";
import { reportSchema } from "./report.ts";
import { type RepositoryRef, repositoryRefSchema } from "./repository.ts";
import { UNKNOWN_USAGE, usageSchema } from "./usage.ts";

// Jobs, their events and their results are plain JSON with no host path or token, so a runner can be anywhere.

export const commitSchema = z.string().regex(/^[0-9a-f]{40,64}$/);
const folderName = z.string().regex(/^[\w][\w.-]*$/);

export const workspaceRefSchema = z.object({
  repositoryId: z.int(),
  /** The folder's name; for a `dir` workspace, the name of the lane that has the folder. */
  key: folderName,
  kind: z.enum(WORKSPACE_KINDS),
  /** The worker that holds it, when it is not on the coordinator's machine. */
  worker: z.string().optional(),
});

/** HEAD is `commit`; the files are those of `checkpoint` where there is one, as uncommitted changes. */
const startSchema = z.object({ commit: commitSchema, checkpoint: commitSchema.nullable() });

/** An agent's own conversation, with the totals that its CLI has reported so far. */
export const conversationSchema = z.object({ id: z.string(), reported: usageSchema });

const agentWorkSchema = z.object({
  kind: z.literal("agent"),
  mode: z.enum(["work", "split", "review", "plan", "ask"]),
  task: z.string(),
  timeoutMs: z.number(),
  idleTimeoutMs: z.number(),
  /** How much of `timeoutMs` had passed when a steer ended the lane. */
  usedMs: z.number().optional(),
  /** In any mode but `work` the lane gets a copy of it, and the conversation itself stays as it is. */
  resume: conversationSchema.nullable(),
  /** The keys of the steers that this lane is to follow. */
  steers: z.array(z.string()).optional(),
  /** A part of the task that the conversation has had, and that is left out if it can be resumed. */
  repeated: z.string().optional(),
  /** The tokens left in the card's budget as the job is handed to a runner. A plan does not record it. */
  tokenAllowance: z.number().optional(),
  /** Images, logs and the like, which the lane finds under `LANEWAY_INPUTS`. */
  attachments: z.array(folderName),
  /** Blockers' temporary workspaces, which the lane finds under `LANEWAY_INPUTS/name`. */
  reads: z.array(z.object({ name: folderName, workspace: workspaceRefSchema })),
});

const commandSchema = z.object({ command: z.string(), timeoutMs: z.number() });
const checkWorkSchema = z.object({
  kind: z.literal("checks"),
  /** What is checked: the change, the commit that it branched from, or that commit with the change's tests. */
  purpose: z.enum(["change", "base", "proof"]).optional(),
  checks: z.array(commandSchema.extend({ name: z.string() })),
  /** A kept result will do if it was measured since this time. Without one, none will. */
  reuseSince: z.number().optional(),
  /** It waits for the repository's other checks to end. */
  alone: z.boolean().optional(),
});

const installPlanSchema = z.object({
  /** Null where the repository has only `setup`, or neither. */
  prepare: commandSchema.nullable(),
  /** The patterns of the files that an install reads. */
  inputs: z.array(z.string()),
  /** Commits of the base branch, its tip first. Whatever cards share is built from one of these. */
  bases: z.array(commitSchema),
  /** For a fork's job, which has no `bases`: the base's tip, whose install shows which hosts this one may use. */
  hostsFrom: commitSchema.optional(),
});

export const jobSchema = z.object({
  id: folderName,
  runId: folderName,
  attempt: z.int(),
  repository: repositoryRefSchema,
  issue: z.int(),
  lane: z.string(),
  branch: z.string(),
  workspace: workspaceRefSchema,
  /** A disposable workspace has a detached HEAD, is never checkpointed, and goes when the step ends. */
  disposable: z.boolean(),
  /** Nothing is waiting for it. It gives way to other jobs, and writes nothing to the run's log. */
  background: z.boolean().optional(),
  /** Its code may be a stranger's, so it needs a sandbox, gets no secret, and shares nothing with other jobs. */
  untrusted: z.boolean().optional(),
  /** Null for a workspace that is not a worktree. */
  start: startSchema.nullable(),
  install: installPlanSchema.optional(),
  setup: commandSchema.nullable(),
  work: z.discriminatedUnion("kind", [agentWorkSchema, checkWorkSchema]),
});

export const progressSchema = z.object({
  activity: z.string(),
  activeAt: z.number(),
  /** For how long the job had run by then. */
  seconds: z.number().optional(),
  checklist: z.array(z.object({ text: z.string(), done: z.boolean() })),
  usage: usageSchema,
});

export const jobEventSchema = z.discriminatedUnion("type", [
  z.object({ type: z.literal("setting-up") }),
  z.object({ type: z.literal("started"), worker: z.string().optional() }),
  z.object({ type: z.literal("progress"), progress: progressSchema }),
  z.object({ type: z.literal("checkpoint"), commit: commitSchema }),
  /** The job has begun or ceased to wait for room on a disk: that of `worker`, or else the coordinator's. */
  z.object({ type: z.literal("disk"), isFull: z.boolean(), worker: z.string().optional() }),
]);

export const checkResultSchema = z.object({
  name: z.string(),
  status: z.enum(["passed", "failed", "timed-out"]),
  seconds: z.number(),
  output: z.string(),
  missingGrant: missingGrantSchema.optional(),
  /** All that a failing check printed, where `output` is less. It becomes an attachment, and is not stored here. */
  log: z.string().optional(),
  /** Another run measured it. */
  reused: z.boolean().optional(),
});

/** Endings that are the lane's trouble and not the card's: they pause the lane and cost no attempt. */
export const LANE_TROUBLES = ["rate-limited", "signed-out", "out-of-credit", "misconfigured"] as const;

/** No runner reports `steered`. It is how the coordinator records an interruption that it made for a steer. */
const ENDINGS = [
  "completed",
  "failed",
  "timed-out",
  "stopped",
  "interrupted",
  "steered",
  "setup-failed",
  "no-sandbox",
] as const;

export const jobResultSchema = z.object({
  ending: z.enum([...ENDINGS, ...LANE_TROUBLES]),
  /** The cause, and the fix where there is one. Empty when completed. */
  detail: z.string(),
  logTail: z.string(),
  seconds: z.number(),
  /** How many of those passed before the agent started. Absent where none did. */
  setupSeconds: z.number().optional(),
  /** The workspace's files when the step ended; null if nothing could be saved or there is no worktree. */
  checkpoint: commitSchema.nullable(),
  report: reportSchema,
  usage: usageSchema,
  conversation: conversationSchema.nullable(),
  /** The model has answered, so the conversation is known to hold the task. */
  wasAnswered: z.boolean().optional(),
  /** When a rate limit lifts, if the provider said. */
  retryAt: z.number().nullable(),
  checks: z.array(checkResultSchema),
  /** What a temporary workspace holds. */
  files: z.array(z.object({ path: z.string(), bytes: z.number() })),
  /** What lanes have changed in a worktree that its checkpoint lacks. Only an agent's job looks. */
  leftOut: z.array(leftOutSchema).optional(),
  /** What the allow-list kept the step's programs from. */
  refusedHosts: z.array(refusedHostSchema).optional(),
  /** The grants have changed since its run began, so its checks say nothing of how a later run's would end. */
  hadEarlierGrants: z.boolean().optional(),
  /** The worker that ran the step, when it was not the coordinator. */
  worker: z.string().optional(),
});

export type Job = z.infer<typeof jobSchema>;
export type InstallPlan = z.infer<typeof installPlanSchema>;
export type AgentWork = z.infer<typeof agentWorkSchema>;
export type CheckWork = z.infer<typeof checkWorkSchema>;
export type CheckJob = Job & { work: CheckWork };
export type CheckPurpose = NonNullable<CheckWork["purpose"]>;
export type Mode = AgentWork["mode"];
export type Start = z.infer<typeof startSchema>;
export type Conversation = z.infer<typeof conversationSchema>;
export type WorkspaceRef = z.infer<typeof workspaceRefSchema>;
export type Progress = z.infer<typeof progressSchema>;
export type JobEvent = z.infer<typeof jobEventSchema>;
export type CheckResult = z.infer<typeof checkResultSchema>;
export type JobResult = z.infer<typeof jobResultSchema>;
export type Ending = JobResult["ending"];
export type LaneTrouble = (typeof LANE_TROUBLES)[number];

export function isCheckJob(job: Job): job is CheckJob {
  return job.work.kind === "checks";
}

/** Such a failure may say no more than that another copy of the same tests was running. */
export function foundPortTaken({ status, output }: CheckResult): boolean {
  return status !== "passed" && /EADDRINUSE|address already in use/i.test(output);
}

export function isLaneTrouble(ending: Ending): ending is LaneTrouble {
  return LANE_TROUBLES.some((trouble) => trouble === ending);
}

export function planInstall({ prepare, prepareInputs, setupTimeout }: RepositoryConfig, bases: string[]): InstallPlan {
  const command = prepare ? { command: prepare, timeoutMs: setupTimeout } : null;
  return { prepare: command, inputs: prepareInputs, bases: [...new Set(bases)] };
}

/** A job that belongs to no card: it installs one commit in a throwaway workspace, and has no checks yet. */
export function createCardlessJob(
  id: string,
  repository: RepositoryRef,
  commit: string,
  install: InstallPlan,
): CheckJob {
  return {
    id,
    runId: id,
    attempt: 1,
    repository,
    issue: 0,
    lane: "",
    branch: "",
    workspace: { repositoryId: repository.id, key: id, kind: "worktree" },
    disposable: true,
    start: { commit, checkpoint: null },
    install,
    setup: null,
    work: { kind: "checks", checks: [] },
  };
}

/** The result of a step that ended with nothing to show. */
export function createBareResult(ending: Ending, detail = ""): JobResult {
  return {
    ending,
    detail,
    logTail: "",
    seconds: 0,
    checkpoint: null,
    report: {},
    usage: UNKNOWN_USAGE,
    conversation: null,
    retryAt: null,
    checks: [],
    files: [],
  };
}

/** Where a workspace of Laneway's own lies inside the data folder. */
export function workspaceFolder(workspace: WorkspaceRef): string {
  return `workspaces/${workspace.repositoryId}/${workspace.key}`;
}

/** The issue whose lasting workspace this is. Its number starts the key, where a disposable one has its run's id. */
export function findIssue({ key }: WorkspaceRef): number | undefined {
  return Number(/^\d{1,9}(?=-|$)/.exec(key)?.[0]) || undefined;
}

/** The attachment with all that a failed check printed. A race runs each check once for each lane. */
export function nameCheckLog(lane: string, check: string): string {
  const safe = `${lane}-${check}`.replace(/[^\w.-]/g, (character) => `_${character.charCodeAt(0).toString(16)}`);
  return `check-${safe.slice(0, 200)}.log`;
}
