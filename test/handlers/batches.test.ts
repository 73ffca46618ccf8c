import { expect, test } from "vitest";
import { inBatches } from "../../src/handlers/batches.ts";

test("items of one turn are taken together, and nobody is answered before that", async () => {
  const batches = [];
  const add = inBatches((items) => void batches.push(items));
  const seenByFirst = add("a").then(() => batches.flat());
  add("b");
  expect(await seenByFirst).toEqual(["a", "b"]);
  await add("c");
  expect(batches).toEqual([["a", "b"], ["c"]]);
});

test("a batch that fails refuses all of its items and none of the next", async () => {
  const add = inBatches((items) => {
    if (items.includes("bad")) throw new Error("The disk is full.");
  });
  const outcomes = await Promise.allSettled([add("good"), add("bad")]);
  expect(outcomes.map(({ status }) => status)).toEqual(["rejected", "rejected"]);
  await expect(add("good")).resolves.toBeUndefined();
});
