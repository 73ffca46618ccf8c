import { z } from "zod";
import { commitSchema, jobSchema, stepEventSchema } from "../board/model/job.ts";

// What a worker and the coordinator say to each other. Redis carries job ids and nothing else.

/** Changes when a worker can no longer work with a coordinator of another version. */
export const ROUTE_PREFIX = "/workers/v1";

/** Names one delivery of a job. Only the first delivery to claim a job may act on it. */
export const CLAIM_HEADER = "laneway-claim";

/** How long the coordinator holds a check-in open while it has no order to give. */
export const CHECK_IN_MS = 5000;

/** The most that one bundle may hold, which is also the most that GitHub takes in one push. */
export const LARGEST_BUNDLE = 2 * 1024 ** 3;

export const workerNameSchema = z
  .string()
  .regex(/^\w[\w.-]{0,63}$/, "A worker's name is up to 64 letters, digits, dots, dashes and underscores.");

/** `id` belongs to the worker's data folder, and tells a restart from another worker with the same name. */
export const profileSchema = z.object({ name: workerNameSchema, id: z.string(), lanes: z.array(z.string()) });

export const earlyEndingSchema = z.enum(["stopped", "interrupted"]);

export const checkInSchema = z.object({
  worker: profileSchema,
  jobs: z.array(z.object({ id: jobSchema.shape.id, stopping: z.boolean() })),
});

export const ordersSchema = z.array(z.object({ jobId: z.string(), ending: earlyEndingSchema }));

/** `base` is the branch that the job's work is based on, where the coordinator knows it. */
export const briefSchema = z.object({ job: jobSchema, base: z.string().nullable() });

export const tokenSchema = z.object({ token: z.string() });

export const bundleRequestSchema = z.object({ have: z.array(commitSchema) });

/** A worker's secrets that a checkpoint contains, which the coordinator must know in order not to push them. */
export const exposuresSchema = z.array(z.string());

/** Updates are numbered, so that one which is sent twice counts once. */
export const updateSchema = z.object({ number: z.int(), log: z.string(), events: z.array(stepEventSchema) });

export type Profile = z.infer<typeof profileSchema>;
export type EarlyEnding = z.infer<typeof earlyEndingSchema>;
export type CheckIn = z.infer<typeof checkInSchema>;
export type Orders = z.infer<typeof ordersSchema>;
export type Brief = z.infer<typeof briefSchema>;
export type Update = z.infer<typeof updateSchema>;
