import type { z } from "zod";
import { hasNextPage, parse, type Reply } from "./reply.ts";
import type { Params } from "./wire.ts";

/** The most that GitHub puts in one page. */
export const PAGE_SIZE = 100;

/** A REST list, entry by entry. A page is asked for only when the one before it has been used up. */
export async function* entries<T>(get: (paging: Params) => Promise<Reply>, entry: z.ZodType<T>): AsyncGenerator<T> {
  for (let page = 1; ; page += 1) {
    const reply = await get({ per_page: PAGE_SIZE, page });
    yield* parse(entry.array(), reply.data);
    if (!hasNextPage(reply)) return;
  }
}

export async function collect<T>(list: AsyncIterable<T>): Promise<T[]> {
  const all: T[] = [];
  for await (const entry of list) all.push(entry);
  return all;
}

export async function firstMatch<T>(list: AsyncIterable<T>, matches: (entry: T) => boolean): Promise<T | null> {
  for await (const entry of list) {
    if (matches(entry)) return entry;
  }
  return null;
}
