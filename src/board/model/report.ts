import { z } from "zod";

export const subtaskSchema = z.object({
  title: z.string(),
  body: z.string().optional(),
  files: z.array(z.string()).optional(),
  doneWhen: z.array(z.string()).optional(),
  after: z.array(z.int()).optional(),
});

export const findingSchema = z.object({ path: z.string().optional(), line: z.int().optional(), body: z.string() });

/** What a lane says about its own work, in `LANEWAY_RESULT`. All of it is the agent's word, and all is optional. */
export const reportSchema = z.object({
  status: z.enum(["done", "needs-input", "too-large"]).optional(),
  summary: z.string().optional(),
  /** The pull request's, for the whole change so far. The summary tells of this run alone. */
  title: z.string().optional(),
  description: z.string().optional(),
  question: z.string().optional(),
  decisions: z.array(z.string()).optional(),
  risks: z.array(z.string()).optional(),
  testsRun: z.array(z.string()).optional(),
  answers: z.array(z.object({ point: z.int(), answer: z.string() })).optional(),
  subtasks: z.array(subtaskSchema).optional(),
  verdict: z.enum(["approve", "request-changes"]).optional(),
  findings: z.array(findingSchema).optional(),
  criteria: z
    .array(z.object({ criterion: z.string(), met: z.boolean().optional(), note: z.string().optional() }))
    .optional(),
});

export type Report = z.infer<typeof reportSchema>;
export type Subtask = z.infer<typeof subtaskSchema>;
export type ReviewFinding = z.infer<typeof findingSchema>;

/** Whether a reviewer said anything at all about the change. */
export function isOpinion({ verdict, summary, findings, criteria }: Report): boolean {
  return (verdict ?? summary ?? findings ?? criteria) !== undefined;
}
