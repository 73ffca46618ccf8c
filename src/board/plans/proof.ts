import type { ChangedFile } from "../model/change.ts";
import type { TestProof } from "../model/handoff.ts";
import { matches, runChecks, tryOnBase } from "./checks.ts";
import type { Effort } from "./effort.ts";
import { weakenedTests } from "./patches.ts";
import type { Plan } from "./scope.ts";
import { seal } from "./seal.ts";

const TEST_PATCH_LIMIT = 200_000;

/** Do the new tests prove anything? Runs them on the base, without the rest of the change. */
export function* proveTests(effort: Effort): Plan<void> {
  const { config } = effort.scope.run.terms;
  const { commit, files } = yield* seal(effort);
  const tests = files.filter((file) => matches(file.path, config.testPaths));
  if (!config.testProof || tests.length === 0) return;

  const paths = tests.flatMap((file) => (file.from ? [file.from, file.path] : [file.path]));
  const patch = yield* effort.scope.perform("patch", {
    from: effort.beginning.baseSha,
    to: commit,
    limit: TEST_PATCH_LIMIT,
    paths,
  });
  const { deleted, skipped } = weakenedTests(patch);
  const deletedFiles = tests.filter((file) => file.change === "deleted").map((file) => file.path);
  const verdict = tests.length < files.length ? yield* verdictOn(effort, commit, tests, paths) : null;
  effort.testProof = { verdict, deleted: [...deletedFiles, ...deleted], skipped };
}

function* verdictOn(effort: Effort, commit: string, tests: ChangedFile[], paths: string[]): Plan<TestProof["verdict"]> {
  const { testCheck } = effort.scope.run.terms.config;
  const withChange = effort.checks.find((check) => check.name === testCheck)?.status ?? "skipped";
  if (withChange === "skipped" || tests.every((file) => file.added === 0 && !file.binary)) return null;
  if (withChange !== "passed") return "unknown";

  const overlay = yield* effort.scope.perform("overlay", { base: effort.beginning.baseSha, from: commit, paths });
  const [without] = yield* runChecks(effort, [testCheck], overlay.commit, true);
  if (without?.status === "passed") return "passes-without";
  yield* tryOnBase(effort, [testCheck], overlay.base);
  return effort.passesOnBase.get(testCheck) ? "proves" : "unknown";
}
