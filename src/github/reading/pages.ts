import { z } from "zod";
import type { Client, GraphqlOperation } from "../transport/client.ts";
import { PAGE_SIZE, type RequestParams } from "../transport/request.ts";

/** Of each list on a card (events, comments, reviews, threads, checks) the latest thousand entries are read. */
export const MAX_ENTRIES = 1000;

export interface GraphqlPage<T> {
  nodes: T[];
  pageInfo: { hasPreviousPage: boolean; startCursor: string | null };
}

/** A GraphQL connection that is read from its newest end. */
export interface PagedField<T> {
  /** Selects its last page. */
  selection: string;
  /** Selects, as `page`, the one that ends at `$before`. */
  earlierSelection: string;
  page: z.ZodType<GraphqlPage<T>>;
}

interface PagedFieldSource<T> {
  field: string;
  filter?: string;
  /** The size of the last page. Where each entry has a list of its own, GitHub charges a point for a hundred. */
  size?: number;
  select: string;
  node: z.ZodType<T>;
}

export function definePagedField<T>({
  field,
  filter = "",
  size = PAGE_SIZE,
  select,
  node,
}: PagedFieldSource<T>): PagedField<T> {
  const pageInfo = z.object({ hasPreviousPage: z.boolean(), startCursor: z.string().nullable() });
  const body = `{ pageInfo { hasPreviousPage startCursor } nodes { ${select} } }`;
  return {
    selection: `${field}(last: ${size} ${filter}) ${body}`,
    earlierSelection: `page: ${field}(last: ${PAGE_SIZE} before: $before ${filter}) ${body}`,
    page: z.object({ nodes: z.array(node), pageInfo }),
  };
}

/** The query for an earlier page, where the connection is a field of the node `$id`. */
export function buildEarlierQuery<T>(
  type: string,
  { earlierSelection, page }: PagedField<T>,
): GraphqlOperation<GraphqlPage<T>> {
  return {
    document: `query Earlier($id: ID!, $before: String!) { node(id: $id) { ... on ${type} { ${earlierSelection} } } }`,
    reply: z.object({ node: z.object({ page }) }).transform(({ node }) => node.page),
  };
}

/**
 * The last page with the ones before it, oldest first. It costs nothing where there is only the one. With `isNeeded`,
 * it reads as far past the limit as it takes to find such an entry, and gives all that it read.
 */
export async function readAllPages<T>(
  client: Client,
  earlier: GraphqlOperation<GraphqlPage<T>>,
  owner: RequestParams,
  last: GraphqlPage<T>,
  isNeeded?: (entry: T) => boolean,
): Promise<T[]> {
  const entries = [...last.nodes];
  let oldest = last;
  const hasEnough = (): boolean => entries.length >= MAX_ENTRIES && (!isNeeded || entries.some(isNeeded));
  while (oldest.pageInfo.hasPreviousPage && !hasEnough()) {
    oldest = await client.graphql(earlier, { ...owner, before: oldest.pageInfo.startCursor });
    entries.unshift(...oldest.nodes);
  }
  return isNeeded ? entries : entries.slice(-MAX_ENTRIES);
}

export function nodesOf<T>(node: z.ZodType<T>): z.ZodType<T[]> {
  return z.object({ nodes: z.array(node) }).transform(({ nodes }) => nodes);
}

/** For a list that carries no authority: entries that GitHub withholds are passed over, and so is the whole list. */
export function visibleNodesOf<T>(node: z.ZodType<T>): z.ZodType<T[]> {
  return z
    .object({ nodes: z.array(node.nullable()).nullable() })
    .nullish()
    .transform((list) => list?.nodes?.filter((entry) => entry !== null) ?? []);
}
