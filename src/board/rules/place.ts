import { because, type Reason } from "../messages/reason.ts";
import type { Card, Placement, Request } from "../model/card.ts";
import { sameName } from "../model/column.ts";
import { openPullRequestNumber } from "../model/facts.ts";
import { laneNamed, laneNames, routedLane } from "../model/lanes.ts";
import { pendingSteps, pendingTurn, type Run } from "../model/run.ts";
import { spentCap } from "./budget.ts";
import { dependencyHold } from "./dependencies.ts";
import { bringToRest, type Draft } from "./draft.ts";
import { pullRequestTrouble } from "./repairs.ts";
import { placeSplitCard } from "./splitting.ts";

/** A step that fails once is retried at once, and not worth an edit. */
const TRIES_BEFORE_TELLING = 2;

/** Gives the card its column and reason, from what the earlier rules left it doing. */
export function placeCard(draft: Draft): void {
  const { card, snapshot } = draft;
  card.queuedFor = null;
  card.title = snapshot.issue.title;
  card.rank = rankOf(draft.repository.config.priorities, snapshot.issue.labels);
  Object.assign(card, placement(draft));
  if (card.queuedFor === null) card.queueReason = null;
  if (card.closedAt !== null) card.blockers = [];
}

function placement(draft: Draft): Placement {
  const { card, run } = draft;
  if (run && run.endedAt === null && !run.halt?.shownAtOnce) return placeRunning(draft, run);
  if (card.request) return placeRequested(draft, card.request);
  if (card.split?.approvedBy) return placeSplitCard(draft, card.split);
  return { column: card.rest.column, reason: restingReason(draft) };
}

function placeRunning(draft: Draft, run: Run): Placement {
  if (run.halt) return { column: "running", reason: because("stopping") };
  const turn = pendingTurn(run);
  if (turn) return queueFor(draft.card, turn.input.lanes);

  const troubled = pendingSteps(run).find((step) => step.trouble && (step.tries ?? 0) >= TRIES_BEFORE_TELLING);
  if (troubled?.trouble) {
    return { column: "running", reason: because("retrying", { step: troubled.kind, detail: troubled.trouble.detail }) };
  }
  const lanes = run.steps.findLast((step) => step.kind === "turn")?.result?.lanes ?? run.terms.lanes;
  const { attempt } = run.terms.request;
  return {
    column: "running",
    reason: lanes.length > 0 ? because("running", { lanes, attempt }) : because("publishing"),
  };
}

function placeRequested(draft: Draft, request: Request): Placement {
  const { card, repository, config } = draft;
  if (repository.configProblem) return blocked(because("badConfig", { problem: repository.configProblem }));

  const names = lanesWanted(draft, request);
  const reviewer = repository.config.reviewLane;
  const unknown = names?.find((name) => laneNamed(config, name) === null);
  if (names === null) return blocked(because("noLane", { known: laneNames(config) }));
  if (unknown !== undefined) return blocked(because("unknownLane", { lane: unknown, known: laneNames(config) }));
  if (reviewer && laneNamed(config, reviewer) === null) {
    return blocked(because("unknownReviewLane", { lane: reviewer, known: laneNames(config) }));
  }

  const cap = names.length > 0 && spentCap(card, config);
  if (cap) return blocked(because("cardBudget", { cap }));

  const hold = isNewWork(card, request) ? (dependencyHold(draft) ?? otherPullRequestHold(draft)) : null;
  if (hold) request.waited = true;
  const lanes = names.flatMap((name) => laneNamed(config, name) ?? []);
  return hold ?? queueFor(card, lanes);
}

export function isNewWork(card: Card, request: Request): boolean {
  return ["work", "race"].includes(request.purpose) && request.attempt === 1 && openPullRequestNumber(card) === null;
}

/** None where the run calls no model; null where it needs a lane and has none. */
function lanesWanted({ card, config, repository, snapshot }: Draft, request: Request): string[] | null {
  if (request.purpose === "publish" || request.purpose === "pick") return [];
  if (request.lanes.length > 0) return request.lanes;
  const lane = card.lane ?? routedLane(config, repository.config, snapshot.issue.labels);
  return lane === null ? null : [lane];
}

function otherPullRequestHold(draft: Draft): Placement | null {
  const { card, snapshot } = draft;
  const theirs = snapshot.issue.linkedPullRequests.filter(
    ({ number, author }) => author.kind === "person" && !card.pointedOut.includes(number),
  );
  const [first] = theirs;
  if (!first) return null;
  card.pointedOut.push(...theirs.map(({ number }) => number));
  bringToRest(draft, "blocked", because("otherPullRequest", { by: first.author.login, number: first.number }), null);
  return card.rest;
}

function queueFor(card: Card, lanes: string[]): Placement {
  card.queuedFor = lanes;
  return { column: "ready", reason: card.queueReason ?? because("queued") };
}

function blocked(reason: Reason): Placement {
  return { column: "blocked", reason };
}

function restingReason(draft: Draft): Reason {
  const { card, repository } = draft;
  const { column, reason } = card.rest;
  if (column === "backlog" && card.closedAt === null && repository.configProblem) {
    return because("badConfig", { problem: repository.configProblem });
  }
  return (column === "review" && pullRequestTrouble(draft)) || reason;
}

/** Zero for an issue with no priority label, so that ranks compare across repositories. */
function rankOf(priorities: string[], labels: string[]): number {
  const unlabelled = priorities.includes("*") ? priorities.indexOf("*") : priorities.length;
  const index = priorities.findIndex((priority) =>
    labels.some((label) => sameName(label.replace(/:\s+/, ":"), priority) || sameName(label, priority)),
  );
  return index === -1 ? 0 : index - unlabelled;
}
