import { type ChangedFile, listPaths } from "../model/change.ts";
import type { TestProof } from "../model/handoff.ts";
import { matchChange } from "../model/path-patterns.ts";
import { pickFailure } from "../text/failures.ts";
import { findWeakenedTests } from "../text/weakened.ts";
import { type CheckOrder, listDueChecks, orderChecks, runCheckJob, tryOnBase } from "./checks.ts";
import { withBackgroundJobs } from "./jobs.ts";
import type { Plan } from "./replay.ts";
import { type Checked, type Committed, perform, type RunState } from "./state.ts";

const TEST_PATCH_LIMIT = 200_000;
const FAILURE_LIMIT = 1500;

type ProofVerdict = Omit<TestProof, "deleted" | "skipped"> & Partial<Pick<RunState, "passesOnBase">>;

/** Do the new tests prove anything? Runs them on the base, without the rest of the change. */
export function* proveTests(checked: Checked, name: string): Plan<Checked> {
  const { testProof, testPaths } = checked.inputs.config;
  const { sha, files } = checked.commit;
  if (!testProof) return checked;
  const { files: tests, movedOut, paths } = matchChange(files, testPaths);
  if (paths.length === 0) return checked;

  const range = { from: checked.start.baseSha, to: sha, paths: listPaths(tests) };
  const patch = yield* perform(checked, `${name}.patch`, "patch", { ...range, limit: TEST_PATCH_LIMIT });
  const { deleted, skipped } = findWeakenedTests(patch);
  const gone = [...tests.filter((file) => file.change === "deleted"), ...movedOut];
  const { passesOnBase = checked.passesOnBase, ...verdict }: ProofVerdict = hasTestsToProve(checked)
    ? yield* runTestsWithoutChange(checked, name)
    : { verdict: null };
  const deletedFiles = gone.map((file) => file.from ?? file.path);
  return { ...checked, passesOnBase, testProof: { ...verdict, deleted: [...deletedFiles, ...deleted], skipped } };
}

/** Most new work comes with tests, whose proof needs the base's result. Rework has had its chance to get that. */
export function* whileTestingBase<Result>(state: RunState, plan: Plan<Result>): Plan<Result> {
  const { config, card } = state.inputs;
  const mayProve = config.testProof && Object.hasOwn(config.checks, config.testCheck);
  const isLikely = mayProve && card.pullRequest === null && state.author.workspace.kind === "worktree";
  return yield* withBackgroundJobs(state, isLikely ? { "base-ahead": orderBaseTests(state) } : {}, plan);
}

/** Has what `proveTests` will ask for measured while `plan` runs. */
export function* whileProving<Result>(committed: Committed, name: string, plan: Plan<Result>): Plan<Result> {
  const { testProof, testCheck } = committed.inputs.config;
  const isDue = testProof && hasTestsToProve(committed) && listDueChecks(committed).includes(testCheck);
  if (!isDue || committed.steps.run.planVersion === 1) return yield* plan;
  const orders = {
    [`${name}.proof-ahead`]: yield* orderTestsWithoutChange(committed, `${name}.proof-ahead`),
    [`${name}.base-ahead`]: orderBaseTests(committed),
  };
  return yield* withBackgroundJobs(committed, orders, plan);
}

function listTests({ commit, inputs }: Committed): ChangedFile[] {
  return matchChange(commit.files, inputs.config.testPaths).files;
}

function hasTestsToProve(committed: Committed): boolean {
  const tests = listTests(committed);
  const addsTests = tests.some((file) => file.added > 0 || (file.binary && file.change !== "deleted"));
  return addsTests && tests.length < committed.commit.files.length;
}

function* runTestsWithoutChange(checked: Checked, name: string): Plan<ProofVerdict> {
  const { testCheck } = checked.inputs.config;
  const withChange = checked.checks.find((check) => check.name === testCheck);
  if (!withChange || withChange.status === "skipped") return { verdict: "unknown", cause: "no-test-check" };
  if (withChange.status !== "passed") {
    return { verdict: "unknown", cause: withChange.failsOnBase ? "red-base" : "red-change" };
  }

  const order = yield* orderTestsWithoutChange(checked, name);
  const [without] = (yield* runCheckJob(checked, `${name}.checks`, order)).checks;
  if (!without) return { verdict: "unknown", cause: "not-run" };
  const { status, output, reused } = without;
  if (status === "passed") return { verdict: "passes-without", reused };

  // Their failure proves nothing where the check was red before them.
  const passesOnBase = yield* tryOnBase(checked, name, [testCheck]);
  const failure = pickFailure(output, FAILURE_LIMIT) || undefined;
  if (passesOnBase[testCheck]) return { verdict: "proves", failure, reused, passesOnBase };
  return { verdict: "unknown", cause: passesOnBase[testCheck] === null ? "not-run" : "red-base", passesOnBase };
}

function* orderTestsWithoutChange(committed: Committed, name: string): Plan<CheckOrder> {
  const { start, commit, inputs } = committed;
  const testsOnly = { base: start.baseSha, from: commit.sha, paths: listPaths(listTests(committed)) };
  const overlay = yield* perform(committed, `${name}.overlay`, "overlay", testsOnly);
  return orderChecks(committed, "proof", overlay, [inputs.config.testCheck]);
}

function orderBaseTests(state: RunState): CheckOrder {
  return orderChecks(state, "base", state.start.forkSha, [state.inputs.config.testCheck]);
}
