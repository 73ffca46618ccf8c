import { mkdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, extname } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { AgentWork, Conversation, StepResult } from "../../board/model/job.ts";
import type { Invocation, Setting } from "../agents/agent.ts";
import type { Lane } from "../agents/lane.ts";
import { Transcript } from "../agents/transcript.ts";
import { forgotConversation, judge, troubleOf, type Verdict } from "../agents/verdict.ts";
import { learnSecrets } from "../output/known-secrets.ts";
import { type Briefing, brief } from "./briefing.ts";
import { keepCheckpointing } from "./checkpoints.ts";
import { reportProgress } from "./progress.ts";
import { readReport } from "./report.ts";
import { trySandbox } from "./sandbox-trial.ts";
import type { OpenStep, Step } from "./step.ts";
import { type Exit, type Program, supervise } from "./supervise.ts";

interface AgentStep extends OpenStep {
  lane: Lane;
  work: AgentWork;
  briefing: Briefing;
}

export async function runAgent(open: OpenStep, lane: Lane, work: AgentWork): Promise<Partial<StepResult>> {
  const step = { ...open, lane, work, briefing: await brief(open, lane, work) };
  const over = new AbortController();
  const checkpointing = keepCheckpointing(step, over.signal);
  try {
    let { transcript, exit } = await converse(step, work.resume);
    if (work.resume && !exit.cutoff && forgotConversation(transcript)) {
      step.log.note("The agent no longer has its earlier conversation, so it starts a new one.");
      ({ transcript, exit } = await converse(step, null));
    }
    // The CLI may have renewed its login.
    learnSecrets(step.config, step.env, step.secrets);
    return await outcomeOf(step, transcript, verdictOn(lane, transcript, exit));
  } finally {
    over.abort();
    await checkpointing;
  }
}

export async function outcomeOf(step: Step, transcript: Transcript, verdict: Verdict): Promise<Partial<StepResult>> {
  const written = await readReport(step);
  const summary = written.summary?.trim() || transcript.message.trim();
  const report = summary ? { ...written, summary } : written;
  return { ...verdict, report, usage: transcript.progress.usage, conversation: transcript.conversation };
}

async function converse(step: AgentStep, resume: Conversation | null): Promise<{ transcript: Transcript; exit: Exit }> {
  const { lane, places } = step;
  const setting = settingOf(step, resume);
  const invocation = lane.agent.invoke(setting);
  prepare(step, invocation);

  const transcript = new Transcript(lane.agent, resume, (lines) => step.log.write(lines));
  const conditions = conditionsOf(step, invocation);
  const { sandboxTrial } = invocation;
  const obstacle = sandboxTrial && (await trySandbox(step, { ...conditions, command: sandboxTrial }));
  if (obstacle) return { transcript, exit: { status: null, cutoff: obstacle } };

  const stopReporting = reportProgress(step, () => transcript.progress);
  // The exit status of set-up or the trial must not pass for the agent's after a crash.
  rmSync(places.keeper, { recursive: true, force: true });
  step.journal.record({ phase: "running", touched: true, resumed: resume !== null });
  try {
    const exit = await supervise(step, {
      ...conditions,
      command: [setting.program, ...invocation.args],
      stdin: step.briefing.task,
      onOutput(stream, lines, cut): void {
        transcript.read(stream, lines);
        recordSpend(step, transcript);
        // Claude Code would go on offering a refused key for minutes.
        const refusal = transcript.error?.status === 401 && lane.key !== null && troubleOf(lane, transcript);
        if (refusal) cut(refusal);
      },
    });
    return { transcript, exit };
  } finally {
    stopReporting();
  }
}

function conditionsOf(step: AgentStep, invocation: Invocation): Omit<Program, "command" | "stdin" | "onOutput"> {
  const { lane, work, places, workspace } = step;
  const readable = [places.inputs, places.settings, ...step.briefing.reads, ...lane.config.paths];
  return {
    env: { ...lane.variables, ...invocation.env },
    access: {
      writable: [lane.home, places.home, places.output],
      readable: work.mode === "work" ? readable : [...readable, workspace.path],
      masked: invocation.masked ?? [],
      network: true,
    },
    timeoutMs: work.timeoutMs,
    idleTimeoutMs: work.idleTimeoutMs,
  };
}

function settingOf(step: AgentStep, resume: Conversation | null): Setting {
  const { lane, work, workspace, places, grants } = step;
  return {
    lane: lane.config,
    program: lane.program ?? "",
    mode: work.mode,
    key: lane.key,
    workspace: workspace.path,
    home: lane.home,
    freshHome: places.home,
    settings: places.settings,
    writable: [places.output, ...grants.caches],
    inputs: places.inputs,
    network: grants.network,
    canNest: step.sandbox.kind === "bubblewrap",
    resume: resume?.id ?? null,
  };
}

function prepare({ places }: AgentStep, { files = {}, links = {}, cleared = [] }: Invocation): void {
  for (const path of [places.home, ...cleared]) rmSync(path, { recursive: true, force: true });
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text);
  }
  for (const [path, target] of Object.entries(links)) {
    mkdirSync(extname(target) === "" ? target : dirname(target), { recursive: true });
    symlinkSync(target, path);
  }
}

function recordSpend({ journal }: Step, transcript: Transcript): void {
  const { usage, conversation } = journal.entry.result;
  const latest = { usage: transcript.progress.usage, conversation: transcript.conversation };
  if (!isDeepStrictEqual(latest, { usage, conversation })) journal.record({}, latest);
}

function verdictOn(lane: Lane, transcript: Transcript, { status, cutoff }: Exit): Verdict {
  if (cutoff === null) return judge(lane, transcript, status);
  // A CLI that finished but would not exit must not be paid for again.
  if (transcript.succeeded && cutoff.ending !== "stopped") return { ending: "completed", detail: "" };
  if (cutoff.ending !== "timed-out") return cutoff;
  // One that waited all this time for its model did not run out of time.
  return troubleOf(lane, transcript) ?? cutoff;
}
