import { because } from "../../messages/reason.ts";
import { type Card, newRequest, type Purpose, type Request } from "../../model/card.ts";
import { sameName } from "../../model/column.ts";
import { openPullRequestNumber } from "../../model/facts.ts";
import { laneInLabel, laneNamed } from "../../model/lanes.ts";
import { approvalAt, withWritersEdits } from "../../orders/approval.ts";
import type { Order } from "../../orders/order.ts";
import { activeRun, bringToRest, type Draft, once, trustsIn } from "../draft.ts";
import type { Verdict } from "./verb.ts";

/** Why nothing can start on this card now. */
export function startObjection(draft: Draft, order: Order): Verdict {
  if (draft.snapshot.issue.state !== "open") return "closed";
  if (order.at < (draft.card.closedAt ?? 0) - 1000) return "done";
  return activeRun(draft) || draft.card.split?.approvedBy ? "busy" : null;
}

/** Approves the issue's text as it was at the order's time. False, and blocked, if that text has been erased. */
export function approve(draft: Draft, order: Order): boolean {
  const approval = approvalAt(draft.snapshot.issue, order.actor.login, order.at, trustsIn(draft));
  if (approval) draft.card.approval = approval;
  else bringToRest(draft, "blocked", because("textErased"), null);
  return approval !== null;
}

export function ordinaryPurpose({ card }: Draft): Purpose {
  return openPullRequestNumber(card) === null ? "work" : "revise";
}

/** Its work is finished, so lifting the block needs no run. */
export function wasBlockedInReview({ rest: { reason } }: Card): boolean {
  return reason.code === "blocked" && reason.params.inReview === true;
}

/** Asks for a run. One that is already wanted keeps its place in the queue, and its instruction. */
export function request(draft: Draft, order: Order, purpose: Purpose, details: Partial<Request> = {}): void {
  const { card } = draft;
  const instruction = [card.request?.instruction, order.text].filter(Boolean).join("\n\n");
  const waited = card.request?.waited ?? false;
  card.request = newRequest(purpose, card.request?.at ?? order.at, { instruction, waited, ...details });
  card.approval &&= withWritersEdits(card.approval, draft.snapshot.issue, order.at, trustsIn(draft));
  card.split = null;
  card.closedAt = null;
  card.archivedAt = null;
  card.ignoredFiles = null;
  if (card.rest.column === null || card.rest.column === "done")
    card.rest = { column: "backlog", reason: because("backlog") };
  if (card.reason.code === "cardBudget" && order.actor.kind === "person" && order.via !== "review") {
    card.forgiven = card.spend;
  }
}

/** Gives the card to a lane, and leaves that lane's label as the only one. */
export function assignLane(draft: Draft, order: Order, name: string): void {
  const { card, repository, snapshot } = draft;
  card.lane = name;
  if (card.request?.escalated) card.request = { ...card.request, lanes: [], escalated: false };
  const lane = laneNamed(draft.config, name);
  if (lane === null) return;

  const labels = snapshot.issue.labels.filter((label) => laneInLabel(repository.config, label) !== null);
  const isThisLane = (label: string): boolean =>
    laneNamed(draft.config, laneInLabel(repository.config, label) ?? "") === lane;
  const addedLater = (label: string): boolean =>
    order.via === "label" &&
    snapshot.issue.timeline
      .slice(snapshot.issue.timeline.findIndex((event) => event.key === order.key))
      .some((event) => event.type === "labeled" && sameName(event.label, label));

  for (const label of labels.filter((each) => !isThisLane(each) && !addedLater(each))) {
    once(draft, `unassign:${order.key}:${label}`, "state", { type: "remove-label", number: card.issue, label });
  }
  if (order.via === "command" && !labels.some(isThisLane)) {
    const label = `${repository.config.labels.lanePrefix}${lane}`;
    once(draft, `assign:${order.key}`, "state", { type: "add-label", number: card.issue, label });
  }
}
