import { describeGrant, describeHidden, type MissingGrant } from "../../board/model/grant.ts";
import type { CheckResult, CheckWork, Job, JobResult } from "../../board/model/job.ts";
import { nameCheck } from "../../board/model/phase.ts";
import { UNKNOWN_USAGE } from "../../board/model/usage.ts";
import { pickFailure } from "../../board/text/failures.ts";
import { clipStart } from "../../board/text/markdown.ts";
import { clock } from "../../clock.ts";
import { WorkspaceError } from "../../worktrees/index.ts";
import { describeExit, type EndReason } from "../agents/endings.ts";
import { findMissingGrant } from "../grants/missing.ts";
import { readComplaints } from "../grants/needs.ts";
import { inheritVariables } from "../host/environment.ts";
import { readBaseHosts, saveBaseHosts } from "./base-hosts.ts";
import type { OpenJob } from "./context.ts";
import { TAIL_LENGTH } from "./logs.ts";
import { connectCheck, connectInstaller, hasAllowList, listRefusedHosts, type Network } from "./network.ts";
import { type ProgramExit, reportProgress, supervise } from "./supervise.ts";
import { buildSharedVariables } from "./variables.ts";

/** A worker sends the logs of all of a job's checks in one message. */
const LONGEST_OUTPUT = 500_000;

type ShellCommand = NonNullable<Job["setup"]>;

/** Whose files an install runs on. Only those of the base branch have been reviewed. */
export type CodeOwner = "base" | "lane";

/** The repository's `prepare` command failed, as it would in any card's own workspace. */
export class PrepareError extends WorkspaceError {
  constructor(
    message: string,
    readonly logTail: string,
  ) {
    super(message);
  }
}

/** Null if `prepare` succeeded, or was not needed. */
export async function runPrepare(context: OpenJob, owner: CodeOwner): Promise<EndReason | null> {
  const prepare = context.job.install?.prepare;
  if (!prepare || !context.workspace.needsPrepare) return null;
  const failure = await runInstaller(context, prepare, "Preparation", owner);
  if (failure === null) await context.workspace.finishPrepare(context.stopped);
  return failure;
}

/** Null if set-up succeeded, or was not needed. */
export async function runSetup(context: OpenJob, owner: CodeOwner): Promise<EndReason | null> {
  const { setup } = context.job;
  if (setup === null || !context.workspace.needsSetup) return null;
  context.emit({ type: "setting-up" });
  const failure = await runInstaller(context, setup, "Set-up", owner);
  if (failure === null) await context.workspace.finishSetup(context.stopped);
  return failure;
}

async function runInstaller(
  context: OpenJob,
  shell: ShellCommand,
  name: string,
  owner: CodeOwner,
): Promise<EndReason | null> {
  context.log.note(`${name}: ${shell.command}`);
  const network = await connectInstaller(context, owner === "base" ? "any" : readBaseHosts(context));
  const granted = { variables: context.grants.setupEnv, network };
  const { status, cutoff, missingGrant } = await runShell(context, shell, granted);
  if (hasAllowList(context) && owner === "base") saveBaseHosts(context, shell.command, status === 0 && !cutoff);
  if (cutoff?.ending === "timed-out") return { ending: "setup-failed", detail: `${name} timed out. ${cutoff.detail}` };
  if (cutoff || status === 0) return cutoff;
  const cause = missingGrant ? ` ${describeHidden(missingGrant)}\n${describeGrant(missingGrant)}` : "";
  const refused = listRefusedHosts(context).map(({ host }) => `\`${host}\``);
  const refusal = refused.length > 0 ? ` The allow-list refused ${refused.join(", ")}.` : "";
  return {
    ending: "setup-failed",
    detail: `The ${name.toLowerCase()} command ${describeExit(status)}.${refusal}${cause}`,
  };
}

/** A check that fails is a result like any other: the job is still completed. */
export async function runChecks(context: OpenJob, work: CheckWork): Promise<Partial<JobResult>> {
  const checks: CheckResult[] = [];
  const network = await connectCheck(context);
  let progress = { activity: "", activeAt: clock.now(), checklist: [], usage: UNKNOWN_USAGE };
  const stopReporting = reportProgress(context, () => progress);

  try {
    for (const check of work.checks) {
      const elapsed = clock.startStopwatch();
      progress = { ...progress, activity: `$ ${check.command}`, activeAt: clock.now() };
      context.log.note(`${nameCheck(check.name, work.purpose)}: ${check.command}`);
      const { status, cutoff, output, ...said } = await runShell(context, check, { variables: [], network });
      if (cutoff && cutoff.ending !== "timed-out") return { ...cutoff, checks };

      const unlessLate = status === 0 ? "passed" : "failed";
      const seconds = elapsed() / 1000;
      const verdict = cutoff ? "timed-out" : unlessLate;
      checks.push({ name: check.name, status: verdict, seconds, ...said, ...summarizeOutput(verdict, output) });
      context.log.note(`${nameCheck(check.name, work.purpose)}: ${cutoff ? "timed out" : unlessLate}`);
    }
    return { ending: "completed", detail: "", checks };
  } finally {
    stopReporting();
  }
}

/** A check that hung says most at its end, and one that failed wherever its failures are. */
function summarizeOutput(status: CheckResult["status"], log: string): Pick<CheckResult, "output" | "log"> {
  if (log.length <= TAIL_LENGTH) return { output: log };
  const output = status === "failed" ? pickFailure(log, TAIL_LENGTH) : clipStart(log, TAIL_LENGTH);
  return status === "passed" ? { output } : { output, log };
}

async function runShell(
  context: OpenJob,
  { command, timeoutMs }: ShellCommand,
  granted: { variables: string[]; network: Network },
): Promise<ProgramExit & { output: string; missingGrant?: MissingGrant }> {
  const env = { ...buildSharedVariables(context), ...inheritVariables(context.env, granted.variables) };
  let output = "";
  const ended = await supervise(context, {
    // One stream keeps a test runner's results and its errors in order.
    command: ["sh", "-c", `exec 2>&1; ${command}`],
    // Not the lane's home, which holds its login.
    env: { ...env, ...granted.network.env, HOME: context.workspace.home.path },
    stdin: "",
    access: { writable: [], readable: [], masked: [], ...granted.network.access },
    timeoutMs,
    idleTimeoutMs: Number.POSITIVE_INFINITY,
    onOutput(_stream, lines): void {
      output += context.log.write(lines);
      if (output.length > 2 * LONGEST_OUTPUT) output = clipStart(output, LONGEST_OUTPUT);
    },
  });
  const missingGrant = ended.status !== 0 && !ended.cutoff && explainFailure(context, output, granted.variables);
  return { ...ended, output: clipStart(output.trim(), LONGEST_OUTPUT), ...(missingGrant && { missingGrant }) };
}

function explainFailure(context: OpenJob, output: string, passed: string[]): MissingGrant | null {
  // Untrusted code could print whatever makes Laneway look at this machine's files, or advise a grant.
  if (context.job.untrusted) return null;
  const needs = readComplaints(output.slice(-TAIL_LENGTH));
  const variables = needs.variables.filter((name) => !passed.includes(name));
  const missing = findMissingGrant(context, context.job.repository.fullName, { ...needs, variables });
  if (missing) context.log.note(`${describeHidden(missing)} ${describeGrant(missing)}`);
  return missing;
}
