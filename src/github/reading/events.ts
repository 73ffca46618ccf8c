import { z } from "zod";
import type { IssueEvent } from "../../board/model/snapshot.ts";
import { time } from "../transport/reply.ts";
import type { Self } from "../transport/repository-api.ts";
import { ACTOR, actorNode, toActor } from "./actors.ts";
import { earlierOn, history, nodesOf } from "./history.ts";
import { ORIGINAL, POST, postNode, toPost } from "./posts.ts";

export const LABELS = "labels(first: 100) { nodes { name } }";

export const labelNames = nodesOf(z.object({ name: z.string() }).transform(({ name }) => name));

const HAPPENING = `id createdAt actor ${ACTOR}`;

const happening = z.object({ id: z.string(), createdAt: time, actor: actorNode });

const eventNode = z.discriminatedUnion("__typename", [
  happening.extend({ __typename: z.enum(["LabeledEvent", "UnlabeledEvent"]), label: z.object({ name: z.string() }) }),
  happening.extend({ __typename: z.literal("RenamedTitleEvent"), previousTitle: z.string(), currentTitle: z.string() }),
  happening.extend({ __typename: z.enum(["ClosedEvent", "ReopenedEvent"]) }),
  postNode.extend({ __typename: z.literal("IssueComment") }),
]);

const SHARED_EVENTS = `__typename
  ... on LabeledEvent { ${HAPPENING} label { name } }
  ... on UnlabeledEvent { ${HAPPENING} label { name } }
  ... on ClosedEvent { ${HAPPENING} }
  ... on IssueComment { ${POST} ${ORIGINAL} }`;

export const issueTimeline = history({
  field: "timelineItems",
  filter:
    "itemTypes: [LABELED_EVENT, UNLABELED_EVENT, CLOSED_EVENT, ISSUE_COMMENT, REOPENED_EVENT, RENAMED_TITLE_EVENT]",
  select: `${SHARED_EVENTS}
    ... on ReopenedEvent { ${HAPPENING} }
    ... on RenamedTitleEvent { ${HAPPENING} previousTitle currentTitle }`,
  node: eventNode,
});

export const pullRequestTimeline = history({
  field: "timelineItems",
  filter: "itemTypes: [LABELED_EVENT, UNLABELED_EVENT, CLOSED_EVENT, ISSUE_COMMENT]",
  select: SHARED_EVENTS,
  node: eventNode,
});

export const earlierIssueEvents = earlierOn("Issue", issueTimeline);
export const earlierPullRequestEvents = earlierOn("PullRequest", pullRequestTimeline);

export function toEvent(node: z.infer<typeof eventNode>, self: Self): IssueEvent {
  if (node.__typename === "IssueComment") return { type: "comment", ...toPost(node, self) };
  const common = { key: node.id, actor: toActor(node.actor, self), at: node.createdAt };
  switch (node.__typename) {
    case "LabeledEvent":
      return { type: "labeled", ...common, label: node.label.name };
    case "UnlabeledEvent":
      return { type: "unlabeled", ...common, label: node.label.name };
    case "RenamedTitleEvent":
      return { type: "renamed", ...common, from: node.previousTitle, to: node.currentTitle };
    case "ClosedEvent":
      return { type: "closed", ...common };
    case "ReopenedEvent":
      return { type: "reopened", ...common };
  }
}
