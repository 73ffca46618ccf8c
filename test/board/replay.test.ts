import { describe, expect, test } from "vitest";
import { gatherHandoffDetails } from "../../src/board/messages/fit.ts";
import { handoffComment } from "../../src/board/messages/handoff.ts";
import { cleanWork } from "../../src/board/model/git.ts";
import { createBareResult } from "../../src/board/model/job.ts";
import { planNextSteps } from "../../src/board/run/plan.ts";
import { sampleRun } from "../support/records.ts";

const [BASE, CHECKPOINT, COMMIT] = ["b", "c", "d"].map((digit) => digit.repeat(40));

const RESULTS = {
  fetch: { kind: "ready", baseSha: BASE, forkSha: BASE, tip: null, work: cleanWork(BASE), images: [], ciOutputs: [] },
  job: { ...createBareResult("completed"), checkpoint: CHECKPOINT, report: { summary: "Done." } },
  commit: { kind: "commit", commit: COMMIT },
  diff: [{ path: "a.txt", added: 1, removed: 0, change: "added" }],
  push: { kind: "pushed" },
  overlaps: { tried: [], conflicting: [] },
  "pull-request": { kind: "open", number: 2, draft: false },
};

/** A run with a result for every step before this one, which has begun. */
function runUpTo(name, results = {}, card = {}) {
  const run = sampleRun({ repositoryId: 7, issue: 1 }, { id: "run" });
  Object.assign(run.inputs.card, card);
  for (let next = planNextSteps(run); next.steps; next = planNextSteps(run)) {
    const [step] = next.steps;
    run.steps.push({
      ...step,
      startedAt: 1,
      result: step.name === name ? undefined : { ...RESULTS, ...results }[step.kind],
    });
    if (step.name === name) break;
  }
  return run;
}

function stepOf(run, name) {
  return run.steps.find((step) => step.name === name);
}

test("a plain run's steps have the names that live runs are stored with", () => {
  expect(runUpTo(null).steps.map(({ name }) => name)).toEqual([
    ...["fetch", "work.agent", "work.commit", "work.diff", "publish.push"],
    ...["publish.overlaps", "publish.pull-request", "publish.late-overlaps"],
  ]);
});

test("a handoff lists the first thousand of a large change's files, and counts and flags them all", () => {
  const file = (path) => ({ path, added: 0, removed: 2, change: "deleted" });
  const files = [...Array.from({ length: 1500 }, (_, index) => file(`${index}.txt`)), file("z/CODEOWNERS")];
  const run = runUpTo(null, { diff: files }, { pullRequest: 2, headSha: BASE });
  const { conclusion } = planNextSteps(run);
  expect(conclusion.handoff).toMatchObject({
    changedFiles: { length: 1000 },
    sinceLastHandoff: { length: 1000 },
    totals: { files: 1501, removed: 3002 },
    flags: [{ paths: ["z/CODEOWNERS"] }, { count: 1501, paths: { length: 1000 } }, { kind: "oversized" }],
    shortened: true,
  });
  const { body } = handoffComment(gatherHandoffDetails(run, conclusion));
  expect(body).toMatch(/Since the last handoff.*1,?501 files/);
});

test("steps are found in whatever order they were recorded, and whatever their wording was", () => {
  const run = runUpTo("publish.push");
  run.steps.reverse();
  stepOf(run, "work.agent").input.work.task = "An older release's prompt";
  stepOf(run, "work.commit").input.message = "An older release's message";
  expect(planNextSteps(run).steps).toEqual([stepOf(run, "publish.push")]);
});

describe("a step that was recorded with another input", () => {
  const otherStart = { commit: "e".repeat(40), checkpoint: null };

  test("is neither believed nor run again: the card blocks with its finished work", () => {
    const run = runUpTo("work.diff");
    stepOf(run, "work.agent").input.start = otherStart;
    expect(planNextSteps(run).conclusion).toMatchObject({
      next: "blocked",
      reason: { code: "internalError", params: { detail: "Step work.agent was recorded with another input." } },
      work: { unpublished: { checkpoint: CHECKPOINT }, awaitsPublishing: true },
      handoff: { agent: { summary: "Done." } },
    });
  });

  test("is left to finish first if it is a running job", () => {
    const run = runUpTo("work.agent");
    stepOf(run, "work.agent").input.start = otherStart;
    expect(planNextSteps(run)).toEqual({ steps: [stepOf(run, "work.agent")] });
  });

  test("does not make the card forget its push or its pull request", () => {
    const run = runUpTo("publish.late-overlaps");
    stepOf(run, "work.diff").input.from = otherStart.commit;
    expect(planNextSteps(run).conclusion).toMatchObject({
      pushed: COMMIT,
      handoff: { pullRequest: 2 },
      work: { unpublished: null },
    });
  });
});

test.each([
  ["publish", true],
  ["pick", false],
  ["review", false],
  ["work", false],
])("a %s run whose fetch is given up leaves only finished work marked as finished", (purpose, awaitsPublishing) => {
  const run = sampleRun({ repositoryId: 7, issue: 1 }, { id: "run", purpose });
  run.steps.push({ ...planNextSteps(run).steps[0], error: { detail: "503", tries: 10, next: "give-up" } });
  expect(planNextSteps(run).conclusion).toMatchObject({ reason: { code: "stepFailed" }, work: { awaitsPublishing } });
});
