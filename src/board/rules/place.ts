import type { DecisionContext } from "../decision/context.ts";
import { makeIdle } from "../decision/transitions.ts";
import { type Card, openPullRequestNumber } from "../model/card.ts";
import { sameName } from "../model/column.ts";
import { getPullRequest } from "../model/facts.ts";
import { findLaneName, laneNames, routeToLane } from "../model/lanes.ts";
import { because } from "../model/reason.ts";
import { PURPOSES, type RunRequest } from "../model/request.ts";
import { pendingSlot, type Run } from "../model/run.ts";
import { findFollowedBase, listMergeOrder, withMergeOrder } from "../model/stack.ts";
import { blockedBy, idlePlacement, isInReview, type Placement } from "../model/state.ts";
import { isPending } from "../model/step.ts";
import { findSpentCap, getAllowance } from "./budget.ts";
import { findDependencyHold } from "./dependencies.ts";
import { updateReviewReason } from "./review-reason.ts";
import { placeSplitCard } from "./splitting.ts";
import { findStackHold, hasPassingChecks, stackOnBlocker } from "./stacking.ts";

/** Derives the card's column and reason from its state, and all else that is kept only to be read. */
export function placeCard(context: DecisionContext): void {
  const { card, snapshot, repository } = context;
  card.title = snapshot.issue.title;
  card.rank = getRank(repository.config.priorities, snapshot.issue.labels);
  const pullRequest = getPullRequest(context);
  const chosenBase = pullRequest?.state === "open" ? pullRequest.base : null;
  const { column, reason, queue = null } = place(context);
  Object.assign(card, { column, reason, queue });
  card.branch.base =
    findFollowedBase(context)?.branch ??
    chosenBase ??
    card.stack?.branches.at(-1) ??
    repository.config.base ??
    snapshot.defaultBranch;
  card.hasPassingChecks = hasPassingChecks(context);
  card.mergeOrder = listMergeOrder(context);
  if (card.state.kind === "closed") card.blockers = [];
  if (isInReview(card.state)) card.unfinishedRequest = null;
}

type Placed = Placement & { queue?: Card["queue"] };

function place(context: DecisionContext): Placed {
  const { card, run } = context;
  const { state } = card;
  if (run?.endedAt === null && !run.stop?.shownAtOnce) return placeRunning(card, run);
  if (state.kind === "queued") return placeRequested(context, state.request);
  if (state.kind === "splitting" && card.split) return placeSplitCard(context, card.split);
  return placeIdle(context);
}

function placeRunning(card: Card, run: Run): Placed {
  const fullDisk = run.steps.find((step) => step.fullDisk && isPending(step))?.fullDisk;
  if (fullDisk) return { column: "running", reason: because("diskFull", fullDisk) };
  if (run.stop) return { column: "running", reason: because("stopping") };
  const slot = pendingSlot(run);
  if (slot) return queueFor(card, slot.input.lanes);

  // A step that has failed once is retried at once, and not worth an edit.
  const failing = run.steps.find(({ error }) => error?.next === "retry" && error.tries > 1);
  if (failing?.error) {
    return { column: "running", reason: because("retrying", { step: failing.kind, detail: failing.error.detail }) };
  }
  const lanes = run.steps.findLast((step) => step.kind === "slot")?.result?.lanes ?? run.inputs.lanes;
  const { attempt, purpose } = run.inputs.request;
  if (purpose === "plan") return { column: "running", reason: because("planning", { lanes }) };
  if (purpose === "update") return { column: "running", reason: because("updating") };
  const withoutLane = purpose === "check" ? because("checking") : because("publishing");
  return { column: "running", reason: lanes.length > 0 ? because("running", { lanes, attempt }) : withoutLane };
}

function placeRequested(context: DecisionContext, request: RunRequest): Placed {
  const { card, repository, config } = context;
  if (repository.configProblem) return blockedBy(because("badConfig", { problem: repository.configProblem }));

  // A store that was lost takes the approved text from the issue's history, where it may have been erased.
  if (card.approval === null) return blockedBy(because("textErased"));

  const names = chooseLanes(context, request);
  const reviewer = repository.config.reviewLane;
  const unknown = names?.find((name) => findLaneName(config, name) === null);
  if (names === null) return blockedBy(because("noLane", { known: laneNames(config) }));
  if (unknown !== undefined) return blockedBy(because("unknownLane", { lane: unknown, known: laneNames(config) }));
  if (reviewer && findLaneName(config, reviewer) === null) {
    return blockedBy(because("unknownReviewLane", { lane: reviewer, known: laneNames(config) }));
  }

  // A check calls no model, so all that it can spend is time.
  const isOutOfTime = request.purpose === "check" && getAllowance(card, config).time <= 0;
  const cap = names.length > 0 ? findSpentCap(card, config) : isOutOfTime && "time";
  if (cap) return blockedBy(because("cardBudget", { cap }));

  const lanes = names.flatMap((name) => findLaneName(config, name) ?? []);
  const hold = isNewWork(card, request)
    ? (stackOnBlocker(context, findDependencyHold(context), lanes) ?? findOtherPullRequestHold(context))
    : findStackHold(context);
  if (hold && isNewWork(card, request)) request.waited = true;
  if (hold || !needsPlanFirst(context, request)) return hold ?? queueFor(card, lanes);

  Object.assign(request, { purpose: "plan", lanes: request.lanes.slice(0, 1) });
  card.isPlanning = true;
  return placeRequested(context, request);
}

export function isNewWork(card: Card, request: RunRequest): boolean {
  return PURPOSES[request.purpose].isNewWork === true && request.attempt === 1 && openPullRequestNumber(card) === null;
}

/** Work that has begun is not held up by a label that came later. */
function needsPlanFirst({ card, repository, snapshot }: DecisionContext, request: RunRequest): boolean {
  const isUnderWay = card.plan !== null || card.branch.name !== null;
  if (!isNewWork(card, request) || (isUnderWay && !card.pullRequest?.ended)) return false;
  return repository.config.planFirst.some((name) => hasLabel(snapshot.issue.labels, name));
}

/** None where the run calls no model; null where it needs a lane and has none. */
function chooseLanes({ card, config, repository, snapshot }: DecisionContext, request: RunRequest): string[] | null {
  if (PURPOSES[request.purpose].lane === "none") return [];
  if (request.lanes.length > 0) return request.lanes;
  const lane = card.lane ?? routeToLane(config, repository.config, snapshot.issue.labels);
  return lane === null ? null : [lane];
}

function findOtherPullRequestHold(context: DecisionContext): Placement | null {
  const { card, snapshot } = context;
  const theirs = snapshot.issue.linkedPullRequests.filter(
    ({ number, author }) => author.kind === "person" && !card.handled.otherPullRequests.includes(number),
  );
  const [first] = theirs;
  if (!first) return null;
  card.handled.otherPullRequests.push(...theirs.map(({ number }) => number));
  makeIdle(context, blockedBy(because("otherPullRequest", { by: first.author.login, number: first.number })));
  return idlePlacement(card.state);
}

function queueFor({ queue }: Card, lanes: string[]): Placed {
  const reason = queue?.reason ?? null;
  return { column: "ready", reason: reason ?? because("queued"), queue: { lanes, reason } };
}

function placeIdle(context: DecisionContext): Placement {
  const { state } = context.card;
  const { configProblem } = context.repository;
  const { column, reason } = idlePlacement(state);
  if (column === "backlog" && state.kind === "idle" && configProblem) {
    return { column, reason: because("badConfig", { problem: configProblem }) };
  }
  return {
    column,
    reason:
      column === "review" && !context.snapshot.external
        ? withMergeOrder(context, updateReviewReason(context, reason))
        : reason,
  };
}

/** Zero for an issue with no priority label, so that ranks compare across repositories. */
function getRank(priorities: string[], labels: string[]): number {
  const unlabelled = priorities.includes("*") ? priorities.indexOf("*") : priorities.length;
  const index = priorities.findIndex((priority) => hasLabel(labels, priority));
  return index === -1 ? 0 : index - unlabelled;
}

/** `size: large` passes for `size:large`. */
function hasLabel(labels: string[], name: string): boolean {
  return labels.some((label) => sameName(label.replace(/:\s+/, ":"), name) || sameName(label, name));
}
