import { z } from "zod";
import { readMarker, STATUS_MARKER } from "../../board/messages/markers.ts";
import type { IssueEvent, Post } from "../../board/model/snapshot.ts";
import type { GraphqlOperation } from "../transport/client.ts";
import type { AppBot, RepositoryApi } from "../transport/repository-api.ts";
import { time } from "../transport/request.ts";
import { ACTOR, actorNode, toActor } from "./accounts.ts";
import { buildEarlierQuery, definePagedField, type GraphqlPage, MAX_ENTRIES, nodesOf, readAllPages } from "./pages.ts";

/** Ids have outgrown GraphQL's `Int`, so the full ones come as strings. */
export const fullId = z.union([z.int(), z.string().regex(/^\d+$/).transform(Number)]);

export const POST = `id fullDatabaseId url body createdAt lastEditedAt isMinimized author ${ACTOR} editor ${ACTOR}`;

/** Revisions come newest first, and despite its name `diff` is a revision's whole text. */
export const ORIGINAL = "original: userContentEdits(last: 1) { nodes { diff deletedAt } }";

export const revisionNode = z.object({ diff: z.string().nullable(), deletedAt: time.nullable() });

export const originalNodes = nodesOf(revisionNode).nullish();

export const postNode = z.object({
  id: z.string(),
  fullDatabaseId: fullId,
  url: z.string(),
  body: z.string(),
  createdAt: time,
  lastEditedAt: time.nullable(),
  isMinimized: z.boolean(),
  author: actorNode,
  editor: actorNode,
  original: originalNodes,
});

export type PostNode = z.infer<typeof postNode>;

export function toRevisionText(revision: z.infer<typeof revisionNode> | undefined): string | null {
  if (!revision || revision.deletedAt !== null) return null;
  return revision.diff ?? "";
}

export function toPost(node: PostNode, self: AppBot): Post {
  const edited = node.lastEditedAt !== null;
  return {
    key: node.id,
    id: node.fullDatabaseId,
    url: node.url,
    author: toActor(node.author, self),
    editor: edited ? toActor(node.editor, self) : null,
    at: node.createdAt,
    body: node.body,
    originalBody: edited ? toRevisionText(node.original?.[0]) : node.body,
    minimized: node.isMinimized,
  };
}

export const LABELS = "labels(first: 100) { nodes { name } }";

export const labelNames = nodesOf(z.object({ name: z.string() }).transform(({ name }) => name));

const EVENT_FIELDS = `id createdAt actor ${ACTOR}`;

const eventFields = z.object({ id: z.string(), createdAt: time, actor: actorNode });

const eventNode = z.discriminatedUnion("__typename", [
  eventFields.extend({ __typename: z.enum(["LabeledEvent", "UnlabeledEvent"]), label: z.object({ name: z.string() }) }),
  eventFields.extend({
    __typename: z.literal("RenamedTitleEvent"),
    previousTitle: z.string(),
    currentTitle: z.string(),
  }),
  eventFields.extend({ __typename: z.enum(["ClosedEvent", "ReopenedEvent"]) }),
  postNode.extend({ __typename: z.literal("IssueComment") }),
]);

type EventNode = z.infer<typeof eventNode>;

const SHARED_EVENTS = `__typename
  ... on LabeledEvent { ${EVENT_FIELDS} label { name } }
  ... on UnlabeledEvent { ${EVENT_FIELDS} label { name } }
  ... on ClosedEvent { ${EVENT_FIELDS} }
  ... on IssueComment { ${POST} ${ORIGINAL} }`;

const RENAME = `... on RenamedTitleEvent { ${EVENT_FIELDS} previousTitle currentTitle }`;

export const RENAMES = `renames: timelineItems(last: 100 itemTypes: [RENAMED_TITLE_EVENT]) { nodes { __typename ${RENAME} } }`;

export const renameNodes = nodesOf(eventNode);

export const issueTimeline = definePagedField({
  size: 50,
  field: "timelineItems",
  filter:
    "itemTypes: [LABELED_EVENT, UNLABELED_EVENT, CLOSED_EVENT, ISSUE_COMMENT, REOPENED_EVENT, RENAMED_TITLE_EVENT]",
  select: `${SHARED_EVENTS}
    ... on ReopenedEvent { ${EVENT_FIELDS} }
    ${RENAME}`,
  node: eventNode,
});

export const pullRequestTimeline = definePagedField({
  size: 30,
  field: "timelineItems",
  filter: "itemTypes: [LABELED_EVENT, UNLABELED_EVENT, CLOSED_EVENT, ISSUE_COMMENT]",
  select: SHARED_EVENTS,
  node: eventNode,
});

export const earlierIssueEvents = buildEarlierQuery("Issue", issueTimeline);
export const earlierPullRequestEvents = buildEarlierQuery("PullRequest", pullRequestTimeline);

/**
 * A timeline, read back at least as far as the status comment, which alone says what has been done if the store is
 * lost. Before the latest thousand entries, other people's comments are left out.
 */
export async function readTimeline(
  { client, self }: RepositoryApi,
  earlier: GraphqlOperation<GraphqlPage<EventNode>>,
  { id, timelineItems }: { id: string; timelineItems: GraphqlPage<EventNode> },
): Promise<IssueEvent[]> {
  const isStatus = (node: EventNode): boolean =>
    node.__typename === "IssueComment" && readMarker(toPost(node, self)) === STATUS_MARKER;
  const nodes = await readAllPages(client, earlier, { id }, timelineItems, isStatus);
  return nodes
    .map((node) => toEvent(node, self))
    .filter(
      (event, index) => index >= nodes.length - MAX_ENTRIES || event.type !== "comment" || event.author.kind === "self",
    );
}

export function toEvent(node: EventNode, self: AppBot): IssueEvent {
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
