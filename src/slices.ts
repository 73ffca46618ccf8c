import { setImmediate } from "node:timers/promises";

const SLICE_MS = 10;

/** For a loop that may be long: webhooks and other cards get a turn whenever it has had the thread for a while. */
export async function* inSlices<Item>(items: Iterable<Item>): AsyncGenerator<Item> {
  let until = performance.now() + SLICE_MS;
  for (const item of items) {
    if (performance.now() > until) {
      await setImmediate();
      until = performance.now() + SLICE_MS;
    }
    yield item;
  }
}
