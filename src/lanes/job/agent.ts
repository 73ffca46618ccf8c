import { mkdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, extname } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { AgentWork, Conversation, JobResult } from "../../board/model/job.ts";
import type { Report } from "../../board/model/report.ts";
import { clock } from "../../clock.ts";
import type { Invocation, InvocationOptions } from "../agents/agent.ts";
import { classifyExit, type EndReason, findModelTrouble, forgotConversation } from "../agents/endings.ts";
import { learnSecrets } from "../agents/known-secrets.ts";
import type { Lane } from "../agents/lane.ts";
import { Transcript } from "../agents/transcript.ts";
import { describeRefusal } from "../agents/trial.ts";
import { appendToTail } from "../process/lines.ts";
import type { JobContext, OpenJob } from "./context.ts";
import { type AgentInputs, describeMasked, prepareInputs, readReport } from "./contract.ts";
import { TAIL_LENGTH } from "./logs.ts";
import { connectLane, hasAllowList, type LaneNetwork, withCountedTokens } from "./network.ts";
import { keepCheckpointing } from "./save.ts";
import { buildServerScripts, listServerScripts, logServerErrors } from "./servers.ts";
import { type ProgramExit, reportProgress, type SupervisedProgram, supervise } from "./supervise.ts";
import { buildLaneVariables } from "./variables.ts";

interface AgentJob extends OpenJob {
  lane: Lane;
  work: AgentWork;
  inputs: AgentInputs;
  network: LaneNetwork;
}

export async function runAgent(open: OpenJob, lane: Lane, work: AgentWork): Promise<Partial<JobResult>> {
  const [inputs, network] = await Promise.all([prepareInputs(open, lane, work), connectLane(open, lane, work)]);
  const context = { ...open, lane, work, inputs, network };
  const over = new AbortController();
  const checkpointing = keepCheckpointing(context, over.signal);
  try {
    const resume = work.mode !== "work" && lane.agent.cannotFork ? null : work.resume;
    let { transcript, exit } = await runConversation(context, resume);
    if (resume && !exit.cutoff && forgotConversation(transcript)) {
      context.log.note("The agent no longer has its earlier conversation, so it starts a new one.");
      ({ transcript, exit } = await runConversation(context, null));
    }
    await logServerErrors(context, lane);
    // The CLI may have renewed its login.
    learnSecrets(context.config, context.env, context.secrets);
    return await collectResult(context, transcript, decideEnding(lane, transcript, exit));
  } finally {
    over.abort();
    await checkpointing;
  }
}

export async function collectResult(
  context: JobContext,
  transcript: Transcript,
  reason: EndReason,
): Promise<Partial<JobResult>> {
  const { question } = transcript;
  const written: Report = { ...(await readReport(context)), ...(question && { status: "needs-input", question }) };
  const summary = written.summary?.trim() || transcript.message.trim();
  const report = summary ? { ...written, summary } : written;
  const { progress, conversation, wasAnswered } = transcript;
  return { ...reason, report, usage: progress.usage, conversation, ...(wasAnswered && { wasAnswered }) };
}

async function runConversation(
  context: AgentJob,
  resume: Conversation | null,
): Promise<{ transcript: Transcript; exit: ProgramExit }> {
  const { lane, work, inputs, paths } = context;
  const options = buildOptions(context, resume);
  const invocation = lane.agent.invoke(options);
  const files = { ...invocation.files, ...buildServerScripts(context, lane) };
  writeInvocationFiles(context, { ...invocation, files });

  const transcript = new Transcript(lane.agent, resume, (lines) => context.log.write(lines));
  const program = buildProgram(context, invocation);
  const sandboxTrial = lane.agent.findInnerSandbox?.(options)?.trial;
  const failure = sandboxTrial && (await trySandbox(context, { ...program, command: sandboxTrial }));
  if (failure) return { transcript, exit: { status: null, cutoff: failure } };

  const task = resume && work.repeated ? inputs.task.replace(`${work.repeated}\n\n`, "") : inputs.task;
  const stopReporting = reportProgress(context, () => {
    const { progress } = transcript;
    return { ...progress, usage: withCountedTokens(context, progress.usage) };
  });
  // The exit status of set-up or the trial must not pass for the agent's after a crash.
  rmSync(paths.wrapper, { recursive: true, force: true });
  context.journal.record(
    { phase: "running", touched: true, resumed: resume !== null, launchedAt: clock.machine() },
    { setupSeconds: context.elapsed() / 1000 },
  );
  try {
    const exit = await supervise(context, {
      ...program,
      command: [...(invocation.launcher ?? []), options.program, ...invocation.args],
      stdin: task + describeMasked(context, program.access.masked),
      onOutput(stream, lines, cut): void {
        transcript.read(stream, lines);
        recordSpend(context, transcript);
        // Claude Code would go on offering a refused key for minutes.
        const refusal = transcript.error?.status === 401 && lane.key !== null && findModelTrouble(lane, transcript);
        if (refusal) cut(refusal);
      },
    });
    return { transcript, exit };
  } finally {
    stopReporting();
  }
}

function buildProgram(
  context: AgentJob,
  invocation: Invocation,
): Omit<SupervisedProgram, "command" | "stdin" | "onOutput"> {
  const { lane, work, paths, workspace, network } = context;
  const readable = [
    paths.inputs,
    paths.settings,
    ...context.inputs.reads,
    ...lane.config.paths,
    ...(invocation.readable ?? []),
  ];
  return {
    env: { ...buildLaneVariables(context, lane), ...network.env, ...invocation.env },
    access: {
      writable: [lane.home, paths.home, paths.output, ...listIndexFolders(context)],
      readable: work.mode === "work" ? readable : [...readable, workspace.path],
      masked: invocation.masked ?? [],
      ...network.access,
    },
    helpers: lane.servers.flatMap((server) => server.command ?? []),
    timeoutMs: work.timeoutMs,
    usedMs: work.usedMs,
    idleTimeoutMs: work.idleTimeoutMs,
  };
}

function buildOptions(context: AgentJob, resume: Conversation | null): InvocationOptions {
  const { lane, work, workspace, paths, grants } = context;
  return {
    lane: lane.config,
    program: lane.program ?? "",
    mode: work.mode,
    key: context.network.key,
    gatewayUrl: context.network.gatewayUrl,
    workspace: workspace.path,
    home: lane.home,
    freshHome: paths.home,
    toolsHome: workspace.home,
    settings: paths.settings,
    writable: [paths.output, ...grants.caches, ...listIndexFolders(context)],
    inputs: paths.inputs,
    // Under the allow-list, what they can reach is what was granted.
    network: grants.network || hasAllowList(context),
    canNest: context.sandbox.kind === "bubblewrap",
    canMask: context.sandbox.kind !== "none",
    untrusted: context.job.untrusted === true,
    servers: listServerScripts(context, lane),
    resume: resume?.id ?? null,
  };
}

function listIndexFolders({ work, workspace }: AgentJob): string[] {
  return work.mode === "work" && workspace.indexFolder !== null ? [workspace.indexFolder] : [];
}

function writeInvocationFiles({ paths }: AgentJob, { files = {}, links = {}, cleared = [] }: Invocation): void {
  for (const path of [paths.home, ...cleared]) rmSync(path, { recursive: true, force: true });
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text, { mode: text.startsWith("#!") ? 0o700 : 0o600 });
  }
  for (const [path, target] of Object.entries(links)) {
    mkdirSync(extname(target) === "" ? target : dirname(target), { recursive: true });
    symlinkSync(target, path);
  }
}

function recordSpend({ journal }: JobContext, transcript: Transcript): void {
  const { usage, conversation } = journal.entry.result;
  const latest = { usage: transcript.progress.usage, conversation: transcript.conversation };
  if (!isDeepStrictEqual(latest, { usage, conversation })) journal.record({}, latest);
}

function decideEnding(lane: Lane, transcript: Transcript, { status, cutoff }: ProgramExit): EndReason {
  if (cutoff === null) return classifyExit(lane, transcript, status);
  // A CLI that finished but would not exit must not be paid for again.
  if (transcript.succeeded && cutoff.ending !== "stopped") return { ending: "completed", detail: "" };
  if (cutoff.ending !== "timed-out") return cutoff;
  // One that waited all this time for its model did not run out of time.
  return findModelTrouble(lane, transcript) ?? cutoff;
}

/**
 * Null unless the CLI's own sandbox cannot start here. Every command of the agent would then fail, in Codex without
 * an event, and a paid run would pass for one that found nothing to change.
 */
async function trySandbox(
  context: OpenJob,
  trial: Omit<SupervisedProgram, "stdin" | "onOutput">,
): Promise<EndReason | null> {
  let output = "";
  const { status, cutoff } = await supervise(context, {
    ...trial,
    stdin: "",
    onOutput(_stream, lines): void {
      output = appendToTail(output, lines, TAIL_LENGTH);
    },
  });
  const detail = status === 0 ? null : describeRefusal(output);
  return cutoff || detail === null ? cutoff : { ending: "misconfigured", detail };
}
