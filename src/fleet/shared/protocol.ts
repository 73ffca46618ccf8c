import { z } from "zod";
import { commitSchema, type Job, jobEventSchema, jobSchema } from "../../board/model/job.ts";
import { cardIdSchema } from "../../board/model/repository.ts";

// What a worker and the coordinator say to each other over HTTP.

/** Goes up when a worker can no longer work with a coordinator of another release. Every route's path has it. */
export const PROTOCOL_VERSION = 2;

/** Carries the fencing token, which a worker makes up for each delivery of a job. */
export const FENCING_HEADER = "laneway-fencing-token";

/** How long the coordinator holds a request for a stop open while there is none. */
export const STOP_POLL_MS = 2000;

export const workerNameSchema = z
  .string()
  .regex(/^\w[\w.-]{0,63}$/, "A worker's name is up to 64 letters, digits, dots, dashes and underscores.");

/** `id` belongs to the worker's data folder, and tells a restart from another worker with the same name. */
export const workerProfileSchema = z.object({
  name: workerNameSchema,
  id: z.string(),
  lanes: z.array(z.string()),
  /** The digest of what its own file grants to repositories. */
  grants: z.string().optional(),
});

export const stopReasonSchema = z.enum(["stopped", "interrupted"]);

/** The stop that a job has been given, or in a request, the one that its worker already knows of. */
export const stopSchema = z.object({ reason: stopReasonSchema.nullable() });

/** `base` is the branch that the job's work is based on, where the coordinator knows it. */
export const claimReplySchema = z.object({ job: jobSchema, base: z.string().nullable() });

/** `rejected` is a token that GitHub has just refused. */
export const gitTokenRequestSchema = z.object({ rejected: z.string().optional() });

export const gitTokenSchema = z.object({ token: z.string() });

export const bundleRequestSchema = z.object({ have: z.array(commitSchema) });

/** The cards that a worker has files of, or in the reply, those of them that have been reclaimed. */
export const cardListSchema = z.array(cardIdSchema);

/** Updates are numbered, so that one which is sent twice counts once. */
export const jobUpdateSchema = z.object({ number: z.int(), log: z.string(), events: z.array(jobEventSchema) });

export type WorkerProfile = z.infer<typeof workerProfileSchema>;
export type RemoteStopReason = z.infer<typeof stopReasonSchema>;
export type ClaimReply = z.infer<typeof claimReplySchema>;
export type JobUpdate = z.infer<typeof jobUpdateSchema>;

/** The workers that hold files which the job needs and no checkpoint carries. */
export function listRequiredWorkers({ workspace, work }: Job): string[] {
  const read = work.kind === "agent" ? work.reads.map((input) => input.workspace) : [];
  const names = [workspace, ...read].flatMap(({ kind, worker }) => (kind === "worktree" ? [] : (worker ?? [])));
  return [...new Set(names)];
}

/** The commits that must be in a worker's clone before the job can start. */
export function listStartCommits({ start }: Job): string[] {
  return [start?.commit, start?.checkpoint].filter((commit) => typeof commit === "string");
}
