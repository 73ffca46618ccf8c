import type { OperatorConfig } from "../../config/operator.ts";
import { type Facts, pullRequestOf } from "../model/facts.ts";
import type { IssueEvent } from "../model/snapshot.ts";
import { orderFromLabel } from "./from-labels.ts";
import { orderFromPost } from "./from-posts.ts";
import { orderFromDrag } from "./from-project.ts";
import { isConsumed, type Order } from "./order.ts";

/** Orders from every route that have not been dealt with, in the order to obey them. */
export function pendingOrders(facts: Facts, config: OperatorConfig): Order[] {
  const pullRequest = pullRequestOf(facts);
  const posts = pullRequest
    ? [...pullRequest.comments, ...pullRequest.reviews, ...pullRequest.threads.flatMap((thread) => thread.comments)]
    : [];

  return [
    ...facts.snapshot.issue.timeline.map((event) => orderFromEvent(event, facts, config)),
    ...posts.map((post) => orderFromPost(post, pullRequest?.number ?? facts.card.issue, facts, config)),
    orderFromDrag(facts),
  ]
    .filter((order): order is Order => order !== null && !isConsumed(facts.card.watermark, order))
    .sort((left, right) => left.at - right.at || tieBreak(left) - tieBreak(right));
}

function orderFromEvent(event: IssueEvent, facts: Facts, config: OperatorConfig): Order | null {
  const { issue } = facts.snapshot;
  switch (event.type) {
    case "comment":
      return orderFromPost(event, issue.number, facts, config);
    case "labeled":
    case "unlabeled":
      return orderFromLabel(event, issue, facts.repository.config);
    case "closed":
    case "reopened": {
      const { key, actor, at } = event;
      const verb = event.type === "closed" ? "close" : "reopen";
      return { key, actor, at, verb, args: [], text: "", via: "state", number: issue.number, subject: null };
    }
    case "renamed":
      return null;
  }
}

/** The later order wins. Where a drag and another share a second, the one that starts no work counts as later. */
function tieBreak(order: Order): number {
  if (order.via !== "drag") return 0;
  return order.verb === "ready" ? -1 : 1;
}
