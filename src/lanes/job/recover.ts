import { statSync } from "node:fs";
import { join } from "node:path";
import { createBareResult, type JobResult } from "../../board/model/job.ts";
import { clock } from "../../clock.ts";
import { messageOf } from "../../errors.ts";
import { classifyExit, forgotConversation } from "../agents/endings.ts";
import { findLane } from "../agents/lane.ts";
import { Transcript } from "../agents/transcript.ts";
import { maxUsage } from "../agents/usage.ts";
import { diedBySignal, readExitStatus, readWrapperFile } from "../process/wrapper.ts";
import { collectResult } from "./agent.ts";
import type { JobContext } from "./context.ts";
import { finishJob } from "./save.ts";

/** Brings a job that an earlier process began to its result. */
export async function recoverJob(context: JobContext): Promise<JobResult> {
  const { journal } = context;
  const isKnown = journal.load();
  if (journal.entry.phase === "done") return journal.entry.result;

  const hasExited = readExitStatus(context.paths.wrapper) !== null;
  if (!hasExited && journal.entry.phase === "running") journal.record({ cutShort: true });
  await context.processes.end();
  if (!isKnown) return createBareResult("interrupted", "Laneway stopped before this step began.");

  context.log.note("Laneway restarted, and resumed this step.");
  const outcome = journal.entry.phase === "ended" ? journal.entry.result : await reconstruct(context);
  const workspace = await context.workspaces.reopen(context.job, context.overdue).catch((error) => {
    context.log.note(`The workspace could not be opened: ${messageOf(error)}`);
    return null;
  });
  if (workspace === null && context.job.disposable) await removeHalfMadeWorkspace(context);
  if (workspace !== null || outcome.ending !== "completed" || context.job.disposable)
    return finishJob(context, workspace, outcome);
  return finishJob(context, null, {
    ...outcome,
    ending: "interrupted",
    detail: "The workspace was lost before it was saved.",
  });
}

/** No card records a throwaway copy, so nothing else would remove one that was being made or discarded. */
async function removeHalfMadeWorkspace({ workspaces, job, overdue, log }: JobContext): Promise<void> {
  await workspaces
    .remove(job.workspace, overdue)
    .catch((error) => log.note(`The workspace could not be tidied: ${messageOf(error)}`));
}

/** Reads the agent's run again from what its wrapper script saved. */
async function reconstruct(context: JobContext): Promise<Partial<JobResult>> {
  const { job, paths } = context;
  const { phase, resumed, cutShort, startedAt, launchedAt, result } = context.journal.entry;
  const lane = findLane(job.lane, context.config, context.env);
  if (phase !== "running" || job.work.kind !== "agent" || lane === null) return { seconds: 0 };

  const transcript = new Transcript(lane.agent, resumed ? job.work.resume : null, (lines) => context.log.write(lines));
  context.log.note("The end of the lane's output follows, and may repeat what is above.");
  for (const stream of ["stdout", "stderr"] as const)
    transcript.read(stream, endLine(readWrapperFile(paths.wrapper, stream)));

  const status = readExitStatus(paths.wrapper);
  // A CLI whose wrapper script died before writing its output down has left no final event.
  const isSilent = lane.agent.observe !== null && transcript.succeeded === null && status === 0;
  const wasEnded = cutShort || diedBySignal(status);
  const hadFinished = transcript.succeeded === true && result.ending !== "stopped";
  const isUnfinished = (wasEnded && !hadFinished) || isSilent || forgotConversation(transcript);
  const reason = isUnfinished
    ? { ending: result.ending, detail: result.detail }
    : classifyExit(lane, transcript, status);
  // The time that Laneway was down after the lane exited is not the card's.
  const dateOf = (name: string): number | undefined =>
    statSync(join(paths.wrapper, name), { throwIfNoEntry: false })?.mtimeMs;
  const ranMs = (dateOf("status") ?? 0) - (launchedAt === undefined ? startedAt : (dateOf("stdin") ?? launchedAt));
  const setupMs = launchedAt === undefined ? 0 : (result.setupSeconds ?? 0) * 1000;
  // The machine's clock may have jumped while the lane ran.
  const longestMs = Math.min(clock.now() - startedAt - setupMs, job.work.timeoutMs);
  const laneMs = Math.max(0, Math.min(ranMs, longestMs));
  return {
    ...(await collectResult(context, transcript, reason)),
    usage: maxUsage(result.usage, transcript.progress.usage),
    conversation: transcript.conversation ?? result.conversation,
    seconds: (setupMs + laneMs) / 1000,
  };
}

function endLine(text: string): string {
  return text === "" || text.endsWith("\n") ? text : `${text}\n`;
}
