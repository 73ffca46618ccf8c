import { setImmediate } from "node:timers/promises";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { leaveEndedPullRequest } from "../../src/board/model/card.ts";
import { because } from "../../src/board/model/reason.ts";
import { UNKNOWN_USAGE } from "../../src/board/model/usage.ts";
import { reportPages } from "../../src/dashboard/pages/report.ts";
import { readRetrospective } from "../../src/reports/retrospective.ts";
import { formatRetrospective } from "../../src/reports/retrospective-markdown.ts";
import { DAY, type SampleBoard, SITE, sampleBoard } from "./sample.ts";

function week(board: SampleBoard, repositoryId?: number) {
  return readRetrospective(board, board.now - 7 * DAY, board.now, repositoryId);
}

function raceOf(picked: string) {
  const entry = { outcome: "changed", branch: null, checks: "passed", testProof: null, lines: 10 } as const;
  return { race: ["codex", "claude"].map((lane) => ({ ...entry, lane, picked: lane === picked })) };
}

describe("the retrospective", () => {
  it("gives each dispatched task one fate, and leaves out cards that never ran", async () => {
    const board = sampleBoard();
    board.run(board.merged(1));
    board.run(board.card(2, { column: "done" }));
    board.run(board.card(3, { column: "blocked" }), { outcome: "failed" });
    board.run(board.card(4, { column: null }));
    board.run(board.card(5, { column: "review" }));
    board.running(6);
    board.card(7, { column: "ready" });

    expect((await week(board)).total).toMatchObject({
      dispatched: 6,
      merged: 1,
      closed: 1,
      deferred: 2,
      open: 2,
      passedOn: 0,
    });
  });

  it("judges a first pass only once it is settled", async () => {
    const board = sampleBoard();
    const untouched = board.merged(1);
    for (const purpose of ["work", "review", "resolve-conflict", "publish"] as const) board.run(untouched, { purpose });
    const revised = board.card(2, { column: "review" });
    for (const purpose of ["work", "revise"] as const) board.run(revised, { purpose });
    board.run(board.card(3, { column: "blocked" }), { outcome: "failed" });
    board.run(board.card(4, { column: "review" }));

    expect((await week(board)).total.firstPass).toEqual({ accepted: 1, judged: 3, rate: 1 / 3 });
  });

  it("does not hold a failed set-up against a lane's first pass", async () => {
    const board = sampleBoard();
    const card = board.merged(1);
    const failed = board.run(card, { outcome: "failed" });
    failed.conclusion.reason = because("setupFailed", { detail: "" });
    board.store.runs.save(failed);
    board.run(card);

    expect((await week(board)).total.firstPass).toEqual({ accepted: 1, judged: 1, rate: 1 });
  });

  it("charges a merged pull request with its failed attempts, and with its runs from before the period", async () => {
    const board = sampleBoard();
    const old = board.merged(1, { createdAt: board.now - 30 * DAY });
    board.run(old, { ago: 20 * DAY, outcome: "failed", seconds: 100, dollars: 2 });
    board.run(old, { seconds: 200, dollars: 3, lines: 30 });
    board.run(board.merged(2), { seconds: 100, dollars: 1, lines: 10 });
    board.run(board.merged(3, { createdAt: board.now - 30 * DAY }), { ago: 20 * DAY });

    const { total, byDay } = await week(board);
    expect(total.perMerged).toEqual({
      runs: 1.5,
      seconds: 200,
      dollars: 3,
      dollarsAtLeast: 3,
      lines: 20,
      priced: 2,
      incomplete: 0,
    });
    expect(byDay).toMatchObject([{ delivered: 2, unfinished: 0 }]);
  });

  it("keeps an unknown cost unknown, and out of the mean", async () => {
    const board = sampleBoard();
    board.run(board.merged(1), { lane: "codex", dollars: null });
    board.run(board.merged(2), { lane: "claude", dollars: 4 });
    const partly = board.merged(3);
    board.run(partly, { lane: "claude", dollars: null, outcome: "failed" });
    board.run(partly, { lane: "claude", dollars: 1 });

    const report = await week(board);
    expect(report.total).toMatchObject({ perMerged: { dollars: 4, priced: 1 }, spent: { dollars: 5, unpriced: 2 } });
    expect(report.byLane[1]).toMatchObject({ lane: "codex", perMerged: { dollars: null }, spent: { dollars: null } });
    expect(formatRetrospective(report)).toContain("at least $5.00");
    expect(formatRetrospective(report)).not.toContain("$0.00");
  });

  it("gives a cost that is only partly known as a lower bound, with the count", async () => {
    const board = sampleBoard();
    for (const issue of [1, 2, 3, 4]) board.run(board.merged(issue), { dollars: 2 });
    const usage = { ...UNKNOWN_USAGE, seconds: 60, dollars: 0.5, partial: true };
    board.run(board.merged(5), { handoff: { usage } });
    board.run(board.card(6), { purpose: "ask", handoff: { usage } });

    const report = await week(board);
    expect(report.byLane[0]).toMatchObject({
      perMerged: { dollars: 2, priced: 4, dollarsAtLeast: 1.7, incomplete: 1 },
      spent: { dollars: 8.5, unpriced: 0, partial: 1 },
    });
    const text = formatRetrospective(report);
    expect(text).toContain("cost at least $1.70 (1 of 5 incomplete)");
    expect(text).toContain("at least $8.50 (1 of 5 runs incomplete)");
    expect(text).toContain("at least $0.50 (1 of 1 run incomplete)");
    const page = (await reportPages(board)(7, board.now)).body.join("");
    expect(page).toMatch(/Cost per merged PR.*at least \$1\.70.*1 of 5 incomplete/s);
    expect(page).toContain("at least $1.70 (1 of 5 incomplete)");
  });

  it("keeps the merge of a card that is reopened and run again, and counts the new work as another task", async () => {
    const board = sampleBoard();
    const merged = board.merged(1);
    board.run(merged, { dollars: 2, ago: 3 * DAY });
    const reopened = leaveEndedPullRequest({ ...merged, pullRequest: { ...merged.pullRequest, ended: true } });
    board.store.cards.save({ ...reopened, column: "review" });
    const again = board.run(reopened, { lane: "claude", dollars: 5 });
    again.inputs.card.generation = reopened.branch.generation;
    board.store.runs.save(again);

    expect(await week(board)).toMatchObject({
      total: { dispatched: 2, merged: 1, open: 1, firstPass: { accepted: 1, judged: 1 }, perMerged: { dollars: 2 } },
      byLane: [
        { lane: "claude", merged: 0, open: 1 },
        { lane: "codex", merged: 1, passedOn: 0 },
      ],
    });
    expect((await readRetrospective(board, board.now - DAY, board.now)).total).toMatchObject({
      dispatched: 1,
      open: 1,
    });
  });

  it("reads each run once, and lets other work in between", async () => {
    const board = sampleBoard();
    for (const purpose of ["plan", "work", "check"] as const) board.run(board.merged(1), { purpose });
    board.run(board.merged(2));
    const parse = vi.spyOn(JSON, "parse");
    let clock = 0;
    const now = vi.spyOn(performance, "now").mockImplementation(() => (clock += 100));
    onTestFinished(() => [parse, now].forEach((spy) => void spy.mockRestore()));
    const countRunsRead = () => parse.mock.calls.filter(([json]) => json.includes('"planVersion"')).length;

    const reading = week(board);
    await setImmediate();
    expect(countRunsRead()).toBeLessThan(4);
    await reading;
    expect(countRunsRead()).toBe(4);
  });

  it("holds a task against the lane that failed it, and credits the lane that took it over", async () => {
    const board = sampleBoard();
    const card = board.merged(1);
    board.run(card, { lane: "codex", outcome: "failed", dollars: 1 });
    board.run(card, { lane: "claude", dollars: 5 });

    expect(await week(board)).toMatchObject({
      total: { dispatched: 1, firstPass: { rate: 0 }, perMerged: { dollars: 6 } },
      byLane: [
        { lane: "claude", merged: 1, firstPass: { rate: 1 }, perMerged: { dollars: 5 } },
        { lane: "codex", merged: 0, passedOn: 1, firstPass: { rate: 0 }, spent: { dollars: 1 } },
      ],
    });
  });

  it.each([
    [{ lines: 100 }, "small"],
    [{ lines: 101 }, "medium"],
    [{ lines: 500 }, "medium"],
    [{ lines: 501 }, "large"],
    [{ lines: 5, size: "large" }, "large"],
    [{ lines: 0 }, "unknown"],
  ] as const)("sizes %o as %s", async (details, size) => {
    const board = sampleBoard();
    board.run(board.merged(1), details);
    expect((await week(board)).bySize).toMatchObject([{ size }]);
  });

  it("counts races entered and won, where a person's pick outranks the ranking", async () => {
    const board = sampleBoard();
    board.run(board.merged(1), { purpose: "race", handoff: raceOf("codex") });
    board.run(board.merged(2), { purpose: "race", handoff: raceOf("codex") });
    const overruled = board.merged(3);
    board.run(overruled, { purpose: "race", handoff: raceOf("codex") });
    board.run(overruled, { purpose: "pick", lane: "claude", dollars: null, handoff: raceOf("claude") });
    board.run(board.card(4, { column: "blocked" }), { purpose: "race", outcome: "failed", handoff: raceOf("codex") });

    expect((await week(board)).byLane).toMatchObject([
      { lane: "claude", merged: 1, races: { entered: 4, won: 1 }, perMerged: { runs: 1, dollars: 1 } },
      { lane: "codex", merged: 2, races: { entered: 4, won: 2 }, passedOn: 0 },
    ]);
  });

  it("counts a review of somebody else's pull request as completed only if it gave an opinion", async () => {
    const board = sampleBoard();
    const card = board.card(1);
    const external = { author: "contributor", description: "", isFork: true };
    for (const said of [{}, { verdict: "approve" }]) {
      const opinion = { lane: "codex", sentBack: false, ...said };
      const run = board.run(card, { purpose: "review", handoff: { opinion } });
      board.store.runs.save({ ...run, inputs: { ...run.inputs, external } });
    }
    expect((await week(board)).checksAndExternal).toMatchObject([{ lane: "codex", runs: 2, completed: 1 }]);
  });

  it("narrows to one repository, and writes Markdown tables", async () => {
    const board = sampleBoard();
    board.run(board.merged(1, { repositoryId: SITE }), { lane: "my_lane", seconds: 330, dollars: 1.5, lines: 42 });
    board.run(board.merged(1));

    expect(formatRetrospective(await week(board, SITE))).toContain(
      [
        "| Lane     | Dispatched | Merged | Deferred |    First pass | Runs / PR | Time / PR | Cost / PR | Lines / PR |",
        "| -------- | ---------: | -----: | -------: | ------------: | --------: | --------: | --------: | ---------: |",
        "| my\\_lane |          1 |      1 |        0 | 100% (1 of 1) |         1 |    5m 30s |     $1.50 |         42 |\n\n",
      ].join("\n"),
    );
  });
});
