interface Undo {
  at: number;
  before: object;
}

/** The longest read lag that can be simulated. Older changes are forgotten. */
export const MAX_LAG_MS = 60_000;

const changes = new WeakMap<object, Undo[]>();

/** Changes a record and remembers how it was, so that a lagging read can see the past. Replace arrays whole. */
export function change<T extends object>(record: T, patch: Partial<T>): void {
  const at = Date.now();
  const before = Object.fromEntries(Object.keys(patch).map((key) => [key, record[key as keyof T]]));
  const recent = (changes.get(record) ?? []).filter((undo) => undo.at > at - MAX_LAG_MS);
  changes.set(record, [{ at, before }, ...recent]);
  Object.assign(record, patch);
}

/** The record as it was at `time`: itself, or a copy with the later changes undone. */
export function asOf<T extends object>(record: T, time: number): T {
  const later = changes.get(record)?.filter((undo) => undo.at > time) ?? [];
  if (later.length === 0) return record;
  return Object.assign({ ...record }, ...later.map((undo) => undo.before));
}

/** The records that existed at `time`, as they were then. */
export function allAsOf<T extends { createdAt: number }>(records: Iterable<T>, time: number): T[] {
  return [...records].filter((record) => record.createdAt <= time).map((record) => asOf(record, time));
}

/** GitHub's timestamps stop at the second. */
export function timestamp(time: number | null | undefined): string | null {
  return time == null ? null : `${new Date(time).toISOString().slice(0, 19)}Z`;
}
