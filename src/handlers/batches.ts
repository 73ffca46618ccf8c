import { setImmediate, setTimeout } from "node:timers/promises";

/**
 * Hands on, in one call, all the items that arrive close together. Each caller's promise settles as that call does.
 * For commits, the slower the disk, the more share each wait for it, so no queue builds up.
 */
export function inBatches<Item>(take: (items: Item[]) => void): (item: Item) => Promise<void> {
  const waiting: Item[] = [];
  let taken: Promise<void>;
  let restsUntil = 0;

  // Node accepts one connection on each turn, so a slow call is followed by as long a time of free turns.
  async function takeSoon(): Promise<void> {
    const rest = restsUntil - performance.now();
    await (rest > 1 ? setTimeout(rest) : setImmediate());
    const startedAt = performance.now();
    take(waiting.splice(0));
    const endedAt = performance.now();
    restsUntil = endedAt + (endedAt - startedAt);
  }

  return (item): Promise<void> => {
    if (waiting.length === 0) taken = takeSoon();
    waiting.push(item);
    return taken;
  };
}
