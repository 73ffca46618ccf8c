import { setTimeout as sleep } from "node:timers/promises";
import type { JobResult } from "../../board/model/job.ts";
import { isDiskFullError } from "../../disk.ts";
import { messageOf } from "../../errors.ts";
import { redactAll } from "../../secrets.ts";
import { type OpenWorkspace, removeAll } from "../../worktrees/index.ts";
import { listFiles } from "../host/files.ts";
import { getStopReason, type JobContext, type OpenJob } from "./context.ts";
import { UnsavedWorkError } from "./disk.ts";
import { listRefusedHosts, withCountedTokens } from "./network.ts";

/** It costs no attempt, and what its checks found is not believed. */
const INTERRUPTED_BY_DISK: Partial<JobResult> = {
  ending: "interrupted",
  detail: "The disk was full while this step ran. The operator needs to free some space.",
  checks: [],
};

/** Every ending passes through here, a recovered one too. Each part can be repeated after a crash. */
export async function finishJob(
  context: JobContext,
  workspace: OpenWorkspace | null,
  outcome: Partial<JobResult>,
): Promise<JobResult> {
  const { journal, log } = context;
  await context.gateway.close();
  const measured = { logTail: log.tail, seconds: context.elapsed() / 1000 };
  const refusedHosts = listRefusedHosts(context);
  for (const { host, grant } of refusedHosts) log.note(`The allow-list refused ${host}. \`${grant}\` would grant it.`);
  const usage = withCountedTokens(context, outcome.usage ?? journal.entry.result.usage);
  const passed = { usage, ...(refusedHosts.length > 0 && { refusedHosts }) };
  const lackedRoom = !context.stopped.aborted && context.disk.explains({ ...measured, ...outcome });
  const ended = { ...measured, ...outcome, ...passed, ...(lackedRoom && INTERRUPTED_BY_DISK) };
  journal.record({ phase: "ended" }, redactAll(ended, context.secrets));
  // The job's own files may be what fills the disk, and it must not wait for room that it holds itself.
  await removeAll(lackedRoom ? context.paths.files : context.paths.temp).catch(() => undefined);

  const saved = workspace === null ? {} : await saveWork({ ...context, workspace });
  await workspace
    ?.close(context.overdue)
    .catch((error) => log.note(`The workspace could not be tidied: ${messageOf(error)}`));
  // The job that follows would fail in the same way.
  if (lackedRoom) await context.disk.waitForRoom(context.stopped);
  const stop = getStopReason(context);
  // A shutdown that comes after the work is done takes nothing from it, but a person's stop always holds.
  journal.record({ phase: "done" }, redactAll({ ...saved, ...(stop?.ending === "stopped" && stop) }, context.secrets));

  const { result } = journal.entry;
  log.note(`Step ${result.ending}. ${result.detail}`.trim());
  // What cannot be removed now goes when the journal is pruned.
  await removeAll(context.paths.files).catch(() => undefined);
  return result;
}

async function saveWork(context: OpenJob): Promise<Partial<JobResult>> {
  const { job, journal, disk, overdue, closing } = context;
  // What checks or a broken set-up left behind is nobody's work: the files are still those of the start.
  if (!journal.entry.touched) return { checkpoint: job.disposable ? null : (job.start?.checkpoint ?? null) };

  try {
    // The wait for room can be far longer than the time that a stop leaves for saving.
    return await disk.retry((isRetry) => trySaving(context, isRetry ? closing : overdue), closing);
  } catch (error) {
    if (disk.isLackingRoom && closing.aborted) throw new UnsavedWorkError(messageOf(error));
    const detail = `The work could not be saved, and is still in the workspace: ${messageOf(error)}`;
    context.log.note(detail);
    // Called completed, it would be published without its latest changes.
    return journal.entry.result.ending === "completed" ? { ending: "interrupted", detail } : {};
  }
}

async function trySaving(context: OpenJob, signal: AbortSignal): Promise<Partial<JobResult>> {
  await saveCheckpoint(context, signal);
  return context.job.workspace.kind === "temporary"
    ? { files: await listFiles(context.workspace.path) }
    : findLeftOut(context, signal);
}

/** The work is saved by now, so trouble here must not have the lane run again. */
async function findLeftOut(
  { job, journal, workspace, log }: OpenJob,
  signal: AbortSignal,
): Promise<Partial<JobResult>> {
  if (job.disposable || job.workspace.kind !== "worktree") return {};
  const { startedAt, result, launchedAt = startedAt + (result.setupSeconds ?? 0) * 1000 } = journal.entry;
  try {
    const leftOut = await workspace.listLeftOut(launchedAt, signal);
    return leftOut ? { leftOut } : {};
  } catch (error) {
    if (isDiskFullError(error)) throw error;
    log.note(`The files that were left out of the saved work could not be listed: ${messageOf(error)}`);
    return {};
  }
}

export async function saveCheckpoint(context: OpenJob, signal: AbortSignal): Promise<void> {
  const commit = await context.workspace.checkpoint(signal);
  if (commit === null || commit === context.journal.entry.result.checkpoint) return;
  context.journal.record({}, { checkpoint: commit });
  context.emit({ type: "checkpoint", commit });
}

/** Saves the work at intervals, one checkpoint at a time, until `signal` aborts. */
export async function keepCheckpointing(context: OpenJob, signal: AbortSignal): Promise<void> {
  while (await sleep(context.config.checkpointEvery, true, { signal }).catch(() => false)) {
    await context.disk
      .retry(() => saveCheckpoint(context, signal), signal)
      .catch((error) => {
        if (!signal.aborted) context.log.note(`The work in progress could not be saved: ${messageOf(error)}`);
      });
  }
}
