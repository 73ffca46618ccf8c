import type { Clone } from "./clone.ts";

/** Git's own thresholds for `gc --auto`, past which reads slow down. */
const MAX_LOOSE_OBJECTS = 6700;
const MAX_PACKS = 50;

/** Stands in for `git gc`. A geometric repack drops no object, reachable or not, so it is safe beside live runs. */
export async function tidy(clone: Clone): Promise<void> {
  const lines = await clone.git.lines(["count-objects", "-v"]);
  const counts = Object.fromEntries(lines.map((line) => line.split(": ")));
  if (Number(counts.count) < MAX_LOOSE_OBJECTS && Number(counts.packs) < MAX_PACKS) return;
  await clone.inTurn(async () => {
    await clone.git.run(["repack", "--geometric=2", "-d", "-n", "-q", "--no-write-bitmap-index"]);
    await clone.git.run(["pack-refs", "--all"]);
  });
}
