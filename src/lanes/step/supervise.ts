import { lstatSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import type { Verdict } from "../agents/verdict.ts";
import { CERTIFICATE_VARIABLES, type Variables } from "../environment.ts";
import { type Deadlines, type Expiry, watchDeadlines } from "../process/deadlines.ts";
import { diedBySignal, keptStatus, type Stream } from "../process/keeper.ts";
import { launch } from "../process/launch.ts";
import { programsOf } from "../programs.ts";
import type { Policy } from "../sandbox/policy.ts";
import { lastChangeIn } from "./files.ts";
import { type OpenStep, stopVerdict } from "./step.ts";

export interface Program {
  command: string[];
  env: Variables;
  stdin: string;
  /** What it may reach besides the workspace, its git folders and the repository's grants. */
  access: Pick<Policy, "writable" | "readable" | "masked" | "network">;
  timeoutMs: number;
  idleTimeoutMs: number;
  /** `cut` ends the program early with that verdict. */
  onOutput(stream: Stream, lines: string, cut: (verdict: Verdict) => void): void;
}

export interface Exit {
  status: number | null;
  /** Why Laneway ended the program; null if it exited by itself. */
  cutoff: Verdict | null;
}

/** Runs a lane, a set-up command or a check until it exits, a deadline passes or the step is stopped. */
export async function supervise(step: OpenStep, program: Program): Promise<Exit> {
  if (step.stopped.aborted) return { status: null, cutoff: stopVerdict(step) };
  const ending = new AbortController();
  const over = new AbortController();
  let lastOutputAt = Date.now();

  function cut(verdict: Verdict): void {
    const hasExited = keptStatus(step.places.keeper) !== null;
    if (over.signal.aborted || ending.signal.aborted || hasExited) return;
    if (step.job.work.kind === "agent") step.journal.record({ cutShort: true }, verdict);
    ending.abort(verdict);
  }

  step.stopped.addEventListener("abort", () => cut(step.stopped.reason), { signal: over.signal });
  const deadlines: Deadlines = {
    ...program,
    lastOutputAt: () => lastOutputAt,
    lastChangeAt: () => lastChangeIn(step.workspace.path),
  };
  void watchDeadlines(deadlines, over.signal).then((expiry) => expiry && cut(expiryVerdict(expiry, program)));

  try {
    const status = await launch({
      command: program.command,
      env: { ...program.env, ...contractVariables(step) },
      stdin: program.stdin,
      policy: policyFor(step, program),
      sandbox: step.sandbox,
      family: step.family,
      folder: step.places.keeper,
      signal: ending.signal,
      onOutput(stream, lines): void {
        lastOutputAt = Date.now();
        program.onOutput(stream, lines, cut);
      },
    });
    if (ending.signal.aborted) return { status, cutoff: ending.signal.reason };
    // A service manager that stops Laneway signals its lanes in the same instant.
    return { status, cutoff: diedBySignal(status) ? stopVerdict(step) : null };
  } finally {
    over.abort();
  }
}

function contractVariables({ job, workspace, places }: OpenStep): Variables {
  return {
    LANEWAY_REPO: job.repository.fullName,
    LANEWAY_ISSUE: String(job.issue),
    LANEWAY_RUN_ID: job.runId,
    LANEWAY_ATTEMPT: String(job.attempt),
    LANEWAY_LANE: job.lane,
    LANEWAY_MODE: job.work.kind === "agent" ? job.work.mode : "work",
    LANEWAY_BRANCH: job.branch,
    LANEWAY_WORKSPACE: workspace.path,
    LANEWAY_RESULT: places.result,
    LANEWAY_INPUTS: places.inputs,
  };
}

function policyFor(step: OpenStep, { access, command, env }: Program): Policy {
  const { workspace, grants, places } = step;
  const folders = [places.temp, ...grants.caches, ...access.writable];
  for (const folder of folders) mkdirSync(folder, { recursive: true, mode: 0o700 });
  const writable = [workspace.path, ...folders];
  const certificates = CERTIFICATE_VARIABLES.flatMap((name) => env[name] ?? []);
  return {
    ...access,
    cwd: workspace.path,
    temp: places.temp,
    writable,
    readable: [...gitPathsOf(step), ...grants.paths, ...certificates, ...access.readable],
    programs: programsOf(command, env, writable),
  };
}

/** A `dir` workspace's repository is protected too: its owner would run whatever hooks a lane left there. */
function gitPathsOf({ job, workspace }: OpenStep): string[] {
  const entry = join(workspace.path, ".git");
  // A link there may be an earlier run's, and must not make its target readable.
  const isLink = lstatSync(entry, { throwIfNoEntry: false })?.isSymbolicLink();
  return job.workspace.kind === "temporary" || isLink ? workspace.gitPaths : [...workspace.gitPaths, entry];
}

function expiryVerdict(expiry: Expiry, { timeoutMs, idleTimeoutMs }: Program): Verdict {
  switch (expiry) {
    case "total":
      return { ending: "timed-out", detail: `It was still running at its time limit of ${spell(timeoutMs)}.` };
    case "idle":
      return { ending: "timed-out", detail: `It was idle for ${spell(idleTimeoutMs)}: no output and no changed file.` };
    case "slept":
      return { ending: "interrupted", detail: "The machine slept while this step ran." };
  }
}

function spell(milliseconds: number): string {
  const seconds = milliseconds / 1000;
  return seconds % 60 === 0 ? `${seconds / 60}m` : `${seconds}s`;
}
