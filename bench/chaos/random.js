import { createHash } from "node:crypto";

/** Seeded choices. Each name has its own sequence, so one card's story does not shift another's. */
export function randomStream(seed, name) {
  let draws = 0;
  function next() {
    return createHash("sha256").update(`${seed}:${name}:${draws++}`).digest().readUInt32BE() / 2 ** 32;
  }
  return {
    between: (low, high) => low + next() * (high - low),
    chance: (rate) => next() < rate,
    pick: (items) => items[Math.floor(next() * items.length)],
  };
}

/** Deals items in proportion to their `weight`, as from a shuffled deck, so that even a short run meets most kinds. */
export function* deal(random, items) {
  while (true) {
    const extras = items.flatMap((item) => Array(item.weight - 1).fill(item));
    yield* shuffled(random, items);
    yield* shuffled(random, extras);
  }
}

function shuffled(random, items) {
  return items
    .map((item) => ({ item, place: random.between(0, 1) }))
    .sort((left, right) => left.place - right.place)
    .map(({ item }) => item);
}
