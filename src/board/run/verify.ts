import { type Check, isFailing } from "../model/handoff.ts";
import { nameCheckLog } from "../model/job.ts";
import { matchChange } from "../model/path-patterns.ts";
import { failureEntry } from "../prompt/task.ts";
import { runAuthor, runFollowUp } from "./agent.ts";
import { runChecks } from "./checks.ts";
import { createCommit } from "./commit.ts";
import { findUntouchedConflicts } from "./conflicts.ts";
import { proveTests, whileProving, whileTestingBase } from "./proof.ts";
import type { Plan } from "./replay.ts";
import { type Checked, hasBudget, type RunState } from "./state.ts";

/** Has the lane do the work, and measures it. */
export function* authorAndVerify(state: RunState): Plan<Checked> {
  const authored = yield* whileTestingBase(state, runAuthor(state));
  const checked = yield* commitAndCheck(authored, "work");
  const repaired = yield* repairChecks(checked);
  return yield* proveTests(yield* findUntouchedConflicts(repaired), "work.proof");
}

/** Measures work that needs no lane. */
export function* verify(state: RunState, name: string): Plan<Checked> {
  const checked = yield* commitAndCheck(state, name);
  return yield* proveTests(checked, `${name}.proof`);
}

function* commitAndCheck(state: RunState, name: string, options?: { afresh: boolean }): Plan<Checked> {
  const committed = yield* createCommit(state, name);
  return yield* whileProving(committed, name, runChecks(committed, name, options));
}

/** A failure that the change caused goes back to the agent, once. */
function* repairChecks(checked: Checked): Plan<Checked> {
  const failing = checked.checks.filter((check) => isFailing(check) && canAgentMend(checked, check));
  if (failing.length === 0 || !hasBudget(checked)) return checked;

  const { checks } = checked.inputs.config;
  // An earlier run's result comes without its log.
  const logs = failing.map(({ name, reused }) => (reused ? undefined : nameCheckLog(checked.author.lane, name)));
  const outputs = failing.map(({ name, status, output }, index) =>
    failureEntry(`${name} (\`${checks[name]?.run}\`) ${status}`, output, logs[index]),
  );
  const introduction = "Your work is in this folder, and these checks fail on it. Fix the cause; do not weaken them.";
  const text = [introduction, ...outputs].join("\n\n");
  const repaired = yield* runFollowUp(checked, "repair", {
    title: "Checks fail",
    text,
    attachments: logs.filter((log) => log !== undefined),
  });
  // An agent that changes nothing may have found that a check failed by chance, so a new failure gets a second try.
  return yield* commitAndCheck(repaired, "repair", { afresh: failing.some((check) => !check.reused) });
}

/**
 * Only the operator can grant what the sandbox hid. A check that never started is the agent's to mend only where its
 * change may have broken an install that worked.
 */
function canAgentMend({ commit, inputs, passesOnBase }: Checked, check: Check): boolean {
  if (!check.notStarted) return check.missingGrant === undefined;
  const changesInstall = matchChange(commit.files, inputs.config.prepareInputs).paths.length > 0;
  return changesInstall && passesOnBase[check.name] !== null;
}
