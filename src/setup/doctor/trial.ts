import { describeGrant, describeHidden } from "../../board/model/grant.ts";
import {
  type CheckJob,
  type CheckResult,
  createCardlessJob,
  type JobResult,
  planInstall,
} from "../../board/model/job.ts";
import type { RepositoryRef } from "../../board/model/repository.ts";
import { REPOSITORY_CONFIG_PATH, type RepositoryConfig } from "../../config/repository.ts";
import { type Finding, failed, ok, type Verdict, warning } from "./finding.ts";

const LINES_SHOWN = 12;
const NO_NETWORK = /ENOTFOUND|EAI_AGAIN|ENETUNREACH|could(?: not|n't) resolve|name resolution|network is unreachable/i;

/** A trial runs a repository's commands on the tip of its base, as a card would. */
export interface Trial {
  repository: RepositoryRef;
  settings: RepositoryConfig;
  commit: string;
}

export interface TrialOutcome {
  result: JobResult;
  /** Null if it never got as far as the checks. */
  installSeconds: number | null;
  /** Whether the checks could use the network. */
  hadNetwork: boolean;
}

export function describeTrialJob({ repository, settings, commit }: Trial): CheckJob {
  const { setup, setupTimeout, checks } = settings;
  return {
    ...createCardlessJob("trial", repository, commit, planInstall(settings, [commit])),
    setup: setup ? { command: setup, timeoutMs: setupTimeout } : null,
    work: {
      kind: "checks",
      checks: Object.entries(checks).map(([name, { run, timeout }]) => ({ name, command: run, timeoutMs: timeout })),
    },
  };
}

export function judgeTrial(trial: Trial, outcome: TrialOutcome): Finding[] {
  const { fullName } = trial.repository;
  const { result, installSeconds, hadNetwork } = outcome;
  if (installSeconds === null) return [{ check: `${fullName} install`, ...judgeEnding(result) }];

  const findings = [
    { check: `${fullName} install`, ...judgeInstall(trial, installSeconds) },
    ...result.checks.map((check) => ({ check: `${fullName} check ${check.name}`, ...judgeCheck(check, hadNetwork) })),
  ];
  if (result.ending !== "completed") return [...findings, { check: `${fullName} checks`, ...judgeEnding(result) }];
  if (result.checks.length > 0) return findings;
  const fix = `Add "checks" to ${REPOSITORY_CONFIG_PATH}. "laneway board init ${fullName}" suggests some.`;
  return [
    ...findings,
    { check: `${fullName} checks`, ...warning("There are none, so Laneway will not test a lane's work.", fix) },
  ];
}

function judgeInstall({ settings, commit }: Trial, seconds: number): Verdict {
  const ran = (["prepare", "setup"] as const).filter((key) => settings[key] !== undefined);
  const what = ran.length > 0 ? `with ${ran.join(" and ")}` : "with nothing to install";
  return ok(`Commit ${commit.slice(0, 7)} was ready in ${seconds.toFixed(1)} s, ${what}.`);
}

/** An ending's detail has the cause on its first line, and after it the fix, where one is known. */
function judgeEnding({ ending, detail, logTail }: JobResult): Verdict {
  if (ending !== "setup-failed") return failed(detail, "Run it again.");
  const [cause = "", ...fix] = detail.split("\n");
  return failed(withOutput(cause, logTail), fix.join("\n") || "Correct the cause, then try again.");
}

function judgeCheck({ status, seconds, output, missingGrant }: CheckResult, hadNetwork: boolean): Verdict {
  if (status === "passed") return ok(`It passed in ${seconds.toFixed(1)} s.`);
  if (status === "timed-out") {
    return failed(withOutput("It timed out.", output), `Raise its "timeout" in ${REPOSITORY_CONFIG_PATH}.`);
  }
  if (missingGrant) {
    return failed(withOutput(`It failed. ${describeHidden(missingGrant)}`, output), describeGrant(missingGrant));
  }
  const fix =
    !hadNetwork && NO_NETWORK.test(output)
      ? 'Checks have no network. Download what it needs in "prepare", or grant the repository "network: true".'
      : "Correct the command or the branch. Until then no card can pass this check.";
  return failed(withOutput("It failed.", output), fix);
}

function withOutput(message: string, output: string): string {
  const lines = output.split("\n").filter((line) => line.trim() !== "");
  return [message, ...lines.slice(-LINES_SHOWN).map((line) => `  ${line}`)].join("\n");
}
