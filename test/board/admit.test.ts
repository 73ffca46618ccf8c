import { describe, expect, test } from "vitest";
import { admit } from "../../src/board/admit.ts";
import { routedLane } from "../../src/board/model/lanes.ts";
import { NO_SPEND } from "../../src/board/model/usage.ts";
import { repositorySchema } from "../../src/config/repository.ts";

const NOW = 1_000_000;

function operator(concurrency, lanes = { coder: { concurrency: 9 } }) {
  return { concurrency, lanes, budgets: { day: {} } };
}

function applicant(issue, changes) {
  return { repositoryId: 1, issue, lanes: ["coder"], rank: 0, since: issue, stage: "new", optional: false, ...changes };
}

/** Each issue in the order of its turn, with the lanes that it got or why it waits. */
function outcome(queue, config, changes) {
  const idle = { slots: [], lastStarts: {}, pauses: [], unservedLanes: [], lowDisk: false, spentToday: NO_SPEND };
  return admit(queue, { ...idle, reviewLimitsReached: {}, ...changes }, config, NOW).map(
    (admission) => `${admission.applicant.issue} ${admission.waits?.code ?? admission.lanes}`,
  );
}

describe("the queue", () => {
  test("goes by priority, then by age", () => {
    const queue = [applicant(1, { rank: 1 }), applicant(2, { since: 9 }), applicant(3), applicant(4, { rank: -1 })];
    expect(outcome(queue, operator(2))).toEqual(["4 coder", "3 coder", "2 allBusy", "1 allBusy"]);
  });

  test("puts a run that has started before everything", () => {
    const queue = [applicant(1, { rank: -3 }), applicant(2, { stage: "resuming" })];
    expect(outcome(queue, operator(1))).toEqual(["2 coder", "1 allBusy"]);
  });

  test("shares the slots between repositories", () => {
    const queue = [1, 2, 3, 8, 9].map((issue) => applicant(issue, { repositoryId: issue < 8 ? 1 : 2 }));
    expect(outcome(queue, operator(4))).toEqual(["1 coder", "8 coder", "2 coder", "9 coder", "3 allBusy"]);
  });

  test("gives a single slot to the repository that has gone longest without", () => {
    const queue = [applicant(1), applicant(9, { repositoryId: 2 })];
    expect(outcome(queue, operator(1), { lastStarts: { 1: 500, 2: 400 } })).toEqual(["9 coder", "1 allBusy"]);
  });

  test("lets a card pass one whose lane is busy", () => {
    const config = operator(9, { coder: { concurrency: 1 }, writer: { concurrency: 1 } });
    const queue = [applicant(1), applicant(2), applicant(3, { lanes: ["writer"] })];
    expect(outcome(queue, config)).toEqual(["1 coder", "2 laneBusy", "3 writer"]);
  });

  test("at a repository's review limit holds only its new work", () => {
    const queue = [applicant(1), applicant(2, { stage: "rework" }), applicant(3, { repositoryId: 2 })];
    const admissions = outcome(queue, operator(9), { reviewLimitsReached: { 1: 2 } });
    expect(admissions.sort()).toEqual(["1 reviewLimit", "2 coder", "3 coder"]);
  });

  test("stops at the day's budget, counting the runs that it has just started", () => {
    const config = { ...operator(9), budgets: { day: { runs: 1 } } };
    expect(outcome([applicant(1), applicant(2)], config)).toEqual(["1 coder", "2 dayBudget"]);
  });

  test.each([
    ["paused", { pauses: [{ lane: "*", cause: "operator", until: null }] }],
    ["lanePaused", { pauses: [{ lane: "coder", cause: "rate-limited", until: NOW + 1 }] }],
    ["coder", { pauses: [{ lane: "coder", cause: "rate-limited", until: NOW - 1 }] }],
    ["noWorker", { unservedLanes: ["coder"] }],
    ["lowDisk", { lowDisk: true }],
  ])("answers %s to %j", (answer, capacity) => {
    expect(outcome([applicant(1)], operator(9), capacity)).toEqual([`1 ${answer}`]);
  });
});

describe("routing", () => {
  const routes = [
    { labels: ["bug", "ui"], lane: "designer" },
    { labels: ["bug"], lane: "fixer" },
  ];

  test.each([
    [["UI", "Bug"], "designer"],
    [["bug"], "fixer"],
    [["ui"], "coder"],
  ])("sends %j to %s", (labels, lane) => {
    expect(routedLane(operator(1), repositorySchema.parse({ routes, defaultLane: "coder" }), labels)).toBe(lane);
  });

  test("without a default, takes a lane only if there is no other", () => {
    const config = repositorySchema.parse({});
    expect(routedLane(operator(1), config, [])).toBe("coder");
    expect(routedLane(operator(1, { coder: {}, writer: {} }), config, [])).toBeNull();
  });
});
