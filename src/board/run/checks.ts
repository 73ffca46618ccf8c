import { onlyLooks } from "../model/inputs.ts";
import { type CheckPurpose, type CheckWork, foundPortTaken, type JobResult } from "../model/job.ts";
import { staysInWorkspace } from "../model/left-out.ts";
import { matchChange } from "../model/path-patterns.ts";
import { type JobOrder, runToEnd } from "./jobs.ts";
import type { Plan } from "./replay.ts";
import type { Checked, Committed, RunState } from "./state.ts";

export type CheckOrder = JobOrder & { work: CheckWork };

/**
 * Runs the repository's checks on the commit that would be pushed, and tries any that fail on the base too. With
 * `afresh`, no result that is kept for the commit will do.
 */
export function* runChecks(committed: Committed, name: string, { afresh = false } = {}): Plan<Checked> {
  const due = listDueChecks(committed);
  const order = orderChecks(committed, "change", committed.commit.sha, due, {
    afresh: afresh || hasLostLeftOut(committed),
  });
  const job = due.length === 0 ? null : yield* runCheckJob(committed, `${name}.checks`, order);
  const results = job ? completeResults(due, job) : [];
  const failed = results.filter((result) => result.status !== "passed").map((result) => result.name);
  const passesOnBase = yield* tryOnBase(committed, name, failed);

  const configured = committed.commit.files.length === 0 ? [] : Object.keys(committed.inputs.config.checks);
  const checks = configured.map((check): Checked["checks"][number] => {
    const result = results.find((each) => each.name === check);
    if (!result) return { name: check, status: "skipped", seconds: 0, output: "" };
    if (result.status === "passed") return result;
    return { ...result, failsOnBase: !result.notStarted && passesOnBase[check] === false };
  });
  return { ...committed, checks, passesOnBase };
}

/** A kept result may owe its pass to a file that was in no commit, has gone since, and so is no longer named. */
function hasLostLeftOut({ inputs, author }: RunState): boolean {
  const present = author.leftOut.map(({ path }) => path);
  return inputs.lastLeftOut.some((each) => staysInWorkspace(each) && !present.includes(each.path));
}

export function listDueChecks({ commit, inputs }: Committed): string[] {
  return Object.entries(inputs.config.checks)
    .filter(([, { paths }]) => (paths ? matchChange(commit.files, paths).paths : commit.files).length > 0)
    .map(([check]) => check);
}

/** A check that cannot be run there, as when set-up fails, is not known to pass or to fail. */
export function* tryOnBase(state: RunState, name: string, names: string[]): Plan<RunState["passesOnBase"]> {
  const untried = names.filter((check) => !Object.hasOwn(state.passesOnBase, check));
  if (untried.length === 0) return state.passesOnBase;
  const order = orderChecks(state, "base", state.start.forkSha, untried);
  const { checks } = yield* runCheckJob(state, `${name}.base-checks`, order);
  const results = untried.map((check) => {
    const status = checks.find((each) => each.name === check)?.status;
    return [check, status === undefined ? null : status === "passed"];
  });
  return { ...state.passesOnBase, ...Object.fromEntries(results) };
}

export function* runCheckJob(state: RunState, name: string, order: CheckOrder): Plan<JobResult> {
  const result = yield* runToEnd(state, name, order);
  if (!result.checks.some(foundPortTaken)) return result;
  return yield* runToEnd(state, `${name}.alone`, { ...order, work: { ...order.work, alone: true } });
}

export function orderChecks(
  { inputs, author, steps }: RunState,
  purpose: CheckPurpose,
  commit: string,
  names: string[],
  { afresh = false } = {},
): CheckOrder {
  const checks = Object.entries(inputs.config.checks)
    .filter(([check]) => names.includes(check))
    .map(([check, { run, timeout }]) => ({ name: check, command: run, timeoutMs: timeout }));
  const reuseSince = inputs.request.afresh ? steps.run.startedAt : 0;
  return {
    lane: author.lane,
    start: { commit, checkpoint: null },
    disposable: purpose !== "change" || onlyLooks(inputs),
    work: { kind: "checks", purpose, checks, ...(!afresh && { reuseSince }) },
  };
}

/** A check that could not be run on the change counts as failed, with the cause as its output. */
function completeResults(names: string[], { checks, detail, logTail }: JobResult): Checked["checks"] {
  const output = `${detail}\n${logTail}`;
  return names.map(
    (name) =>
      checks.find((each) => each.name === name) ?? { name, status: "failed", seconds: 0, output, notStarted: true },
  );
}
