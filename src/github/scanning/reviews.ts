// No feed has reviews. A pull request that belongs to no card is not read for every change, so this looks for commands
// in the latest reviews of those that have changed.
import { z } from "zod";
import { clock } from "../../clock.ts";
import { visibleNodesOf } from "../reading/pages.ts";
import type { GraphqlError } from "../transport/errors.ts";
import type { RepositoryApi } from "../transport/repository-api.ts";
import { time } from "../transport/request.ts";
import { SECOND_MS } from "./feed.ts";

/** Five of these cost a point. */
const PULL_REQUESTS_PER_SWEEP = 25;

/** A pull request that changed `at` this time, and may have reviews from `since` on that nobody has looked at. */
export const changedPullRequestSchema = z.object({ id: z.string(), at: z.number(), since: z.number() });

export type ChangedPullRequest = z.infer<typeof changedPullRequestSchema>;

const written = z.object({ body: z.string() });
const reviewNode = written.extend({ submittedAt: time.nullable(), comments: visibleNodesOf(written) });

export const latestReviewsQuery = {
  document: `query LatestReviews($ids: [ID!]!) {
    nodes(ids: $ids) {
      ... on PullRequest { id number reviews(last: 20) { nodes { body submittedAt comments(last: 100) { nodes { body } } } } }
    }
  }`,
  reply: visibleNodesOf(z.object({ id: z.string(), number: z.int(), reviews: visibleNodesOf(reviewNode) })),
  tolerates: ({ path }: GraphqlError): boolean => Boolean(path),
};

interface ReviewScan {
  texts: { number: number; text: string }[];
  /** Those to look at next time: there was no room for them, or the answer may have lagged behind their change. */
  left: ChangedPullRequest[];
}

/** Of several entries for one pull request, the last has its latest change and the first its earliest unseen time. */
export async function scanReviews(
  api: RepositoryApi,
  changed: ChangedPullRequest[],
  readLag: number,
): Promise<ReviewScan> {
  const byId = new Map<string, ChangedPullRequest>();
  for (const each of changed) byId.set(each.id, { ...each, since: byId.get(each.id)?.since ?? each.since });
  const all = [...byId.values()];
  const due = api.client.limits.hasRoomFor("feeds", "graphql") ? all.slice(0, PULL_REQUESTS_PER_SWEEP) : [];
  if (due.length === 0) return { texts: [], left: all };

  const settledBefore = clock.now() - readLag - SECOND_MS;
  const nodes = await api.client.graphql(latestReviewsQuery, { ids: due.map(({ id }) => id) });
  const texts = nodes.flatMap(({ id, number, reviews }) =>
    reviews
      .filter(({ submittedAt }) => (submittedAt ?? 0) >= (byId.get(id)?.since ?? 0))
      .flatMap((review) => [review, ...review.comments])
      .map(({ body }) => ({ number, text: body })),
  );
  return { texts, left: [...all.slice(due.length), ...due.filter(({ at }) => at >= settledBefore)] };
}
