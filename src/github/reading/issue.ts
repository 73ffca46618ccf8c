import { z } from "zod";
import type { IssueState, IssueView, Revision } from "../../board/model/snapshot.ts";
import type { AppBot, RepositoryApi } from "../transport/repository-api.ts";
import { time } from "../transport/request.ts";
import { ACTOR, actorNode, toActor } from "./accounts.ts";
import { visibleNodesOf } from "./pages.ts";
import {
  earlierIssueEvents,
  fullId,
  issueTimeline,
  LABELS,
  labelNames,
  readTimeline,
  revisionNode,
  toRevisionText,
} from "./timeline.ts";

export const LINKED_PULL_REQUESTS = `closedByPullRequestsReferences(first: 10) { nodes { number url state author ${ACTOR} } }`;

export const PARENT = "parent { number repository { nameWithOwner } }";

export const REVISIONS = `userContentEdits(first: 100) { pageInfo { hasNextPage } nodes { editedAt diff deletedAt editor ${ACTOR} } }`;

export const ISSUE = `
  id fullDatabaseId number url title body createdAt updatedAt state stateReason
  author ${ACTOR}
  ${LABELS}
  ${issueTimeline.selection}
  ${REVISIONS}
  ${PARENT}
  ${LINKED_PULL_REQUESTS}`;

export const issueNode = z.object({
  __typename: z.literal("Issue"),
  id: z.string(),
  fullDatabaseId: fullId,
  number: z.int(),
  url: z.string(),
  title: z.string(),
  body: z.string(),
  createdAt: time,
  updatedAt: time,
  state: z.enum(["OPEN", "CLOSED"]),
  stateReason: z.string().nullable(),
  author: actorNode,
  labels: labelNames,
  parent: z.object({ number: z.int(), repository: z.object({ nameWithOwner: z.string() }) }).nullish(),
  timelineItems: issueTimeline.page,
  userContentEdits: z.object({
    pageInfo: z.object({ hasNextPage: z.boolean() }),
    nodes: z.array(revisionNode.extend({ editedAt: time, editor: actorNode })),
  }),
  closedByPullRequestsReferences: visibleNodesOf(
    z.object({ number: z.int(), url: z.string(), state: z.string(), author: actorNode }),
  ),
});

type IssueNode = z.infer<typeof issueNode>;

/** Takes REST's spelling or GraphQL's. Issues closed before there were reasons count as completed. */
export function toIssueState(state: string, reason: string | null): IssueState {
  if (state.toLowerCase() === "open") return "open";
  return ["not_planned", "duplicate"].includes(reason?.toLowerCase() ?? "") ? "not-planned" : "completed";
}

export function toRevisions(
  { userContentEdits, author, createdAt }: Pick<IssueNode, "userContentEdits" | "author" | "createdAt">,
  self: AppBot,
): Revision[] {
  const latest = userContentEdits.nodes.toReversed().map((node) => ({
    editor: toActor(node.editor, self),
    at: node.editedAt,
    body: toRevisionText(node),
  }));
  if (!userContentEdits.pageInfo.hasNextPage) return latest;
  // Whatever came before the latest hundred is as unknown as an erased revision.
  return [{ editor: toActor(author, self), at: createdAt, body: null }, ...latest];
}

export async function toIssue(api: RepositoryApi, node: IssueNode): Promise<IssueView> {
  const { self } = api;
  return {
    nodeId: node.id,
    id: node.fullDatabaseId,
    number: node.number,
    url: node.url,
    title: node.title,
    body: node.body,
    author: toActor(node.author, self),
    createdAt: node.createdAt,
    updatedAt: node.updatedAt,
    state: toIssueState(node.state, node.stateReason),
    labels: node.labels,
    timeline: await readTimeline(api, earlierIssueEvents, node),
    revisions: toRevisions(node, self),
    ...(node.parent && { parent: { repository: node.parent.repository.nameWithOwner, number: node.parent.number } }),
    linkedPullRequests: node.closedByPullRequestsReferences
      .filter(({ state }) => state === "OPEN")
      .map(({ number, url, author }) => ({ number, url, author: toActor(author, self) })),
  };
}
