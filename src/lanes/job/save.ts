import { setTimeout as sleep } from "node:timers/promises";
import type { JobResult } from "../../board/model/job.ts";
import { messageOf } from "../../errors.ts";
import { redactAll } from "../../secrets.ts";
import { type OpenWorkspace, removeAll } from "../../worktrees/index.ts";
import { listFiles } from "../host/files.ts";
import { getStopReason, type JobContext, type OpenJob } from "./context.ts";
import { listRefusedHosts, withCountedTokens } from "./network.ts";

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
  journal.record({ phase: "ended" }, redactAll({ ...measured, ...outcome, ...passed }, context.secrets));

  const saved = workspace === null ? {} : await saveWork({ ...context, workspace });
  await workspace
    ?.close(context.overdue)
    .catch((error) => log.note(`The workspace could not be tidied: ${messageOf(error)}`));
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
  const { job, journal } = context;
  // What checks or a broken set-up left behind is nobody's work: the files are still those of the start.
  if (!journal.entry.touched) return { checkpoint: job.disposable ? null : (job.start?.checkpoint ?? null) };

  try {
    await saveCheckpoint(context, context.overdue);
    return job.workspace.kind === "temporary"
      ? { files: await listFiles(context.workspace.path) }
      : await findLeftOut(context);
  } catch (error) {
    const detail = `The work could not be saved, and is still in the workspace: ${messageOf(error)}`;
    context.log.note(detail);
    // Called completed, it would be published without its latest changes.
    return journal.entry.result.ending === "completed" ? { ending: "interrupted", detail } : {};
  }
}

/** The work is saved by now, so trouble here must not have the lane run again. */
async function findLeftOut({ job, journal, workspace, overdue, log }: OpenJob): Promise<Partial<JobResult>> {
  if (job.disposable || job.workspace.kind !== "worktree") return {};
  const { startedAt, result, launchedAt = startedAt + (result.setupSeconds ?? 0) * 1000 } = journal.entry;
  try {
    const leftOut = await workspace.listLeftOut(launchedAt, overdue);
    return leftOut ? { leftOut } : {};
  } catch (error) {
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
    await saveCheckpoint(context, signal).catch((error) => {
      if (!signal.aborted) context.log.note(`The work in progress could not be saved: ${messageOf(error)}`);
    });
  }
}
