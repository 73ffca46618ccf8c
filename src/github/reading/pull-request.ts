import { z } from "zod";
import type { Actor, IssueEvent, PullRequestView } from "../../board/model/snapshot.ts";
import type { AppBot, RepositoryApi } from "../transport/repository-api.ts";
import { time } from "../transport/request.ts";
import { ACTOR, actorNode, toActor } from "./accounts.ts";
import { COMMIT, commitNode, readCi } from "./ci.ts";
import { earlierReviews, earlierThreads, reviews, threads, toReviews, toThreads } from "./feedback.ts";
import { readAllPages, visibleNodesOf } from "./pages.ts";
import { earlierPullRequestEvents, LABELS, labelNames, pullRequestTimeline, readTimeline } from "./timeline.ts";

/** What changes with no trace in `updatedAt`, or may do so within its second. The probe asks for the same. */
export const ACTIVITY = `
  reviewCount: reviews { totalCount }
  head: headRef {
    target {
      ... on Commit {
        statusCheckRollup {
          state
          contexts { checkRunCountsByState { state count } statusContextCountsByState { state count } }
        }
      }
    }
  }
  base: baseRef { target { oid ... on Commit { statusCheckRollup { state } } } }`;

const counts = z.array(z.object({ state: z.string(), count: z.int() })).nullable();
const rollup = z.object({ state: z.string() });
const countedRollup = rollup.extend({
  contexts: z.object({ checkRunCountsByState: counts, statusContextCountsByState: counts }),
});

export const activityNode = z.object({
  reviewCount: z.object({ totalCount: z.int() }).nullable(),
  head: z.object({ target: z.object({ statusCheckRollup: countedRollup.nullable() }).nullable() }).nullable(),
  base: z.object({ target: z.object({ oid: z.string(), statusCheckRollup: rollup.nullable() }).nullable() }).nullable(),
});

export function summarizeActivity({ reviewCount, head, base }: z.infer<typeof activityNode>): string {
  const ci = head?.target?.statusCheckRollup;
  const results = Object.values(ci?.contexts ?? {}).map((list) =>
    (list ?? []).flatMap(({ state, count }) => (count > 0 ? `${count} ${state}` : [])).toSorted(),
  );
  // The base's CI matters only as an excuse for a red head, and each of its jobs would have every card read.
  const isRed = ci?.state === "FAILURE" || ci?.state === "ERROR";
  const baseCi = isRed ? base?.target?.statusCheckRollup?.state : null;
  return JSON.stringify([reviewCount?.totalCount, results, base?.target?.oid, baseCi]);
}

export const PULL_REQUEST = `
  id number url title state isDraft updatedAt closedAt mergeable headRefOid baseRefName baseRefOid
  author ${ACTOR}
  mergedBy ${ACTOR}
  mergeCommit { oid }
  ${ACTIVITY}
  ${LABELS}
  ${pullRequestTimeline.selection}
  ${reviews.selection}
  ${threads.selection}
  commits(last: 1) { nodes { commit { ${COMMIT} } } }
  baseRef { target { ... on Commit { ${COMMIT} } } }`;

export const pullRequestNode = activityNode.extend({
  id: z.string(),
  number: z.int(),
  url: z.string(),
  title: z.string(),
  state: z.enum(["OPEN", "CLOSED", "MERGED"]),
  isDraft: z.boolean(),
  updatedAt: time,
  closedAt: time.nullable(),
  mergeable: z.enum(["MERGEABLE", "CONFLICTING", "UNKNOWN"]),
  headRefOid: z.string(),
  baseRefName: z.string(),
  baseRefOid: z.string(),
  author: actorNode,
  mergedBy: actorNode,
  mergeCommit: z.object({ oid: z.string() }).nullable(),
  labels: labelNames,
  timelineItems: pullRequestTimeline.page,
  reviews: reviews.page,
  reviewThreads: threads.page,
  commits: visibleNodesOf(z.object({ commit: commitNode })),
  baseRef: z.object({ target: commitNode }).nullable(),
});

type PullRequestNode = z.infer<typeof pullRequestNode>;

const STATES = { OPEN: "open", CLOSED: "closed", MERGED: "merged" } as const;
export const CONFLICTING = { MERGEABLE: false, CONFLICTING: true, UNKNOWN: null };

function findCloser(node: PullRequestNode, events: IssueEvent[], self: AppBot): Actor | null {
  if (node.state === "OPEN") return null;
  if (node.state === "MERGED") return toActor(node.mergedBy, self);
  const closing = events.findLast((event) => event.type === "closed");
  return closing && "actor" in closing ? closing.actor : null;
}

export async function toPullRequest(api: RepositoryApi, node: PullRequestNode): Promise<PullRequestView> {
  const { client, self } = api;
  // Just after a push the list of commits can trail the head. The old head's results are not the new one's.
  const head = node.commits.find(({ commit }) => commit.oid === node.headRefOid)?.commit;
  const [events, reviewNodes, threadNodes, ci, baseCi] = await Promise.all([
    readTimeline(api, earlierPullRequestEvents, node),
    readAllPages(client, earlierReviews, { id: node.id }, node.reviews),
    readAllPages(client, earlierThreads, { id: node.id }, node.reviewThreads),
    readCi(api, head),
    readCi(api, node.baseRef?.target),
  ]);
  return {
    nodeId: node.id,
    number: node.number,
    url: node.url,
    title: toActor(node.author, self).kind === "self" ? node.title : undefined,
    state: STATES[node.state],
    endedBy: findCloser(node, events, self),
    endedAt: node.state === "OPEN" ? null : node.closedAt,
    updatedAt: node.updatedAt,
    draft: node.isDraft,
    headSha: node.headRefOid,
    base: node.baseRefName,
    baseSha: node.baseRef?.target.oid ?? node.baseRefOid,
    ...(node.baseRef === null && { isBaseDeleted: true }),
    mergeCommit: node.mergeCommit?.oid ?? null,
    conflicting: CONFLICTING[node.mergeable],
    labels: node.labels,
    labelEvents: events.filter((event) => "label" in event),
    comments: events.filter((event) => event.type === "comment").map(({ type: _, ...post }) => post),
    reviews: toReviews(reviewNodes, self),
    threads: await toThreads(api, threadNodes),
    ci,
    baseCi,
    // With none, the next probe has the card read again.
    activity: head || node.commits.length === 0 ? summarizeActivity(node) : undefined,
  };
}
