import { z } from "zod";
import { bareResult, commitSchema, type Job, type StepResult, stepResultSchema } from "../../board/model/job.ts";
import { UNKNOWN_USAGE, usageSchema } from "../../board/model/usage.ts";
import { type EarlyEnding, earlyEndingSchema } from "../protocol.ts";

/** What the coordinator keeps on disk about a job that a worker took, so that a restart neither repeats nor loses it. */
export const claimSchema = z.object({
  id: z.string(),
  worker: z.string(),
  claimedAt: z.number(),
  heardAt: z.number(),
  /** The number of the last update that was passed on. */
  updates: z.int(),
  checkpoint: commitSchema.nullable(),
  usage: usageSchema,
  ending: earlyEndingSchema.nullable(),
  result: stepResultSchema.nullable(),
});

export type Claim = z.infer<typeof claimSchema>;

export function newClaim(id: string, worker: string, now: number): Claim {
  return {
    id,
    worker,
    claimedAt: now,
    heardAt: now,
    updates: 0,
    checkpoint: null,
    usage: UNKNOWN_USAGE,
    ending: null,
    result: null,
  };
}

/** The result of a job whose worker will not report: all that had reached the coordinator. */
export function salvagedResult(job: Job, claim: Claim): StepResult {
  const ending: EarlyEnding = claim.ending ?? "interrupted";
  return {
    ...bareResult(ending, `Worker ${claim.worker} was lost before the step ended.`),
    seconds: (claim.heardAt - claim.claimedAt) / 1000,
    checkpoint: lastCheckpoint(job, claim),
    usage: claim.usage,
    conversation: job.work.kind === "agent" ? job.work.resume : null,
    worker: claim.worker,
  };
}

/** A worker's result, completed with what only the coordinator still knows. */
export function reportedResult(job: Job, claim: Claim, result: StepResult): StepResult {
  // A person's stop always holds, even if it crossed with the result.
  const ending = claim.ending === "stopped" ? "stopped" : result.ending;
  if (result.ending !== "interrupted") return { ...result, ending, worker: claim.worker };
  const salvaged = salvagedResult(job, claim);
  const hasUsage = Object.values(result.usage).some((amount) => amount !== null);
  return {
    ...result,
    ending,
    seconds: result.seconds || salvaged.seconds,
    checkpoint: result.checkpoint ?? salvaged.checkpoint,
    usage: hasUsage ? result.usage : salvaged.usage,
    conversation: result.conversation ?? salvaged.conversation,
    worker: claim.worker,
  };
}

function lastCheckpoint(job: Job, claim: Claim): string | null {
  return job.disposable ? null : (claim.checkpoint ?? job.start?.checkpoint ?? null);
}
