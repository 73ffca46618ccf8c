export interface Dated {
  id: number;
  createdAt: number;
  updatedAt: number;
}

export interface Listing {
  sort?: string;
  direction?: string;
  since?: string;
}

export function toSecond(time: number): number {
  return Math.floor(time / 1000);
}

/** The earliest time that a list's `since` lets through. */
export function parseSince(since: string | null | undefined): number {
  return since ? toSecond(Date.parse(since)) * 1000 : Number.NEGATIVE_INFINITY;
}

/** Filters and orders as GitHub's lists do. Two updates within one second tie, and the id decides. */
export function arrange<T extends Dated>(records: T[], { sort, direction, since }: Listing): T[] {
  const key = sort === "updated" ? "updatedAt" : "createdAt";
  const earliest = parseSince(since);
  const sorted = records
    .filter((record) => record.updatedAt >= earliest)
    .sort((left, right) => toSecond(left[key]) - toSecond(right[key]) || left.id - right.id);
  return direction === "desc" ? sorted.reverse() : sorted;
}
