import { describe, expect, it } from "vitest";
import { admit } from "../../src/board/admit.ts";
import { explainReason } from "../../src/board/messages/reason.ts";
import { createBareResult } from "../../src/board/model/job.ts";
import { pauseByOperator, planPause } from "../../src/board/model/pause.ts";
import { NO_SPEND, UNKNOWN_USAGE } from "../../src/board/model/usage.ts";
import { formatRuns } from "../../src/cli/terminal.ts";
import { watchEndedRuns } from "../../src/reports/ended-runs.ts";
import { describeHolds } from "../../src/reports/lanes.ts";
import { readLog } from "../../src/reports/log.ts";
import { listRuns } from "../../src/reports/runs.ts";
import { readTimeline } from "../../src/reports/timeline.ts";
import { HOUR, type SampleBoard, SHOP, sampleBoard } from "../reports/sample.ts";
import { readable, serve } from "./serve.ts";

const agent = (mode = "work") => ({
  kind: "agent",
  mode,
  task: "",
  ...LIMITS,
  resume: null,
  attachments: [],
  reads: [],
});
const LIMITS = { timeoutMs: 1, idleTimeoutMs: 1 };

function ended(ending, seconds: number, { dollars = null, ...rest } = {}) {
  return { ...createBareResult(ending), seconds, usage: { ...UNKNOWN_USAGE, dollars }, ...rest };
}

/** A live run with these jobs, each as `[name, lane, work, result]`, begun a minute apart. */
function runWith(board: SampleBoard, purpose: string, lanes: string[], jobs) {
  const run = board.running(1, {}, {}, HOUR);
  const steps = jobs.map(([name, lane, work, result], index) => ({
    ...{ name, kind: "job", result, startedAt: run.startedAt + index * 60_000 },
    stage: { name: "started", since: run.startedAt + index * 60_000 },
    input: { ...run.steps[0].input, id: `${run.id}-${name}`, lane, work },
  }));
  const made = { ...run, steps, inputs: { ...run.inputs, lanes, request: { ...run.inputs.request, purpose } } };
  board.store.runs.save(made);
  return made;
}

function printRuns({ store }: SampleBoard, now: number, filter = {}) {
  return formatRuns(listRuns(store, { limit: 9, ...filter }, now), now).replace(/ +/g, " ");
}

describe("a run's lanes", () => {
  it.each([
    ["crashes", ended("failed", 5), "failed"],
    ["says nothing", ended("completed", 5), "failed"],
    ["runs out of time", ended("timed-out", 5), "timed-out"],
    ["gives its opinion", ended("completed", 5, { report: { verdict: "approve" } }), "no-changes"],
  ])("a review that %s is the reviewer's run", async (_, result, outcome) => {
    const board = sampleBoard();
    board.finish(runWith(board, "review", ["claude"], [["review.agent", "claude", agent("review"), result]]));
    expect(listRuns(board.store, { limit: 1 }, 0)).toMatchObject([{ lane: "claude", outcome, otherLanes: [] }]);
    expect(await watchEndedRuns(board.store, 0)(board.now)).toMatchObject([{ lane: "claude", outcome }]);
  });

  it("a live race is under a lane that is still in it, whose clock goes on while it is quiet", async () => {
    const board = sampleBoard();
    const { startedAt } = runWith(
      board,
      "race",
      ["codex", "claude"],
      [
        ["race.codex.work.agent", "codex", agent(), ended("failed", 20, { dollars: 0.5 })],
        ["race.claude.work.agent", "claude", agent()],
      ],
    );
    expect(printRuns(board, startedAt + 70_000)).toMatch(
      /claude race running .* 30s .*\n with codex race failed 20s \$0.50/,
    );
    expect(printRuns(board, startedAt + 80_000, { lane: "codex", outcome: "failed" })).toContain(" 40s ");
    const { text } = await serve(board);
    expect(readable(await text("/runs"))).toContain("Running claude with codex (race) Failed");
    expect(readable(await text("/lanes"))).toMatch(/ codex (?:(?!Task 1).)* claude .*Task 1/);
  });

  it("each has a heading in the log whenever it takes over from another", () => {
    const board = sampleBoard();
    const entries = ["codex", "claude"].map((lane) => [`race.${lane}.work.agent`, lane, agent()]);
    const { id, steps } = runWith(board, "race", ["codex", "claude"], entries);
    for (const index of [0, 0, 1, 0]) board.logs.append(id, `from ${index}\n`, steps[index].input);
    expect(readLog(board.logs.path(id), 0).text.replace(/^\[laneway\] == (.*):.*/gm, "$1")).toBe(
      "Agent (codex)\nfrom 0\nfrom 0\nAgent (claude)\nfrom 1\nAgent (codex)\nfrom 0\n",
    );
  });
});

it("a timeline has each phase's time and cost, and takes a failing test proof for a good one", async () => {
  const board = sampleBoard();
  const checks = (purpose: string) => ({ kind: "checks", purpose, checks: [] });
  const found = (status: string) =>
    ended("completed", 9, { checks: [{ name: "test", status, seconds: 9, output: "" }] });
  const run = runWith(
    board,
    "work",
    ["codex"],
    [
      ["work.agent", "codex", agent(), ended("completed", 50, { setupSeconds: 20, dollars: 1.25 })],
      ["work.checks", "codex", checks("change"), found("failed")],
      ["repair.agent", "codex", agent(), ended("completed", 10)],
      ["work.proof.checks", "codex", checks("proof"), found("failed")],
    ],
  );
  run.steps.push({ name: "review.slot", kind: "slot", input: { lanes: ["claude"], optional: true } });
  board.store.runs.save(run);

  const phases = readTimeline(run, run.startedAt + 200_000);
  expect(phases.map(({ title, status, seconds, dollars }) => [title, status, seconds, dollars])).toEqual([
    ["Set-up", "done", 20, null],
    ["Agent", "done", 30, 1.25],
    ["Checks", "failed", 9, null],
    ["Check repair", "done", 10, null],
    ["Test proof", "done", 9, null],
    ["Wait for a lane", "running", 11, null],
  ]);
  const page = readable(await (await serve(board)).text("/cards/1/1"));
  expect(page).toMatch(/1m 18s · at least \$1\.25 .* Agent codex 30s \$1\.25 .* Check repair codex 10s – /);
});

it("a card's links name a run only where its address does", async () => {
  const board = sampleBoard();
  board.run(board.card(1), { outcome: "failed" });
  board.running(1);
  const { text } = await serve(board);
  for (const path of ["/", "/lanes", "/cards/1/1"]) expect(await text(path)).toContain('href="/cards/1/1?view=log"');
  expect(await text("/cards/1/1?view=log")).toContain("/runs/run-2/log");
  expect(await text("/cards/1/1?run=run-1&view=log")).toMatch(/an earlier run.*run=run-1&amp;view=diff.*run-1\/log/s);
});

it("a huge diff comes in pages, and a large file by itself", async () => {
  const board = sampleBoard();
  board.run(board.merged(1), { handoff: { baseSha: "a", headSha: "b" } });
  const files = Array.from({ length: 150 }, (_, index) => ({
    ...{ path: `file-${index}`, change: "modified", removed: 0 },
    added: index === 101 ? 50_000 : 1,
  }));
  const patchOf = ({ path, added }) => `diff --git a/${path} b/${path}\n@@\n${`+in-${path}\n`.repeat(added)}`;
  const clones = {
    missing: async () => [],
    diff: async () => files,
    patch: async (_id, _from, _to, limit, paths) =>
      files
        .flatMap((file) => (paths.includes(file.path) ? patchOf(file) : []))
        .join("")
        .slice(0, limit),
  };
  const { text } = await serve(board, { clones });

  const second = await text("/cards/1/1?view=diff&page=2");
  expect(readable(second)).toMatch(
    /Files 101 to 150 of 150 .* file-101 \+50000 −0 Show this file alone .*\+in-file-149/,
  );
  expect(second).toContain("?view=diff&amp;file=file-101");
  const alone = await text("/cards/1/1?view=diff&file=file-101");
  expect(alone.match(/\+in-file-101/g)).toHaveLength(5998);
  expect(alone).toContain("too long to show here");
});

describe("what holds lanes back", () => {
  const trouble = { lane: "codex", cause: "out-of-credit", detail: "No credit", retryAt: null } as const;

  it("the operator's pause keeps the lane's trouble, whichever came first, until that lapses", () => {
    const { store, config, now } = sampleBoard();
    const operator = (last?) => pauseByOperator("codex", "Topping up", last, now);
    const paused = operator(operator(planPause(trouble, undefined, 0, now)));
    expect(planPause(trouble, operator(), 0, now)).toEqual(paused);
    store.pauses.set(paused);
    expect(describeHolds(store, config, now).join()).toContain(
      "(Topping up), and because it is out of credit (No credit)",
    );

    const entry = { repositoryId: SHOP, issue: 1, lanes: ["codex"], rank: 0, since: 0, stage: "new", optional: false };
    const [{ waits }] = admit([entry], { slots: [], lastStarts: {}, pauses: [paused] }, config, now);
    expect(explainReason(waits).why).toMatch(/operator paused.*out of credit/);

    store.pauses.set(operator(planPause({ ...trouble, cause: "rate-limited" }, undefined, HOUR, now)));
    expect(describeHolds(store, config, now).join()).toContain("rate limit");
    expect(describeHolds(store, config, now + 2 * HOUR).join()).not.toContain("rate limit");
  });

  it("a spent budget has a notice until midnight", () => {
    const { store, config } = sampleBoard("budgets: { day: { dollars: 5 } }");
    const evening = Date.parse("2026-03-01T21:00Z");
    store.ledger.addSpend(evening, { ...NO_SPEND, dollars: 5.2 });
    expect(describeHolds(store, config, evening).join()).toMatch(/\$5\.20 of \$5\.00.*in 3h.*budgets\.day\.dollars/);
    expect(describeHolds(store, config, evening + 3 * HOUR)).toEqual([]);
  });
});
