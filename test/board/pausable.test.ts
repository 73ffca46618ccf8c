import { expect, test } from "vitest";
import { Pausable } from "../../src/board/model/pausable.ts";

test("work that was begun in pieces is finished once, and work that throws does so each time", () => {
  const done: number[] = [];
  const work = new Pausable(function* () {
    for (const piece of [1, 2, 3]) yield void done.push(piece);
    return "whole";
  });
  for (const _ of work) break;
  expect(done).toEqual([1]);
  expect([work.finish(), work.finish(), [...work], done]).toEqual(["whole", "whole", [], [1, 2, 3]]);

  const failing = new Pausable(function* () {
    yield;
    throw new Error("broken");
  });
  expect(() => [...failing]).toThrow("broken");
  expect(() => failing.finish()).toThrow("broken");
});
