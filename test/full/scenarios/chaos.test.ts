import { join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { changedBuild } from "../../support/changed-build.ts";

const PROJECT = join(import.meta.dirname, "../../..");

/** A run takes a minute alone, and several on a busy machine. It gives up by itself on a card that is stuck. */
const PATIENT = { timeout: 600_000 };

async function chaos(options) {
  const args = Object.entries(options).flatMap(([name, value]) => [`--${name}`, ...[value].flat().map(String)]);
  const run = await execa(process.execPath, [join(PROJECT, "bench/chaos/main.js"), "--json", ...args], {
    reject: false,
  });
  if (run.stdout === "") throw new Error(run.stderr);
  const { breaches, ...figures } = JSON.parse(run.stdout);
  const broken = Object.fromEntries(Object.entries(breaches).filter(([, found]) => found.length > 0));
  return { ...figures, broken, exitCode: run.exitCode };
}

test("the promises hold through kills and GitHub's faults", PATIENT, async () => {
  const result = await chaos({
    seed: 645,
    cards: 8,
    scheduled: 2,
    first: ["steeredMidRun", "draggedToDone", "stacked", "personsPullRequest"],
    "mishap-every": 90,
  });
  expect(result.broken).toEqual({});
  expect(result.exitCode).toBe(0);
  expect(result.mishaps["kill -9"]).toBeGreaterThan(0);
  expect(result.mishaps["full disk"]).toBeGreaterThan(0);
  expect(Object.keys(result.drags)).not.toEqual([]);
  expect(result.clockJumps).toBeGreaterThan(0);
  expect(result.api.badGateways).toBeGreaterThan(0);
});

test("they hold on workers too", PATIENT, async () => {
  const result = await chaos({
    seed: 51,
    cards: 6,
    scheduled: 1,
    first: "steeredMidRun",
    workers: 2,
    "mishap-every": 50,
  });
  expect(result.broken).toEqual({});
  expect(result.exitCode).toBe(0);
  expect(Object.keys(result.mishaps)).toEqual(expect.arrayContaining(["worker kill -9", "Redis kill -9", "full disk"]));
});

test("the suite fails where a second attempt drops work, a person's draft is marked ready, or a schedule ignores its open issue", async () => {
  const dist = changedBuild({
    "board/rules/conclude.js": ["card.work = work;", ""],
    "board/schedules.js": ["issues.some(({ isOpen }) => isOpen)", "before.last?.issue > 1"],
    "board/run/plan.js": ["reviewed.inputs.external ?", "false ?"],
  });
  const first = ["failsOnce", "personsPullRequest"];
  const { broken, exitCode } = await chaos({ seed: 5, cards: 2, scheduled: 1, first, dist });
  expect(Object.keys(broken)).toEqual([
    "no file is missing",
    "a person's pull request stayed theirs",
    "a schedule had one issue at a time",
  ]);
  expect(exitCode).toBe(1);
});
