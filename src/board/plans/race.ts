import { changedLines } from "../model/change.ts";
import type { Outcome, RaceResult } from "../model/handoff.ts";
import type { Beginning } from "../model/step.ts";
import { addSpend } from "../model/usage.ts";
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

const OUTCOME_RANK: Partial<Record<Outcome, number>> = { changed: 0, "no-changes": 1 };
const UNFINISHED = 2;
const PROOF_RANK = { proves: 0, unknown: 1, none: 1, "passes-without": 2, weakened: 3 };

/** Runs the lanes side by side, pushes each one's work to a branch of its own, and gives the best. */
export function* race({ run }: Scope, beginning: Beginning): Plan<Pick<Candidate, "effort" | "setback">> {
  const candidates = yield* together(run.terms.lanes.map((lane) => compete(new Scope(run, lane), beginning, lane)));
  const [winner] = candidates.toSorted(compareCandidates);
  if (!winner) throw new Error("A race needs lanes.");

  winner.result.picked = true;
  winner.effort.raceResults = candidates.map(({ result }) => result);
  winner.effort.spent = candidates.map(({ effort }) => effort.spent).reduce(addSpend);
  winner.effort.safeCommits = candidates.flatMap(({ effort }) => effort.safeCommits);
  winner.effort.race = candidates.flatMap(({ effort, result: { lane, branch, picked } }) =>
    branch !== null && effort.sealed
      ? [{ lane, branch, picked, commit: effort.sealed.commit, report: effort.report }]
      : [],
  );
  // A race that was stopped has no winner to review, even if one lane had finished.
  const stop = candidates.find(({ setback }) => setback?.outcome === "stopped")?.setback;
  return { effort: winner.effort, setback: winner.setback ?? stop ?? null };
}

/** Finished changes first; then by checks, by test proof, and by the smaller diff. A tie goes to the lane named first. */
function compareCandidates(left: Candidate, right: Candidate): number {
  return (
    (OUTCOME_RANK[left.result.outcome] ?? UNFINISHED) - (OUTCOME_RANK[right.result.outcome] ?? UNFINISHED) ||
    redChecks(left.effort) - redChecks(right.effort) ||
    proofRank(left.effort) - proofRank(right.effort) ||
    left.result.lines - right.result.lines
  );
}

/** A check that fails on the base too is no fault of this lane, but a lane that made it pass has done better. */
function redChecks({ checks }: Effort): number {
  return checks.filter(({ status }) => status === "failed" || status === "timed-out").length;
}

/** Deleting or skipping a test is the smallest diff that turns a check green, and must not win by it. */
function proofRank({ testProof }: Effort): number {
  if (testProof?.verdict === "proves" && testProof.skipped.length === 0) return PROOF_RANK.proves;
  const weakened = testProof && testProof.deleted.length + testProof.skipped.length > 0;
  return PROOF_RANK[weakened ? "weakened" : (testProof?.verdict ?? "none")];
}

function checksOf(effort: Effort): RaceResult["checks"] {
  if (effort.checks.every(({ status }) => status === "skipped")) return "none";
  return redChecks(effort) > 0 ? "failed" : "passed";
}

function* compete(scope: Scope, beginning: Beginning, lane: string): Plan<Candidate> {
  const effort = newEffort(scope, beginning, lane);
  const branch = `${scope.run.terms.branch}-${lane}-${scope.run.id}`;
  effort.localBranch = branch;
  effort.workspace = { ...effort.workspace, key: `${effort.workspace.key}-race-${lane}` };

  const setback = yield* setbackOf(finish(effort));
  if (setback && !setback.details.unpushable) yield* setbackOf(seal(effort));
  const { commit, files = [] } = effort.sealed ?? {};
  const pushed = commit !== undefined && files.length > 0 && (yield* pushAside(effort, branch, commit));

  const { added, removed } = changedLines(files);
  const result: RaceResult = {
    lane,
    outcome: setback?.outcome ?? (files.length > 0 ? "changed" : "no-changes"),
    branch: pushed ? branch : null,
    checks: checksOf(effort),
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
