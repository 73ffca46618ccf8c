import { because } from "../messages/reason.ts";
import type { Conclusion, Run } from "../model/run.ts";
import type { Beginning, Step } from "../model/step.ts";
import { author } from "./author.ts";
import { check, checkAndRepair } from "./checks.ts";
import { conclusionOf } from "./conclusion.ts";
import { type Effort, newEffort } from "./effort.ts";
import { stopped } from "./jobs.ts";
import { pick } from "./pick.ts";
import { proveTests } from "./proof.ts";
import { publish, pushWork } from "./publish.ts";
import { race } from "./race.ts";
import { orSetback, type Plan, Scope, setbackOf } from "./scope.ts";
import { secondOpinion } from "./second-opinion.ts";
import { Setback } from "./setback.ts";
import { planSplit } from "./split.ts";

const ATTEMPTS = 2;

/** The steps that a run needs now, or how it has ended. */
export function nextSteps(run: Run): { steps: Step[] } | { conclusion: Conclusion } {
  const state = wholeRun(new Scope(run)).next();
  return state.done ? { conclusion: state.value } : { steps: state.value };
}

function* wholeRun(scope: Scope): Plan<Conclusion> {
  const { lane, lanes, request } = scope.run.terms;
  const beginning = yield* orSetback(begin(scope));
  if (beginning instanceof Setback) return conclusionOf(newEffort(scope, notBegun(scope.run), lane), beginning);

  let effort = newEffort(scope, beginning, lane, request.purpose === "review" ? lane : lanes[0]);
  let setback: Setback | null;
  if (request.purpose === "race") ({ effort, setback } = yield* race(scope, beginning));
  else setback = yield* setbackOf(doWork(effort));

  setback ??= yield* setbackOf(deliver(effort));
  return setback ? yield* salvage(effort, setback) : conclusionOf(effort, null);
}

function* begin(scope: Scope): Plan<Beginning> {
  const result = yield* scope.perform("begin", {});
  if (result.kind === "ready") return result;
  throw result.kind === "stopped"
    ? stopped()
    : new Setback("failed", because("noBase", { base: scope.run.terms.base }));
}

/** Leaves the card's work as it found it. */
function notBegun({ terms: { card } }: Run): Beginning {
  const work = card.unpublished ?? { parent: "", checkpoint: null, merged: null, conflicted: [] };
  return { baseSha: "", forkSha: "", tip: card.headSha, work, images: [], ciOutputs: [] };
}

function* doWork(effort: Effort): Plan<void> {
  const { request, inherited } = effort.scope.run.terms;
  const mergedCleanly = request.purpose === "resolve-conflict" && effort.work.conflicted.length === 0;
  if (request.purpose === "split") throw new Setback("too-large", because("tooLarge", {}));
  if (request.purpose === "pick") pick(effort);
  if (request.purpose === "publish" || request.purpose === "review") effort.report = inherited;

  if (["publish", "review", "pick"].includes(request.purpose) || mergedCleanly) yield* check(effort);
  else {
    yield* author(effort);
    yield* checkAndRepair(effort);
  }
  yield* proveTests(effort);
}

function* deliver(effort: Effort): Plan<void> {
  const { reviewLane, request } = effort.scope.run.terms;
  const isNew = effort.sealed?.commit !== effort.tip || effort.pullRequest === null;
  const reviewable = request.purpose === "review" || (["work", "revise", "race"].includes(request.purpose) && isNew);
  if (reviewLane !== null && reviewable && effort.sealed?.files.length) yield* secondOpinion(effort, reviewLane);
  yield* publish(effort);
}

/** After a setback: another attempt if one is due, or else the partial work goes to the branch and the card blocks. */
function* salvage(effort: Effort, setback: Setback): Plan<Conclusion> {
  const { request, laneTerms, brief } = effort.scope.run.terms;
  if (setback.details.usesAttempt && ["work", "revise"].includes(request.purpose) && !request.escalated) {
    if (request.attempt < ATTEMPTS) return conclusionOf(effort, setback, "retry");
    if (laneTerms[effort.homeLane]?.escalateTo) return conclusionOf(effort, setback, "escalate");
  }

  const timedOutAgain =
    setback.outcome === "timed-out" && request.attempt > 1 && brief.history.at(-1)?.outcome === "timed-out";
  const splits = (setback.outcome === "too-large" || timedOutAgain) && effort.pullRequest === null;
  const planned = splits ? yield* orSetback(planSplit(effort)) : null;
  const reason = planned === null || planned instanceof Setback ? setback.reason : planned;
  if (!setback.details.unpushable) yield* setbackOf(pushWork(effort));
  return conclusionOf(effort, new Setback(setback.outcome, reason, setback.details));
}
