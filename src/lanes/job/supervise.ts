import { lstatSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { Progress } from "../../board/model/job.ts";
import { clock } from "../../clock.ts";
import type { EndReason } from "../agents/endings.ts";
import { CERTIFICATE_VARIABLES, type LaneVariables } from "../host/environment.ts";
import { measureUnchanged } from "../host/files.ts";
import { listPrograms } from "../host/programs.ts";
import { type Deadlines, type Expiry, watchDeadlines } from "../process/deadlines.ts";
import { launch } from "../process/launch.ts";
import { diedBySignal, type OutputStream, readExitStatus } from "../process/wrapper.ts";
import type { SandboxPolicy } from "../sandbox/policy.ts";
import { getStopReason, type JobContext, type OpenJob } from "./context.ts";
import { buildContractVariables } from "./contract.ts";

const PROGRESS_EVERY_MS = 1000;
const SLEPT: EndReason = { ending: "interrupted", detail: "The machine slept while this step ran." };

export interface SupervisedProgram {
  command: string[];
  env: LaneVariables;
  stdin: string;
  /** What it may reach besides the workspace, its git folders, the tools' home and the repository's grants. */
  access: Pick<SandboxPolicy, "writable" | "readable" | "masked" | "network" | "bridge">;
  /** The words of the commands that it will start, whose files it must be able to read too. */
  helpers?: string[];
  timeoutMs: number;
  /** How much of `timeoutMs` has passed already. */
  usedMs?: number;
  idleTimeoutMs: number;
  /** `cut` ends the program early with that reason. */
  onOutput(stream: OutputStream, lines: string, cut: (reason: EndReason) => void): void;
}

export interface ProgramExit {
  status: number | null;
  /** Why Laneway ended the program; null if it exited by itself. */
  cutoff: EndReason | null;
}

/** Runs a lane, a set-up command or a check until it exits, a deadline passes or the job is stopped. */
export async function supervise(context: OpenJob, program: SupervisedProgram): Promise<ProgramExit> {
  if (context.stopped.aborted) return { status: null, cutoff: getStopReason(context) };
  const ending = new AbortController();
  const over = new AbortController();
  const sleptBefore = clock.slept();
  let outputs = 0;

  function cut(reason: EndReason): void {
    const hasExited = readExitStatus(context.paths.wrapper) !== null;
    if (over.signal.aborted || ending.signal.aborted || hasExited) return;
    if (context.job.work.kind === "agent") context.journal.record({ cutShort: true }, reason);
    ending.abort(reason);
  }

  context.stopped.addEventListener("abort", () => cut(context.stopped.reason), { signal: over.signal });
  const deadlines: Deadlines = {
    ...program,
    timeoutMs: program.timeoutMs - (program.usedMs ?? 0),
    countOutput: () => outputs,
    measureUnchanged: () => measureUnchanged(context.workspace.path, context.paths.files),
  };
  // A program may carry on after the machine has slept. If it hangs or fails, its dead connections are to blame.
  const blameSleep = (): EndReason | null => (clock.slept() > sleptBefore ? SLEPT : null);
  void watchDeadlines(deadlines, over.signal).then((expiry) => {
    if (expiry) cut(blameSleep() ?? describeExpiry(expiry, program));
  });

  try {
    const status = await launch({
      command: program.command,
      env: { ...program.env, ...buildContractVariables(context) },
      stdin: program.stdin,
      policy: buildPolicy(context, program),
      sandbox: context.sandbox,
      limits: context.config.lanes[context.job.lane]?.limits ?? {},
      processes: context.processes,
      folder: context.paths.wrapper,
      lifeline: context.gateway.lifeline,
      signal: ending.signal,
      onOutput(stream, lines): void {
        outputs += 1;
        program.onOutput(stream, lines, cut);
      },
    });
    if (ending.signal.aborted) return { status, cutoff: ending.signal.reason };
    // A service manager that stops Laneway signals its lanes in the same instant.
    const stop = diedBySignal(status) ? getStopReason(context) : null;
    return { status, cutoff: stop ?? (status === 0 ? null : blameSleep()) };
  } finally {
    over.abort();
  }
}

function buildPolicy(context: OpenJob, { access, command, helpers = [], env }: SupervisedProgram): SandboxPolicy {
  const { workspace, grants, paths } = context;
  const folders = [paths.temp, workspace.home.folder, ...grants.caches, ...access.writable];
  for (const folder of folders) mkdirSync(folder, { recursive: true, mode: 0o700 });
  const writable = [workspace.path, ...folders];
  const certificates = CERTIFICATE_VARIABLES.flatMap((name) => env[name] ?? []);
  return {
    ...access,
    cwd: workspace.path,
    temp: paths.temp,
    links: workspace.links,
    writable,
    readable: [...listGitPaths(context), ...grants.paths, ...certificates, ...access.readable],
    programs: listPrograms([...command, ...helpers], env, writable),
  };
}

/** A `dir` workspace's repository is protected too: its owner would run whatever hooks a lane left there. */
function listGitPaths({ job, workspace }: OpenJob): string[] {
  const entry = join(workspace.path, ".git");
  // A link there may be an earlier run's, and must not make its target readable.
  const isLink = lstatSync(entry, { throwIfNoEntry: false })?.isSymbolicLink();
  return job.workspace.kind === "temporary" || isLink ? workspace.gitPaths : [...workspace.gitPaths, entry];
}

function describeExpiry(expiry: Expiry, { timeoutMs, idleTimeoutMs }: SupervisedProgram): EndReason {
  switch (expiry) {
    case "total":
      return { ending: "timed-out", detail: `It was still running at its time limit of ${formatDuration(timeoutMs)}.` };
    case "idle":
      return {
        ending: "timed-out",
        detail: `It was idle for ${formatDuration(idleTimeoutMs)}: no output and no changed file.`,
      };
  }
}

function formatDuration(milliseconds: number): string {
  const seconds = milliseconds / 1000;
  return seconds % 60 === 0 ? `${seconds / 60}m` : `${seconds}s`;
}

/** Sends the progress at most once a second, and only when it has changed. Returns the function that stops it. */
export function reportProgress(context: JobContext, read: () => Progress): () => void {
  let sent: Progress | null = null;
  const timer = setInterval(() => {
    const progress = read();
    if (!isDeepStrictEqual(progress, sent))
      context.emit({ type: "progress", progress: { ...progress, seconds: context.elapsed() / 1000 } });
    sent = progress;
  }, PROGRESS_EVERY_MS);
  return () => clearInterval(timer);
}
