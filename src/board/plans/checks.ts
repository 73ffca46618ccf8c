import { isFailing } from "../messages/measured.ts";
import type { CheckResult, StepResult } from "../model/job.ts";
import { fenced } from "../task/sections.ts";
import { followUp } from "./author.ts";
import { type Effort, hasBudget } from "./effort.ts";
import { runToEnd } from "./jobs.ts";
import { matches, pathsOf } from "./paths.ts";
import type { Plan } from "./scope.ts";
import { seal } from "./seal.ts";

const OUTPUT_LIMIT = 6000;

/** Runs the repository's checks on the commit that would be pushed, and tries any that fail on the base too. */
export function* check(effort: Effort): Plan<void> {
  const { commit, files } = yield* seal(effort);
  const checks = files.length === 0 ? [] : Object.entries(effort.scope.run.terms.config.checks);
  const changed = pathsOf(files);
  const due = checks
    .filter(([, { paths }]) => !paths || changed.some((path) => matches(path, paths)))
    .map(([name]) => name);

  const results = due.length === 0 ? [] : resultsOf(due, yield* runChecks(effort, due, commit, false));
  const failed = results.filter((result) => result.status !== "passed").map((result) => result.name);
  yield* tryOnBase(effort, failed);

  effort.checks = checks.map(([name]) => {
    const result = results.find((each) => each.name === name);
    if (!result) return { name, status: "skipped", seconds: 0, output: "" };
    return failed.includes(name) ? { ...result, failsOnBase: effort.passesOnBase.get(name) === false } : result;
  });
}

/** A failure that the change caused goes back to the agent, once. */
export function* checkAndRepair(effort: Effort): Plan<void> {
  yield* check(effort);
  const failing = effort.checks.filter(isFailing);
  if (failing.length === 0 || !hasBudget(effort)) return;

  const { checks } = effort.scope.run.terms.config;
  const outputs = failing.map(
    ({ name, status, output }) => `### ${name} (\`${checks[name]?.run}\`) ${status}\n\n${fenced(output, OUTPUT_LIMIT)}`,
  );
  const text = [
    "Your work is in this folder, and these checks fail on it. Fix the cause; do not weaken them.",
    ...outputs,
  ].join("\n\n");
  yield* followUp(effort, { title: "Checks fail", text });
  yield* check(effort);
}

/** A check that cannot be run there, as when set-up fails, is not known to pass or to fail. */
export function* tryOnBase(effort: Effort, names: string[]): Plan<void> {
  const untried = names.filter((name) => !effort.passesOnBase.has(name));
  if (untried.length === 0) return;
  const { checks } = yield* runChecks(effort, untried, effort.beginning.forkSha, true);
  for (const name of untried) {
    const status = checks.find((each) => each.name === name)?.status;
    effort.passesOnBase.set(name, status === undefined ? null : status === "passed");
  }
}

export function* runChecks(effort: Effort, names: string[], commit: string, aside: boolean): Plan<StepResult> {
  const checks = Object.entries(effort.scope.run.terms.config.checks)
    .filter(([name]) => names.includes(name))
    .map(([name, { run, timeout }]) => ({ name, command: run, timeoutMs: timeout }));
  const start = { commit, checkpoint: null };
  return yield* runToEnd(effort, { lane: effort.lane, start, aside, work: () => ({ kind: "checks", checks }) });
}

/** A check that could not be run on the change counts as failed, with the cause as its output. */
function resultsOf(names: string[], { checks, detail, logTail }: StepResult): CheckResult[] {
  const output = `${detail}\n${logTail}`;
  return names.map(
    (name) => checks.find((each) => each.name === name) ?? { name, status: "failed", seconds: 0, output },
  );
}
