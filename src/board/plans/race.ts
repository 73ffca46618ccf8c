import { isFailing } from "../messages/measured.ts";
import { changedLines } from "../model/change.ts";
import type { RaceResult } from "../model/handoff.ts";
import type { Beginning } from "../model/step.ts";
import { author } from "./author.ts";
import { checkAndRepair } from "./checks.ts";
import { type Effort, newEffort } from "./effort.ts";
import { proveTests } from "./proof.ts";
import { type Plan, Scope, setbackOf, together } from "./scope.ts";
import { pushAside, seal } from "./seal.ts";
import type { Setback } from "./setback.ts";

interface Candidate {
  effort: Effort;
  setback: Setback | null;
  result: RaceResult;
}

const CHECKS_RANK = { passed: 0, none: 0, failed: 1 };
const PROOF_RANK = { proves: 0, unknown: 1, none: 1, "passes-without": 2 };

/** Runs the lanes side by side, pushes each one's work to a branch of its own, and gives the best. */
export function* race({ run }: Scope, beginning: Beginning): Plan<Pick<Candidate, "effort" | "setback">> {
  const candidates = yield* together(run.terms.lanes.map((lane) => compete(new Scope(run, lane), beginning, lane)));
  const [winner] = candidates.toSorted((left, right) => compareResults(left.result, right.result));
  if (!winner) throw new Error("A race needs lanes.");

  winner.result.picked = true;
  winner.effort.raceResults = candidates.map(({ result }) => result);
  winner.effort.safeCommits = candidates.flatMap(({ effort }) => effort.safeCommits);
  winner.effort.race = candidates.flatMap(({ effort, result: { lane, branch, picked } }) =>
    branch !== null && effort.sealed
      ? [{ lane, branch, picked, commit: effort.sealed.commit, report: effort.report }]
      : [],
  );
  return winner;
}

/** Finished changes first; then by checks, by test proof, and by the smaller diff. */
export function compareResults(left: RaceResult, right: RaceResult): number {
  const unfinished = ({ outcome }: RaceResult): number => ["no-changes", "changed"].indexOf(outcome) * -1;
  return (
    unfinished(left) - unfinished(right) ||
    CHECKS_RANK[left.checks] - CHECKS_RANK[right.checks] ||
    PROOF_RANK[left.testProof ?? "none"] - PROOF_RANK[right.testProof ?? "none"] ||
    left.lines - right.lines
  );
}

function* compete(scope: Scope, beginning: Beginning, lane: string): Plan<Candidate> {
  const effort = newEffort(scope, beginning, lane);
  const branch = `${scope.run.terms.branch}-${lane}-${scope.run.id}`;
  effort.localBranch = branch;
  effort.workspace = { ...effort.workspace, key: `${effort.workspace.key}-${lane}` };

  const setback = yield* setbackOf(finish(effort));
  if (setback && !setback.details.unpushable) yield* setbackOf(seal(effort));
  const { commit, files = [] } = effort.sealed ?? {};
  const pushed = commit !== undefined && files.length > 0 && (yield* pushAside(effort, branch, commit));

  const { added, removed } = changedLines(files);
  const ran = effort.checks.filter((check) => check.status !== "skipped");
  const result: RaceResult = {
    lane,
    outcome: setback?.outcome ?? (files.length > 0 ? "changed" : "no-changes"),
    branch: pushed ? branch : null,
    // A check that fails on the base too is no fault of this lane, but one that made it pass has done better.
    checks:
      ran.length === 0 ? "none" : ran.some((check) => isFailing(check) || check.failsOnBase) ? "failed" : "passed",
    testProof: effort.testProof?.verdict ?? null,
    lines: added + removed,
    picked: false,
  };
  return { effort, setback, result };
}

function* finish(effort: Effort): Plan<void> {
  yield* author(effort);
  yield* checkAndRepair(effort);
  yield* proveTests(effort);
}
