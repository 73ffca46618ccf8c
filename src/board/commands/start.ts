import { activeRun, type DecisionContext, getCatalogue, trustsIn } from "../decision/context.ts";
import { type Card, isExternal, openPullRequestNumber, type Split } from "../model/card.ts";
import { findColumn, sameName } from "../model/column.ts";
import { flattenPoints } from "../model/inputs.ts";
import { findLaneName, laneInLabel } from "../model/lanes.ts";
import type { Order } from "../model/order.ts";
import { currentPullRequest, listRepairableFailures } from "../model/pull-request.ts";
import type { ReasonCode } from "../model/reason.ts";
import { leavesBranchAlone, PURPOSES, type Purpose } from "../model/request.ts";
import { listSteers, type Run } from "../model/run.ts";
import {
  type CardState,
  idlePlacement,
  idleReason,
  ignoreInternalError,
  isBusy,
  isDone,
  isInReview,
  isOffBoard,
  pendingRequest,
  splitting,
  wasBlockedInReview,
} from "../model/state.ts";
import { listUndeliveredRemarks } from "../orders/feedback.ts";
import { listOthersLabelEvents } from "../orders/from-labels.ts";
import {
  approve,
  assignLane,
  choosePurpose,
  type Rejection,
  rejectLane,
  rejectStart,
  rejectUnreadPlan,
  requestRun,
} from "./request.ts";
import { moveToReview } from "./stop.ts";

const MOST_RACERS = 4;
/** Blocks that leave a lane nothing to mend. */
const INTERRUPTIONS: (ReasonCode | undefined)[] = ["stopped", "stepFailed"];

/** On an issue with no column a lane label also approves it, so that one gesture starts work. */
export function assign(context: DecisionContext, order: Order): Rejection {
  const { card, repository, snapshot } = context;
  assignLane(context, order, order.args[0] ?? "");
  const hasColumn = listOthersLabelEvents(snapshot.issue).some((event) => {
    const column = findColumn(repository.config.labels, event.label);
    const present = event.type === "labeled" && snapshot.issue.labels.some((label) => sameName(label, event.label));
    return present && (column === "backlog" || (column !== null && trustsIn(context)(event.actor)));
  });
  if (!isOffBoard(card.state) || hasColumn || snapshot.issue.state !== "open") return null;
  if (approve(context, order)) requestRun(context, order, "work");
  return null;
}

/** A card that is about to run keeps its lane, so that it never falls through to another. */
export function unassign(context: DecisionContext, order: Order): Rejection {
  const { card } = context;
  if (!isBusy(card.state) && sameName(card.lane ?? "", order.args[0] ?? "")) card.lane = null;
  return null;
}

export function run(context: DecisionContext, order: Order): Rejection {
  const { card } = context;
  const rejection =
    rejectStart(context, order) ?? rejectUnreadPlan(context, order) ?? (card.split && rejectSplitLane(context, order));
  if (rejection || !approve(context, order)) return rejection;

  if (order.via === "command" && order.args[0]) assignLane(context, order, order.args[0]);
  card.lane ??= laneShownAt(context, order.at);
  if (card.split) card.state = splitting(card.state, order.actor.login);
  else requestRun(context, order, choosePurpose(context.card));
  return null;
}

/** Every sub-issue inherits the lane, so an unknown one is refused here rather than blocking each of them. */
function rejectSplitLane(context: DecisionContext, order: Order): Rejection {
  const name = (order.via === "command" && order.args[0]) || context.card.lane;
  return name && findLaneName(context.config, name) === null ? rejectLane(context, name) : null;
}

/** A lane label from an issue form or a triager assigns nothing, until a writer approves the issue that shows it. */
function laneShownAt({ repository, snapshot: { issue } }: DecisionContext, time: number): string | null {
  const shown = listOthersLabelEvents(issue).filter(
    ({ type, at, label }) => type === "labeled" && at <= time && issue.labels.some((each) => sameName(each, label)),
  );
  return shown.flatMap((event) => laneInLabel(repository.config, event.label) ?? []).at(-1) ?? null;
}

export function moveToReady(context: DecisionContext, order: Order): Rejection {
  const { card } = context;
  return awaitsPublishing(card) && card.column === "blocked" ? retry(context, order) : run(context, order);
}

export function retry(context: DecisionContext, order: Order): Rejection {
  const { card } = context;
  const { state } = card;
  const rejection = rejectStart(context, order);
  if (rejection) return rejection;
  const before = ignoreInternalError(state);
  // After an internal error the card goes back to what it was doing, unless it was idle and there is now an instruction.
  if (before !== state && (order.text === "" || before.kind !== "idle")) {
    card.state = before;
    if (before.kind === "queued") requestRun(context, order, before.request.purpose, { lanes: before.request.lanes });
    return null;
  }
  if (card.approval === null) return "neverRan";
  if (isDone(state)) return "done";
  if (idleReason(state)?.code === "planned") return "awaitsApproval";

  const unfinished = card.unfinishedRequest;
  if (state.kind === "queued") {
    if (card.column !== "blocked") return "busy";
    const { purpose, lanes, blockedBy } = state.request;
    requestRun(context, order, purpose, { lanes, blockedBy });
  } else if (unfinished && isRepeatable(card, unfinished.purpose, order)) {
    requestRun(context, order, unfinished.purpose, { lanes: unfinished.lanes, blockedBy: unfinished.blockedBy });
  } else if (card.split && wasApproved(card.split, state)) card.state = splitting(state, order.actor.login);
  else if (wasBlockedInReview(state) && order.text === "") return moveToReview(context);
  else if (isInReview(state) || awaitsMerge(context)) return retryRepair(context, order);
  else {
    // Somebody who stopped the card was told that what they write here goes to the lane.
    const isForLane = order.text !== "" && ["stopped", "blocked", "taken"].includes(idleReason(state)?.code ?? "");
    requestRun(context, order, awaitsPublishing(card) && !isForLane ? "publish" : choosePurpose(card));
  }
  return null;
}

/** A run that was no rework is tried again as what it was, unless there is now an instruction for a card's lane. */
function isRepeatable(card: Card, purpose: Purpose, { text }: Order): boolean {
  const isStillWanted = isExternal(card) || (text === "" && openPullRequestNumber(card) !== null);
  const isInterruptedUpdate = purpose === "update" && INTERRUPTIONS.includes(idleReason(card.state)?.code);
  return isStillWanted && (isInterruptedUpdate || leavesBranchAlone(purpose, isExternal(card)));
}

function retryRepair(context: DecisionContext, order: Order): Rejection {
  if (currentPullRequest(context)?.conflicting) requestRun(context, order, "resolve-conflict");
  else if (listRepairableFailures(context).length > 0) requestRun(context, order, "repair-ci");
  else if (context.card.result?.hasRedChecks && order.text === "") requestRun(context, order, "publish");
  else return "inReview";
  return null;
}

function awaitsMerge(context: DecisionContext): boolean {
  return (
    idleReason(context.card.state)?.code === "mergeHasWorkflows" && currentPullRequest(context)?.conflicting === true
  );
}

export function awaitsPublishing({ work, pullRequest, isPlanning }: Card): boolean {
  return work.awaitsPublishing && !pullRequest?.ended && !isPlanning;
}

/** A plan that still awaits its answer has nothing to stop, and nothing for GitHub to refuse. */
function wasApproved(split: Split, state: CardState): boolean {
  const code = idleReason(state)?.code;
  return split.issues.length > 0 || code === "stopped" || code === "subIssueRefused";
}

/** During a run this queues the next one, which gets all the feedback there is by then. A plan is planned again. */
export function revise(context: DecisionContext, order: Order): Rejection {
  const { card } = context;
  const { state, pullRequest } = card;
  const blocks = [idleReason(ignoreInternalError(state)), card.unfinishedRequest?.blockedBy];
  const automationOff = blocks.some((each) => each?.code === "taken") || state.kind === "closed" || pullRequest?.ended;
  if (order.via === "review" && automationOff) return null;

  const live = activeRun(context);
  const rejection = rejectStart(context, order);
  if (rejection && !live) return rejection;
  if (card.approval === null) return "neverRan";
  if (isDone(state)) return "done";
  if (pullRequest?.ended) return "pullRequestEnded";

  const wanted = pendingRequest(state);
  const plans = card.split?.issues.length === 0 || (wanted ?? live?.inputs.request)?.purpose === "split";
  if ((plans || card.isPlanning) && live && order.text === "") return "busy";
  if (plans) requestRun(context, order, "split");
  else if (card.isPlanning) requestRun(context, order, "plan");
  else if (wanted?.purpose === "race") requestRun(context, order, "race", { lanes: wanted.lanes });
  else if (!live) requestRun(context, order, choosePurpose(card));
  else if (order.text !== "" || hasNewsFor(live, context)) requestRun(context, order, "revise");
  else if (!PURPOSES[live.inputs.request.purpose].getsFeedback && order.via === "command") return "busy";
  return null;
}

/** A review and the `/lane revise` that follows it ask for the same thing, and get one run between them. */
function hasNewsFor(run: Run, context: DecisionContext): boolean {
  const { prompt } = run.inputs;
  const given = [...prompt.comments, ...flattenPoints(prompt.feedback), ...listSteers(run)].map((remark) => remark.key);
  return listUndeliveredRemarks(context, context.config).some((remark) => !given.includes(remark.key));
}

/** A question costs no attempt, so the run that resumes has the number of the one that asked. */
export function answer(context: DecisionContext, order: Order): Rejection {
  const { card } = context;
  if (idleReason(card.state)?.code !== "question" || rejectStart(context, order)) return null;
  requestRun(context, order, choosePurpose(context.card), { attempt: card.lastRun?.attempt ?? 1 });
  return null;
}

export function split(context: DecisionContext, order: Order): Rejection {
  const rejection =
    rejectStart(context, order) ?? (openPullRequestNumber(context.card) === null ? null : "hasPullRequest");
  if (!rejection && (context.card.approval !== null || approve(context, order))) requestRun(context, order, "split");
  return rejection;
}

export function review(context: DecisionContext, order: Order): Rejection {
  const name = order.args[0] ?? context.repository.config.reviewLane;
  const rejection = rejectUnlessHandedOff(context, order);
  if (rejection) return rejection;
  if (context.card.pullRequest === null) return "noPullRequest";
  if (name === undefined) return "noReviewLane";
  if (findLaneName(context.config, name) === null) return rejectLane(context, name);
  requestRun(context, order, "review", { lanes: [name] });
  return null;
}

/** It says nothing of whatever blocks the card, so the card goes back to that. */
export function check(context: DecisionContext, order: Order): Rejection {
  const { card } = context;
  const rejection = rejectUnlessHandedOff(context, order);
  if (rejection) return rejection;
  if (card.pullRequest === null) return "nothingToCheck";
  const { column, reason } = idlePlacement(card.state);
  const block = column === "blocked" && !isExternal(card) ? reason : undefined;
  // A check that was cut short has left a block of its own, unless a person has since put the card on hold.
  const repeats = card.unfinishedRequest?.purpose === "check" && !["taken", "blocked"].includes(reason.code);
  const blockedBy = repeats ? card.unfinishedRequest?.blockedBy : block;
  requestRun(context, order, "check", { afresh: true, blockedBy });
  return null;
}

export function race(context: DecisionContext, order: Order): Rejection {
  const rejection =
    rejectStart(context, order) ??
    rejectUnreadPlan(context, order) ??
    (openPullRequestNumber(context.card) === null ? null : "hasPullRequest");
  if (rejection) return rejection;
  const unknown = order.args.find((name) => findLaneName(context.config, name) === null);
  if (unknown !== undefined) return rejectLane(context, unknown);

  const lanes = [...new Set(order.args.flatMap((name) => findLaneName(context.config, name) ?? []))];
  const inWorktrees = lanes.every((lane) => context.config.lanes[lane]?.workspace === "worktree");
  if (lanes.length < 2 || lanes.length > MOST_RACERS || !inWorktrees) return "raceLanes";
  if (approve(context, order)) requestRun(context, order, "race", { lanes });
  return null;
}

export function pick(context: DecisionContext, order: Order): Rejection {
  const rejection = rejectUnlessHandedOff(context, order);
  if (rejection) return rejection;
  const others = context.card.work.race.filter((entry) => !entry.picked).map((entry) => entry.lane);
  const lane = findLaneName(context.config, order.args[0] ?? "");
  if (lane === null || !others.includes(lane)) return getCatalogue(context).replies.notInRace(others);
  // A pick replaces the workspace's files, and Laneway would no longer know of any that are only there.
  const checkpoint = context.card.work.unpublished?.checkpoint;
  if (checkpoint && !context.card.retention.safeCommits.includes(checkpoint)) return "unpublished";
  requestRun(context, order, "pick", { lanes: [lane] });
  return null;
}

/** Why nothing more can be done with what the card has handed off. */
function rejectUnlessHandedOff(context: DecisionContext, order: Order): Rejection {
  const { card } = context;
  const rejection = rejectStart(context, order) ?? (isBusy(card.state) ? "busy" : null);
  if (rejection) return rejection;
  if (isDone(card.state)) return "done";
  return card.pullRequest?.ended ? "pullRequestEnded" : null;
}
