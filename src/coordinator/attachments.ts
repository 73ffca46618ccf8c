import { flattenPoints } from "../board/model/inputs.ts";
import { type Job, type JobResult, nameCheckLog } from "../board/model/job.ts";
import type { RepositoryRef } from "../board/model/repository.ts";
import type { Run } from "../board/model/run.ts";
import type { StartPoint } from "../board/model/step.ts";
import { buildFeedbackFile, FEEDBACK_FILE } from "../board/prompt/feedback.ts";
import { FAILURE_LIMIT } from "../board/prompt/task.ts";
import { pickCiFailure } from "../board/text/failures.ts";
import { imageUrls } from "../board/text/markup.ts";
import { clock } from "../clock.ts";
import { writeRetrospectiveFiles } from "../reports/lessons.ts";
import type { Needs } from "./services.ts";

// What is too large for a task is stored with the run until it ends, and the lane finds it under LANEWAY_INPUTS.

/** A failure across a matrix of jobs says the same many times, in megabytes each. */
const MOST_CI_LOGS = 10;

export async function saveImages(
  { github, store }: Needs<"github">,
  run: Run,
  repository: RepositoryRef,
): Promise<StartPoint["images"]> {
  const { prompt, request } = run.inputs;
  const illustrated = [...prompt.comments, ...flattenPoints(prompt.feedback)].filter(
    ({ role, text }) => role === undefined && imageUrls([text]).length > 0,
  );
  const urls = imageUrls([prompt.body, ...illustrated.map(({ text }) => text), request.instruction]);
  const keys = illustrated.map(({ key }) => key);
  const attachments = urls.length > 0 ? await github.attachments(repository, run.issue, urls, keys) : [];
  for (const { file } of attachments) if (file) store.runs.saveAttachment(run.id, file.name, file.bytes);
  return attachments.map(({ url, file }) => ({ url, name: file?.name ?? null }));
}

export function saveCiLogs(
  { github, store, secrets }: Needs<"github" | "secrets">,
  run: Run,
  repository: RepositoryRef,
): Promise<StartPoint["ciOutputs"]> {
  const { failedCi } = run.inputs.prompt;
  const reading = failedCi.map(async (result, index) => {
    const { name, id } = result;
    const log = secrets.redact(await github.ciOutput(repository, result));
    const output = pickCiFailure(log, FAILURE_LIMIT);
    // A status has only its one line. Where the task has no room for every job, it keeps the last.
    if (id === null || index < failedCi.length - MOST_CI_LOGS) return { name, output };
    const file = `ci-${index + 1}.log`;
    store.runs.saveAttachment(run.id, file, Buffer.from(log));
    return { name, output, file };
  });
  return Promise.all(reading);
}

export function saveFeedback({ store }: Needs, run: Run): void {
  const whole = buildFeedbackFile(run.inputs.prompt);
  if (whole !== null) store.runs.saveAttachment(run.id, FEEDBACK_FILE, Buffer.from(whole));
}

export async function saveRetrospective(needs: Needs<"secrets">, { id, repositoryId, inputs }: Run): Promise<void> {
  const since = inputs.prompt.schedule?.retrospectiveSince ?? null;
  if (since === null) return;
  for (const [name, text] of Object.entries(await writeRetrospectiveFiles(needs, repositoryId, since, clock.now())))
    needs.store.runs.saveAttachment(id, name, Buffer.from(needs.secrets.redact(text)));
}

/** Gives the result without its logs, which would otherwise be parsed at each replay of the run. */
export function saveCheckLogs({ store }: Needs, job: Job, result: JobResult): JobResult {
  const checks = result.checks.map(({ log, ...check }) => {
    if (check.status !== "passed" && !job.disposable) {
      store.runs.saveAttachment(job.runId, nameCheckLog(job.lane, check.name), Buffer.from(log ?? check.output));
    }
    return check;
  });
  return { ...result, checks };
}
