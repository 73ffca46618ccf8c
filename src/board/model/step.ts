import { z } from "zod";
import { changedFileSchema } from "./change.ts";
import { pullRequestDraftSchema } from "./effect.ts";
import { commitRequestSchema, commitResultSchema, pushRefusalSchema, recentTitlesSchema, workSchema } from "./git.ts";
import { jobResultSchema, jobSchema } from "./job.ts";
import { reasonSchema } from "./reason.ts";

const relatedIssueSchema = z.object({
  name: z.string(),
  isParent: z.boolean(),
  /** What a lane may be told of it, or why nothing. */
  content: z.union([
    z.object({
      state: z.string(),
      title: z.string(),
      body: z.string(),
      comments: z.array(z.object({ author: z.string(), text: z.string() })),
    }),
    z.enum(["unapproved", "elsewhere", "pull-request", "unreadable", "too-many"]),
  ]),
});

/** What the two sides of a merge did to the files that conflict. */
const conflictSchema = z.object({
  /** The other side is the base, or else what people pushed to the card's branch. */
  withBase: z.boolean(),
  other: z.string(),
  files: z.array(
    z.object({
      path: z.string(),
      kind: z.enum(["both-changed", "both-added", "binary", "deleted-here", "deleted-there", "moved"]),
    }),
  ),
  subjects: z.array(z.string()),
  patch: z.string(),
});

const startPointSchema = z.object({
  baseSha: z.string(),
  /** The newest commit of the base that the work has, which is what its checks are compared with. */
  forkSha: z.string(),
  /** The card's branch on GitHub, if it is there. */
  tip: z.string().nullable(),
  work: workSchema,
  /** The issue's images; `name` is null where one could not be read. */
  images: z.array(z.object({ url: z.string(), name: z.string().nullable() })),
  recent: recentTitlesSchema.optional(),
  /** `file` is the attachment that has the whole of it. */
  ciOutputs: z.array(z.object({ name: z.string(), output: z.string(), file: z.string().optional() })),
  related: z.array(relatedIssueSchema).optional(),
  conflict: conflictSchema.optional(),
});

/** What a commit was made from and compared with. */
const basisSchema = startPointSchema.pick({ baseSha: true, forkSha: true, work: true });

/** Going on would put commits that nobody expects into the pull request. */
const blocked = z.object({ kind: z.literal("blocked"), reason: reasonSchema });

/** The branch was closed, so nothing was sent. */
const withheld = z.object({ kind: z.literal("withheld") });
const numbers = z.array(z.number());
const strings = z.array(z.string());

const recordSchema = z.object({
  /** Given by the plan, and the same in every replay. */
  name: z.string(),
  /** When it was first handed out. A job that has this and no result is recovered, never run again. */
  startedAt: z.number().optional(),
  /** When a step that is not a job got its result. A job's result says how long it took. */
  endedAt: z.number().optional(),
  /** A running job's latest checkpoint. */
  checkpoint: z.string().optional(),
  /** What a running job is doing, once it has its workspace. */
  stage: z.object({ name: z.enum(["setting-up", "started"]), since: z.number() }).optional(),
  /** The worker that took a job. */
  worker: z.string().optional(),
  /** It is waiting for room on the disk of this worker, or else on the coordinator's. */
  fullDisk: z.object({ worker: z.string().nullable() }).optional(),
  /** Why the last try failed, and what follows: another try, or nothing since it was given up or stopped. */
  error: z.object({ detail: z.string(), tries: z.number(), next: z.enum(["retry", "give-up", "stop"]) }).optional(),
});

function defineStep<Kind extends string, Input extends z.ZodType, Result extends z.ZodType>(
  kind: Kind,
  input: Input,
  result: Result,
): z.ZodObject<typeof recordSchema.shape & { kind: z.ZodLiteral<Kind>; input: Input; result: z.ZodOptional<Result> }> {
  return z.object({ ...recordSchema.shape, kind: z.literal(kind), input, result: result.optional() });
}

/** Everything that a plan can ask for, with what it gives and what it gets back. */
export const stepSchema = z.discriminatedUnion("kind", [
  /** Waits for `admit`. An optional one gets no lanes rather than wait out a pause. */
  defineStep(
    "slot",
    z.object({ lanes: strings, optional: z.boolean() }),
    z.object({ lanes: strings, stopped: z.boolean().optional() }),
  ),
  defineStep(
    "fetch",
    z.object({}),
    z.discriminatedUnion("kind", [
      startPointSchema.extend({ kind: z.literal("ready") }),
      z.object({ kind: z.literal("no-base") }),
      blocked,
    ]),
  ),
  defineStep("job", jobSchema, jobResultSchema),
  defineStep("commit", commitRequestSchema, commitResultSchema),
  /** With `base`, the two are heads of one branch, and what it took in from the base between them is left out. */
  defineStep(
    "diff",
    z.object({ from: z.string(), to: z.string(), base: z.string().optional() }),
    z.array(changedFileSchema),
  ),
  defineStep(
    "patch",
    z.object({ from: z.string(), to: z.string(), limit: z.number(), paths: strings.optional() }),
    z.string(),
  ),
  /** The commit that a change branched from, with only these paths changed. */
  defineStep("overlay", z.object({ base: z.string(), from: z.string(), paths: strings }), z.string()),
  /** Trial merges with the other open pull requests, except those that were `tried` before. */
  defineStep(
    "overlaps",
    z.object({ commit: z.string(), tried: numbers }),
    z.object({ tried: numbers, conflicting: numbers }),
  ),
  /** With `measured`, it first makes sure that the pull request would show what was measured. */
  defineStep(
    "push",
    z.object({
      branch: z.string(),
      commit: z.string(),
      expected: z.string().nullable(),
      measured: basisSchema.optional(),
    }),
    z.discriminatedUnion("kind", [
      z.object({ kind: z.literal("pushed") }),
      z.object({ kind: z.literal("moved"), tip: z.string().nullable(), start: basisSchema.optional() }),
      blocked.extend({ needsLane: z.boolean() }),
      pushRefusalSchema,
      withheld,
    ]),
  ),
  defineStep(
    "pull-request",
    pullRequestDraftSchema,
    z.discriminatedUnion("kind", [
      z.object({ kind: z.literal("open"), number: z.number(), draft: z.boolean(), newTitle: z.string().optional() }),
      z.object({ kind: z.literal("refused"), detail: z.string() }),
      withheld,
    ]),
  ),
]);

export type StartPoint = z.infer<typeof startPointSchema>;
export type RelatedIssue = z.infer<typeof relatedIssueSchema>;
export type Conflict = z.infer<typeof conflictSchema>;
export type StepKind = z.infer<typeof stepSchema>["kind"];
export type Step<Kind extends StepKind = StepKind> = Extract<z.infer<typeof stepSchema>, { kind: Kind }>;
export type StepInput<Kind extends StepKind> = Step<Kind>["input"];
export type StepOutput<Kind extends StepKind> = NonNullable<Step<Kind>["result"]>;

export function isPending({ result, error }: Step): boolean {
  return result === undefined && (error === undefined || error.next === "retry");
}
