import { setImmediate } from "node:timers/promises";

/**
 * Hands on, in one call, all the items that arrive on one turn of the event loop. Each caller's promise settles as
 * that call does. For commits, the slower the disk, the more share each wait for it, so no queue builds up.
 */
export function inBatches<Item>(take: (items: Item[]) => void): (item: Item) => Promise<void> {
  const waiting: Item[] = [];
  let taken: Promise<void>;
  return (item): Promise<void> => {
    if (waiting.length === 0) taken = setImmediate().then(() => take(waiting.splice(0)));
    waiting.push(item);
    return taken;
  };
}
