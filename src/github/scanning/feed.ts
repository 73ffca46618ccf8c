import { z } from "zod";
import { PAGE_SIZE } from "../transport/pages.ts";
import { hasNextPage, header, parse, serverTime } from "../transport/reply.ts";
import type { RepositoryApi } from "../transport/repository-api.ts";
import type { Params } from "../transport/wire.ts";
import { COMFORTABLE_ENTRIES, fingerprintOf, fingerprintsSince, SECOND_MS, windowStart } from "./window.ts";

export const placeSchema = z.object({ since: z.number(), etag: z.string().nullable(), seen: z.array(z.string()) });

/** How far a feed has been read. */
export type Place = z.infer<typeof placeSchema>;

/** A REST list that can be asked for what changed since some time. */
export interface Feed<Entry extends { updated_at: number }, Change> {
  route: string;
  params: Params;
  entry: z.ZodType<Entry>;
  /** What to keep of a changed entry, if anything. */
  describe(entry: Entry): Change | null;
  /** Once this many have changed, the rest is left for the next call. */
  limit: number;
}

interface Page<Entry> {
  entries: Entry[];
  more: boolean;
  etag: string | null;
  readAt: number;
}

type PageReader<Entry> = (since: number, page: number) => Promise<Page<Entry>>;

/**
 * Page numbers would skip an entry whenever an earlier one changed and moved to the end, so each step asks for the
 * first page since a later time. Only where a whole page shares one time are there further pages. Entries leave
 * such a run but never join it, so reading it again from back to front meets any that slid forward.
 * Resolves to the time to go on from, or to null at the end of the list.
 */
async function step<Entry extends { updated_at: number }>(
  since: number,
  first: Page<Entry>,
  readPage: PageReader<Entry>,
): Promise<number | null> {
  // A second early, since GitHub does not promise that `since` includes its own second.
  const resumeAt = (page: Page<Entry>): number => (page.entries.at(-1)?.updated_at ?? since) - SECOND_MS;
  let last = first;
  let number = 1;
  while (last.more && resumeAt(last) <= since) {
    number += 1;
    last = await readPage(since, number);
  }
  for (number -= 1; number >= 1; number -= 1) await readPage(since, number);
  return last.more ? resumeAt(last) : null;
}

export interface FeedReading<Change> {
  changes: Change[];
  place: Place;
}

/** With no place, it reads from the beginning, and the place that it returns is recent however little it found. */
export async function readFeed<Entry extends { updated_at: number }, Change>(
  api: RepositoryApi,
  feed: Feed<Entry, Change>,
  place: Place | null,
  readLag: number,
): Promise<FeedReading<Change>> {
  const start = place?.since ?? 0;
  const reported = new Set(place?.seen);
  const met = new Map<string, number>();
  const changes: Change[] = [];

  async function readPage(since: number, page: number, etag?: string | null): Promise<Page<Entry> & { same: boolean }> {
    const reply = await api.send(feed.route, {
      ...feed.params,
      sort: "updated",
      direction: "asc",
      since: since > 0 ? new Date(since).toISOString().replace(/\.\d+Z$/, "Z") : undefined,
      per_page: PAGE_SIZE,
      page,
      headers: etag ? { "if-none-match": etag } : {},
    });
    const same = reply.status === 304;
    const entries = same ? [] : parse(feed.entry.array(), reply.data);
    for (const entry of entries) meet(entry);
    return { entries, same, more: hasNextPage(reply), etag: header(reply, "etag"), readAt: serverTime(reply) };
  }

  function meet(entry: Entry): void {
    const fingerprint = fingerprintOf(entry);
    const change = reported.has(fingerprint) ? null : feed.describe(entry);
    if (change) changes.push(change);
    reported.add(fingerprint);
    met.set(fingerprint, entry.updated_at);
  }

  const first = await readPage(start, 1, place?.etag);
  if (place && first.same) return { changes, place };
  if (place && !first.more && met.size <= COMFORTABLE_ENTRIES) {
    return { changes, place: { since: start, etag: first.etag, seen: [...met.keys()] } };
  }

  let rest = await step(start, first, readPage);
  while (rest !== null && changes.length < feed.limit) rest = await step(rest, await readPage(rest, 1), readPage);

  const sightings = [...met].map(([fingerprint, at]) => ({ fingerprint, at }));
  const since = Math.max(start, Math.min(windowStart(sightings, first.readAt, readLag), rest ?? Infinity));
  return { changes, place: { since, etag: null, seen: fingerprintsSince(sightings, since) } };
}
