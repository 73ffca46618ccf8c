import { setImmediate } from "node:timers/promises";

const SLICE_MS = 10;

/** For a loop that may be long: webhooks and other cards get a turn whenever it has had the thread for a while. */
export async function* inSlices<Item>(items: Iterable<Item>): AsyncGenerator<Item> {
  let until = performance.now() + SLICE_MS;
  for (const item of items) {
    if (performance.now() > until) until = await startNextSlice();
    yield item;
  }
}

/** The same for many small pieces of work, for which a promise each would cost more than the work. */
export async function mapInSlices<Item, Result>(items: Iterable<Item>, map: (item: Item) => Result): Promise<Result[]> {
  const results: Result[] = [];
  let until = performance.now() + SLICE_MS;
  for (const item of items) {
    if (performance.now() > until) until = await startNextSlice();
    results.push(map(item));
  }
  return results;
}

/** For work that is done by iterating over it. */
export async function finishInSlices(work: Iterable<void>): Promise<void> {
  await mapInSlices(work, () => {});
}

/** Gives the time at which it ends. */
async function startNextSlice(): Promise<number> {
  await setImmediate();
  return performance.now() + SLICE_MS;
}
