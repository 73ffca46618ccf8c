import { z } from "zod";
import { WORKSPACE_KINDS } from "../../config/operator.ts";
import { changedFileSchema, summariseChanges, totalsSchema } from "./change.ts";
import { missingGrantSchema, refusedHostSchema } from "./grant.ts";
import { leftOutSchema } from "./left-out.ts";
import { reportSchema } from "./report.ts";
import { UNKNOWN_USAGE, usageSchema } from "./usage.ts";

export const OUTCOMES = [
  "changed",
  "no-changes",
  "needs-input",
  "too-large",
  "failed",
  "timed-out",
  "stopped",
] as const;

const checkSchema = z.object({
  name: z.string(),
  status: z.enum(["passed", "failed", "timed-out", "skipped"]),
  seconds: z.number(),
  failsOnBase: z.boolean().optional(),
  notStarted: z.boolean().optional().describe("It counts as failed because its workspace could not be set up."),
  missingGrant: missingGrantSchema.optional().describe("What the sandbox hid from a check that failed."),
  reused: z.boolean().optional().describe("An earlier run measured this, on the same commit."),
});

const flagSchema = z.object({
  kind: z.enum(["protected-paths", "mass-deletion", "oversized", "untouched-conflict"]),
  count: z.int().describe("Files, or lines for `oversized`."),
  paths: z.array(z.string()),
});

const testProofSchema = z.object({
  verdict: z.enum(["proves", "passes-without", "unknown"]).nullable().describe("Null where there was nothing to try."),
  cause: z
    .enum(["red-base", "red-change", "not-run", "no-test-check"])
    .optional()
    .describe("Why the verdict is `unknown`."),
  failure: z.string().optional().describe("What the tests printed as they failed without the change."),
  reused: z.boolean().optional().describe("An earlier run tried the same tests on the same base."),
  deleted: z.array(z.string()),
  skipped: z.array(z.string()),
});

export const raceResultSchema = z.object({
  lane: z.string(),
  outcome: z.enum(OUTCOMES),
  branch: z.string().nullable(),
  checks: z.enum(["passed", "failed", "none"]),
  testProof: testProofSchema.shape.verdict,
  lines: z.int(),
  picked: z.boolean(),
  summary: z.string().optional().describe("The start of that lane's summary, which Laneway has not checked."),
  criteria: z.object({ met: z.int(), total: z.int() }).optional().describe("In the opinion of the review lane."),
});

const opinionSchema = reportSchema.pick({ verdict: true, summary: true, findings: true, criteria: true }).extend({
  lane: z.string(),
  sentBack: z.boolean().describe("The author lane got one round of findings before these."),
});

const spentSchema = usageSchema
  .extend({
    seconds: z.number(),
    agentSeconds: z.number().optional().describe("The part of `seconds` in which an agent worked."),
    partial: z.boolean().optional().describe("Some steps reported nothing, so the figures are lower bounds."),
  })
  .describe("Null is unknown, not zero.");

const listedSteerSchema = z.object({
  by: z.string(),
  url: z.string(),
  text: z.string(),
  given: z.boolean().describe("False where the run ended before a lane got it. The next run does."),
});

export const attemptSchema = z.object({
  lane: z.string(),
  attempt: z.int(),
  outcome: z.enum(OUTCOMES),
  usage: spentSchema,
});

export const handoffSchema = z.object({
  version: z.literal(1),
  runId: z.string(),
  lane: z.string(),
  attempt: z.int(),
  outcome: z.enum(OUTCOMES),
  branch: z.string().nullable().describe("Null where nothing is on a branch."),
  baseSha: z.string().nullable(),
  headSha: z.string().nullable(),
  pullRequest: z.int().nullable(),
  draft: z.boolean().optional().describe("Whether the pull request is a draft."),
  newTitle: z.string().optional().describe("The title that this run gave a pull request that was open before."),
  changedFiles: z.array(changedFileSchema).describe("From git, against the base."),
  totals: totalsSchema.describe("Whole, even where lists were cut."),
  sinceLastHandoff: z.array(changedFileSchema).optional(),
  totalsSinceLastHandoff: totalsSchema.optional().describe("Whole, even where `sinceLastHandoff` was cut."),
  leftOut: z.array(leftOutSchema).optional().describe("What the lane changed that is not in the commit, and why."),
  refusedHosts: z.array(refusedHostSchema).optional().describe("What the allow-list kept the run from reaching."),
  checks: z.array(checkSchema).describe("Run by Laneway itself."),
  flags: z.array(flagSchema),
  testProof: testProofSchema.optional(),
  overlaps: z.array(z.int()).optional().describe("Open pull requests that conflict with this one in a trial merge."),
  failedOverFrom: z.array(z.string()).optional(),
  steers: z.array(listedSteerSchema).optional().describe("What maintainers said with `/lane steer`, in order."),
  race: z.array(raceResultSchema).optional(),
  subIssues: z.array(z.object({ issue: z.int(), pullRequest: z.int().nullable() })).optional(),
  agent: reportSchema.describe("The agent's own words, which Laneway has not checked."),
  opinion: opinionSchema.optional().describe("A second model's opinion, which Laneway has not checked."),
  usage: spentSchema,
  earlierAttempts: z.array(attemptSchema).optional().describe("Failed attempts that had no handoff of their own."),
  workspace: z.object({
    kind: z.enum(WORKSPACE_KINDS).optional(),
    folder: z.string().optional().describe("Inside the data folder."),
    worker: z.string().optional(),
    keptDaysAfterClose: z.number().optional(),
    files: z.array(z.object({ path: z.string(), bytes: z.number() })).optional(),
  }),
  shortened: z.boolean().optional().describe("Texts or lists were cut to fit GitHub's size limit."),
});

export type Handoff = z.infer<typeof handoffSchema>;
export type Outcome = Handoff["outcome"];
export type Attempt = z.infer<typeof attemptSchema>;
export type ListedSteer = z.infer<typeof listedSteerSchema>;
export type Check = z.infer<typeof checkSchema>;
export type Flag = z.infer<typeof flagSchema>;
export type TestProof = z.infer<typeof testProofSchema>;
export type RaceResult = z.infer<typeof raceResultSchema>;
export type Opinion = z.infer<typeof opinionSchema>;

export function isFailing(check: Check): boolean {
  return (check.status === "failed" || check.status === "timed-out") && !check.failsOnBase;
}

export function asksForChanges({ verdict, findings = [] }: Pick<Opinion, "verdict" | "findings">): boolean {
  return verdict === undefined ? findings.length > 0 : verdict === "request-changes";
}

/** A handoff with nothing measured. */
export function createBareHandoff(runId: string, lane: string, attempt: number, outcome: Outcome): Handoff {
  const nothing = { branch: null, baseSha: null, headSha: null, pullRequest: null, checks: [], flags: [], agent: {} };
  const usage = { ...UNKNOWN_USAGE, seconds: 0 };
  return { version: 1, runId, lane, attempt, outcome, ...nothing, ...summariseChanges([]), usage, workspace: {} };
}
