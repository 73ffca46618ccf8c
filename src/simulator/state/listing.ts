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

export function isSince(time: number, since: string | null | undefined): boolean {
  return !since || toSecond(time) >= toSecond(Date.parse(since));
}

/** Filters and orders as GitHub's lists do. Two updates within one second tie, and the id decides. */
export function arrange<T extends Dated>(records: T[], { sort, direction, since }: Listing): T[] {
  const key = sort === "updated" ? "updatedAt" : "createdAt";
  const sorted = records
    .filter((record) => isSince(record.updatedAt, since))
    .sort((left, right) => toSecond(left[key]) - toSecond(right[key]) || left.id - right.id);
  return direction === "desc" ? sorted.reverse() : sorted;
}
