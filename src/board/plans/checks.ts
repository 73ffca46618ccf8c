import picomatch from "picomatch";
import { isFailing } from "../messages/measured.ts";
import type { CheckResult } from "../model/job.ts";
import { fenced } from "../task/sections.ts";
import { followUp } from "./author.ts";
import type { Effort } from "./effort.ts";
import { runToEnd } from "./jobs.ts";
import type { Plan } from "./scope.ts";
import { seal } from "./seal.ts";

/** Runs the repository's checks on the commit that would be pushed, and tries any that fail on the base too. */
export function* check(effort: Effort): Plan<void> {
  const { commit, files } = yield* seal(effort);
  const checks = files.length === 0 ? [] : Object.entries(effort.scope.run.terms.config.checks);
  const changed = files.flatMap((file) => [file.path, file.from ?? file.path]);
  const due = checks
    .filter(([, { paths }]) => !paths || changed.some((path) => matches(path, paths)))
    .map(([name]) => name);

  const results = yield* runChecks(effort, due, commit, false);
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
  if (failing.length === 0) return;

  const { checks } = effort.scope.run.terms.config;
  const outputs = failing.map(
    ({ name, status, output }) => `### ${name} (\`${checks[name]?.run}\`) ${status}\n\n${fenced(output, 6000)}`,
  );
  const text = [
    "Your work is in this folder, and these checks fail on it. Fix the cause; do not weaken them.",
    ...outputs,
  ].join("\n\n");
  yield* followUp(effort, { title: "Checks fail", text });
  yield* check(effort);
}

export function* tryOnBase(effort: Effort, names: string[], base: string = effort.beginning.baseSha): Plan<void> {
  const untried = names.filter((name) => !effort.passesOnBase.has(name));
  for (const result of yield* runChecks(effort, untried, base, true))
    effort.passesOnBase.set(result.name, result.status === "passed");
}

/** A check that could not be run counts as failed, with the cause as its output. */
export function* runChecks(effort: Effort, names: string[], commit: string, aside: boolean): Plan<CheckResult[]> {
  if (names.length === 0) return [];
  const checks = Object.entries(effort.scope.run.terms.config.checks)
    .filter(([name]) => names.includes(name))
    .map(([name, { run, timeout }]) => ({ name, command: run, timeoutMs: timeout }));
  const start = { commit, checkpoint: null };
  const result = yield* runToEnd(effort, { lane: effort.lane, start, aside, work: () => ({ kind: "checks", checks }) });
  const output = `${result.detail}\n${result.logTail}`;
  return names.map(
    (name) => result.checks.find((each) => each.name === name) ?? { name, status: "failed", seconds: 0, output },
  );
}

/** A pattern that names a folder covers all that is in it. */
export function matches(path: string, patterns: string[]): boolean {
  const withContents = patterns.flatMap((pattern) => [pattern, `${pattern.replace(/\/$/, "")}/**`]);
  return picomatch.isMatch(path, withContents, { dot: true });
}
