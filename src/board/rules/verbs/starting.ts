import type { Reason } from "../../messages/reason.ts";
import type { Split } from "../../model/card.ts";
import { columnNamed, sameName } from "../../model/column.ts";
import { openPullRequestNumber } from "../../model/facts.ts";
import { laneInLabel, laneNamed, laneNames } from "../../model/lanes.ts";
import type { Run } from "../../model/run.ts";
import { othersLabelEvents } from "../../orders/from-labels.ts";
import type { Order } from "../../orders/order.ts";
import { unheardRemarks } from "../../orders/remarks.ts";
import { activeRun, type Draft, isIdle, trustsIn, words } from "../draft.ts";
import { repairableFailures } from "../repairs.ts";
import { approve, assignLane, ordinaryPurpose, request, startObjection, wasBlockedInReview } from "./requests.ts";
import { misplace } from "./stopping.ts";
import type { Verdict } from "./verb.ts";

const MOST_RACERS = 4;

/** On an issue with no column a lane label also approves it, so that one gesture starts work. */
export function assign(draft: Draft, order: Order): Verdict {
  const { card, repository, snapshot } = draft;
  assignLane(draft, order, order.args[0] ?? "");
  const hasColumn = othersLabelEvents(snapshot.issue).some((event) => {
    const column = columnNamed(repository.config.labels, event.label);
    const present = event.type === "labeled" && snapshot.issue.labels.some((label) => sameName(label, event.label));
    return present && (column === "backlog" || (column !== null && trustsIn(draft)(event.actor)));
  });
  if (card.rest.column !== null || hasColumn || snapshot.issue.state !== "open") return null;
  if (approve(draft, order)) request(draft, order, "work");
  return null;
}

/** A card that is about to run keeps its lane, so that it never falls through to another. */
export function unassign(draft: Draft, order: Order): Verdict {
  const { card } = draft;
  if (isIdle(draft) && sameName(card.lane ?? "", order.args[0] ?? "")) card.lane = null;
  return null;
}

export function run(draft: Draft, order: Order): Verdict {
  const { card } = draft;
  const objection = startObjection(draft, order) ?? (card.split && planObjection(draft, order));
  if (objection || !approve(draft, order)) return objection;

  if (order.via === "command" && order.args[0]) assignLane(draft, order, order.args[0]);
  card.lane ??= laneShownAt(draft, order.at);
  if (card.split) card.split.approvedBy = order.actor.login;
  else request(draft, order, ordinaryPurpose(draft));
  return null;
}

/** Every sub-issue inherits the lane, so an unknown one is refused here rather than blocking each of them. */
function planObjection(draft: Draft, order: Order): Verdict {
  const name = (order.via === "command" && order.args[0]) || draft.card.lane;
  return name && laneNamed(draft.config, name) === null ? unknownLane(draft, name) : null;
}

/** A lane label from an issue form or a triager assigns nothing, until a writer approves the issue that shows it. */
function laneShownAt({ repository, snapshot: { issue } }: Draft, time: number): string | null {
  const shown = othersLabelEvents(issue).filter(
    ({ type, at, label }) => type === "labeled" && at <= time && issue.labels.some((each) => sameName(each, label)),
  );
  return shown.flatMap((event) => laneInLabel(repository.config, event.label) ?? []).at(-1) ?? null;
}

export function ready(draft: Draft, order: Order): Verdict {
  const publishOnly = draft.card.unpublishedRunId !== null && !draft.card.pullRequestEnded;
  return publishOnly && draft.card.column === "blocked" ? retry(draft, order) : run(draft, order);
}

export function retry(draft: Draft, order: Order): Verdict {
  const { card } = draft;
  const objection = startObjection(draft, order);
  if (objection) return objection;
  if (card.approval === null) return "neverRan";

  if (card.request) {
    if (card.column !== "blocked") return "busy";
    request(draft, order, card.request.purpose, { lanes: card.request.lanes });
  } else if (card.split && wasApproved(card.split, card.rest.reason)) card.split.approvedBy = order.actor.login;
  else if (wasBlockedInReview(card) && order.text === "") return misplace(draft);
  else if (card.reason.code === "conflicting") request(draft, order, "resolve-conflict");
  else if (card.reason.code === "ciRed" && repairableFailures(draft).length > 0) request(draft, order, "repair-ci");
  else if (card.rest.column === "review") return "inReview";
  else if (card.rest.column === "done") return "done";
  else request(draft, order, card.unpublishedRunId && !card.pullRequestEnded ? "publish" : ordinaryPurpose(draft));
  return null;
}

/** A plan that still awaits its answer has nothing to stop, and nothing for GitHub to refuse. */
function wasApproved(split: Split, { code }: Reason): boolean {
  return split.issues.length > 0 || code === "stopped" || code === "subIssueRefused";
}

/** During a run this queues the next one, which gets all the feedback there is by then. A plan is planned again. */
export function revise(draft: Draft, order: Order): Verdict {
  const { card } = draft;
  const automationOff = card.rest.reason.code === "taken" && isIdle(draft);
  if (order.via === "review" && (automationOff || card.pullRequestEnded || card.closedAt !== null)) return null;

  const objection = startObjection(draft, order);
  if (objection && !activeRun(draft)) return objection;
  if (card.approval === null) return "neverRan";
  if (card.rest.column === "done") return "done";
  if (card.pullRequestEnded) return "pullRequestEnded";

  const live = activeRun(draft);
  const plans = card.split?.issues.length === 0 || (card.request ?? live?.terms.request)?.purpose === "split";
  if (plans && live && order.text === "") return "busy";
  if (plans) request(draft, order, "split");
  else if (card.request?.purpose === "race") request(draft, order, "race", { lanes: card.request.lanes });
  else if (!live) request(draft, order, ordinaryPurpose(draft));
  else if (order.text !== "" || hasNewsFor(live, draft)) request(draft, order, "revise");
  else if (live.terms.request.purpose !== "revise" && order.via === "command") return "busy";
  return null;
}

/** A review and the `/lane revise` that follows it ask for the same thing, and get one run between them. */
function hasNewsFor({ terms: { brief } }: Run, draft: Draft): boolean {
  const given = [...brief.comments, ...brief.feedback].map((remark) => remark.key);
  return unheardRemarks(draft, draft.config).some((remark) => !given.includes(remark.key));
}

/** A question costs no attempt, so the run that resumes has the number of the one that asked. */
export function answer(draft: Draft, order: Order): Verdict {
  const { card } = draft;
  if (card.rest.reason.code !== "question" || !isIdle(draft) || startObjection(draft, order)) return null;
  request(draft, order, ordinaryPurpose(draft), { attempt: card.lastRun?.attempt ?? 1 });
  return null;
}

export function split(draft: Draft, order: Order): Verdict {
  const objection =
    startObjection(draft, order) ?? (openPullRequestNumber(draft.card) === null ? null : "hasPullRequest");
  if (!objection && (draft.card.approval !== null || approve(draft, order))) request(draft, order, "split");
  return objection;
}

export function review(draft: Draft, order: Order): Verdict {
  const name = order.args[0] ?? draft.repository.config.reviewLane;
  const objection = handoffObjection(draft, order);
  if (objection) return objection;
  if (draft.card.pullRequest === null) return "noPullRequest";
  if (name === undefined) return "noReviewLane";
  if (laneNamed(draft.config, name) === null) return unknownLane(draft, name);
  request(draft, order, "review", { lanes: [name] });
  return null;
}

export function race(draft: Draft, order: Order): Verdict {
  const objection =
    startObjection(draft, order) ?? (openPullRequestNumber(draft.card) === null ? null : "hasPullRequest");
  if (objection) return objection;
  const unknown = order.args.find((name) => laneNamed(draft.config, name) === null);
  if (unknown !== undefined) return unknownLane(draft, unknown);

  const lanes = [...new Set(order.args.flatMap((name) => laneNamed(draft.config, name) ?? []))];
  const inWorktrees = lanes.every((lane) => draft.config.lanes[lane]?.workspace === "worktree");
  if (lanes.length < 2 || lanes.length > MOST_RACERS || !inWorktrees) return "raceLanes";
  if (approve(draft, order)) request(draft, order, "race", { lanes });
  return null;
}

export function pick(draft: Draft, order: Order): Verdict {
  const objection = handoffObjection(draft, order);
  if (objection) return objection;
  const others = draft.card.race.filter((entry) => !entry.picked).map((entry) => entry.lane);
  const lane = laneNamed(draft.config, order.args[0] ?? "");
  if (lane === null || !others.includes(lane)) return words(draft).replies.notInRace(others);
  // A pick replaces the workspace's files, and Laneway would no longer know of any that are only there.
  const checkpoint = draft.card.unpublished?.checkpoint;
  if (checkpoint && !draft.card.safeCommits.includes(checkpoint)) return "unpublished";
  request(draft, order, "pick", { lanes: [lane] });
  return null;
}

/** Why nothing more can be done with what the card has handed off. */
function handoffObjection(draft: Draft, order: Order): Verdict {
  const { card } = draft;
  const objection = startObjection(draft, order) ?? (card.request ? "busy" : null);
  if (objection) return objection;
  if (card.rest.column === "done") return "done";
  return card.pullRequestEnded ? "pullRequestEnded" : null;
}

function unknownLane(draft: Draft, name: string): Verdict {
  return words(draft).replies.unknownLane(name, laneNames(draft.config));
}
