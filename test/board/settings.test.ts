import { expect, test } from "vitest";
import { createBareResult } from "../../src/board/model/job.ts";
import { planNextSteps } from "../../src/board/run/plan.ts";
import { operatorSchema } from "../../src/config/operator.ts";
import { World } from "./decide-world.ts";

function change(world, file) {
  const parsed = operatorSchema.parse(file);
  world.config = { ...world.config, ...Object.fromEntries(Object.keys(file).map((key) => [key, parsed[key]])) };
  world.settle();
}

/** Gives the run's next step this result, and records the step after it. */
function step(world, result) {
  if (result) world.run.steps.at(-1).result = result;
  world.run.steps.push({ ...planNextSteps(world.run).steps[0], startedAt: world.now });
  world.settle();
  return world.run.steps.at(-1);
}

/** A card whose lane is at work, with a budget of 10 dollars. */
function working() {
  const world = new World();
  change(world, { budgets: { card: { dollars: 10 } } });
  world.say("/lane run coder Keep it short.");
  world.admit();
  step(world);
  const work = { parent: "b".repeat(40), checkpoint: null, merged: null, conflicted: [] };
  step(world, {
    kind: "ready",
    baseSha: work.parent,
    forkSha: work.parent,
    tip: null,
    work,
    images: [],
    ciOutputs: [],
  });
  return world;
}

const usage = (dollars) => ({ ...createBareResult("stopped").usage, dollars });

function spend(world, dollars) {
  world.run.progress["work.agent"] = { activity: "", activeAt: world.now, checklist: [], usage: usage(dollars) };
  world.settle();
}

test.for([
  ["loses nothing by a lower budget", 1, 9, 10],
  ["gains by a higher one", 20, 19, 20],
])("a live run %s", ([, dollars, within, limit]) => {
  const world = working();
  change(world, { budgets: { card: { dollars } } });
  spend(world, within);
  expect(world.run.stop).toBeNull();
  spend(world, limit);
  expect(world.card.state).toMatchObject({ reason: { code: "cardBudget" } });
});

test("a card that its budget stopped goes on when that is raised above what it spent, and not before", () => {
  const world = working();
  spend(world, 12);
  world.run.steps.at(-1).result = { ...createBareResult("stopped"), usage: usage(12) };
  world.finish("stopped");
  for (const card of [{ dollars: 10, runs: 99 }, { dollars: 11 }]) {
    change(world, { budgets: { card } });
    expect(world.card.column).toBe("blocked");
  }
  change(world, { budgets: { card: { dollars: 20 } } });
  expect(world.card).toMatchObject({ column: "ready", state: { request: { instruction: "Keep it short." } } });
});

test("a failed set-up is tried once for each change to its own repository's grants", () => {
  const world = working();
  world.finish("setup-failed");
  change(world, { repositories: { "acme/other": { hosts: ["pypi.org"] }, "acme/shop": { spares: 2 } } });
  expect(world.card.column).toBe("blocked");
  change(world, { repositories: { "acme/shop": { hosts: ["pypi.org"] } } });
  world.admit();
  world.finish("setup-failed");
  world.settle();
  expect([world.card.column, world.started.length]).toEqual(["blocked", 2]);
});

test("new grants start no rework in place of a repair whose set-up failed", () => {
  const world = working();
  world.finish("completed");
  world.settle();
  world.openPull.ci = [{ id: 1, name: "test", source: "actions", state: "failed", summary: "" }];
  world.admit();
  expect(world.run.inputs.request.purpose).toBe("repair-ci");
  world.finish("setup-failed");
  change(world, { repositories: { "acme/shop": { hosts: ["pypi.org"] } } });
  expect(world.card).toMatchObject({ column: "blocked", reason: { code: "setupFailed" } });
});

test("a run that waits for a removed lane blocks its card until the lane is back", () => {
  const world = working();
  const { lanes } = world.config;
  const slot = step(world, createBareResult("rate-limited"));
  change(world, { lanes: { other: { agent: "codex" } } });
  slot.result = { lanes: [], stopped: true };
  world.finish("stopped");
  expect(world.card).toMatchObject({ column: "blocked", reason: { code: "unknownLane" }, runId: null });
  world.config = { ...world.config, lanes };
  world.settle();
  expect(world.card).toMatchObject({ column: "ready", state: { request: { instruction: "Keep it short." } } });
});

test("a fallback that was added during the run has the deadlines of the lane that it takes over from", () => {
  const world = working();
  step(world, createBareResult("rate-limited"));
  expect(step(world, { lanes: ["added"] }).input).toMatchObject({ lane: "added", work: { timeoutMs: 30 * 60_000 } });
});
