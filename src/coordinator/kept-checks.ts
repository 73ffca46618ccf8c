import { createHash } from "node:crypto";
import { type CheckJob, type CheckResult, type CheckWork, foundPortTaken, type JobResult } from "../board/model/job.ts";
import { nameCheck } from "../board/model/phase.ts";
import { clock } from "../clock.ts";
import type { KeptCheck } from "../store/checks.ts";
import type { Needs } from "./services.ts";

type CheckCommand = CheckWork["checks"][number];

/** All in a job that a check's result depends on. The runner knows the rest. */
export function keyOfCheck(
  { repository, start, install, setup, untrusted }: CheckJob,
  { command, timeoutMs }: CheckCommand,
): string {
  const parts = [
    repository.id,
    start,
    install?.prepare,
    setup,
    command,
    timeoutMs,
    ...(untrusted ? ["untrusted"] : []),
  ];
  return createHash("sha256").update(JSON.stringify(parts)).digest("hex");
}

/** The job's checks that need not run, under the names that this job has for them. */
export function findKeptChecks({ store, runner }: Needs<"runner">, job: CheckJob): KeptCheck[] {
  const { checks, reuseSince } = job.work;
  if (reuseSince === undefined) return [];
  const environments = runner.environments(job.lane).map(({ digest }) => digest);
  const kept = checks.flatMap((check) => {
    const found = store.checks.find(keyOfCheck(job, check), environments, reuseSince, clock.now());
    return found ? [{ ...found, result: { ...found.result, name: check.name } }] : [];
  });
  // A check may need what an earlier one builds, so those of the change are skipped all together or not at all.
  return (job.disposable && job.work.purpose !== "change") || kept.length === checks.length ? kept : [];
}

export function keepChecks({ store, runner }: Needs<"runner">, job: CheckJob, result: JobResult): void {
  const environment = runner.environments(job.lane).find(({ worker }) => worker === result.worker);
  if (!environment || result.hadEarlierGrants) return;
  for (const check of job.work.checks) {
    const measured = result.checks.find(({ name }) => name === check.name);
    if (!measured || foundPortTaken(measured)) continue;
    store.checks.save(keyOfCheck(job, check), environment.digest, job.runId, measured, clock.now());
  }
}

/** Adds kept results to those that a job measured, and writes them to the run's log in place of the checks' output. */
export function addKeptChecks({ logs }: Needs<"logs">, job: CheckJob, result: JobResult, kept: KeptCheck[]): JobResult {
  const added = kept
    .filter((each) => !result.checks.some(({ name }) => name === each.result.name))
    .map(({ runId, result: check }): CheckResult => {
      const isOwn = runId === job.runId;
      const note = `${nameCheck(check.name, job.work.purpose)}: ${check.status}, as measured ${isOwn ? "ahead" : `by run ${runId}`}`;
      logs.append(job.runId, `[laneway] ${note}\n${check.output && `${check.output}\n`}`, job);
      return isOwn ? check : { ...check, reused: true };
    });
  return { ...result, checks: [...result.checks, ...added] };
}
