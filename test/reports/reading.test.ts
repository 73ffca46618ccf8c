import { writeFileSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { readBoard } from "../../src/reports/cards.ts";
import { watchEndedRuns } from "../../src/reports/ended-runs.ts";
import { formatRelative, formatSeconds } from "../../src/reports/figures.ts";
import { readLog } from "../../src/reports/log.ts";
import { stripControls } from "../../src/reports/text.ts";
import { listUsage } from "../../src/reports/workspace-usage.ts";
import { DAY, HOUR, SHOP, sampleBoard } from "./sample.ts";

describe("plain text", () => {
  it("drops colours, titles, links and overwriting, and keeps the words", () => {
    const text = "\x1b[31mred\x1b[0m \x1b]0;title\x07\x1b]8;;http://localhost\x07link\x1b]8;;\x07\r\n\t看板\b\u202e";
    expect(stripControls(text)).toBe("red link\n\t看板");
  });

  it("leaves no control character but newline and tab", () => {
    const unit = fc.constantFrom(..."\x1b\x9b\x9d\x07\x00\x7f\r[];0m\\a\n");
    const property = fc.property(fc.string({ unit }), (text) => !/[^\P{Cc}\n\t]/u.test(stripControls(text)));
    fc.assert(property, { seed: 1, numRuns: 500 });
  });
});

describe("figures", () => {
  it.each([
    [null, "–"],
    [0, "0s"],
    [59.6, "1m"],
    [330, "5m 30s"],
    [3660, "1h 1m"],
    [90_000, "1d 1h"],
  ])("writes %s seconds as %s", (seconds, text) => expect(formatSeconds(seconds)).toBe(text));

  it("tells past from future", () => {
    expect([-2.5 * HOUR, -5, 3 * DAY].map((time) => formatRelative(time, 0))).toEqual(["2h ago", "just now", "in 3d"]);
  });
});

describe("reading a log", () => {
  it("carries on from where it was, and starts a cut-off read at a whole line", () => {
    const { logs } = sampleBoard();
    expect(readLog(logs.path("a"), 0)).toEqual({ text: "", next: 0, skipped: false });
    logs.append("a", "один\n");
    const { next } = readLog(logs.path("a"), 0);
    logs.append("a", "два\n");

    expect(readLog(logs.path("a"), next)).toEqual({ text: "два\n", next: 16, skipped: false });
    expect(readLog(logs.path("a"), 0, 11)).toEqual({ text: "два\n", next: 16, skipped: true });
  });

  it("finds the end again after the log was capped", () => {
    const { logs } = sampleBoard();
    const megabyte = `${"x".repeat(1023)}\n`.repeat(1024);
    writeFileSync(logs.path("a"), megabyte.repeat(8));
    logs.append("a", "the last line\n");

    const slice = readLog(logs.path("a"), 8 * megabyte.length);
    expect(slice).toMatchObject({ skipped: true, text: expect.stringMatching(/^x{1023}\n[x\n]*the last line\n$/) });
    expect(readLog(logs.path("a"), slice.next).text).toBe("");
  });
});

it("counts a whole column and reads only its newest cards", () => {
  const board = sampleBoard();
  board.store.transaction(() => {
    for (let issue = 1; issue <= 10_000; issue += 1) board.merged(issue);
  });
  const done = readBoard(board.store, { limit: 2 }, board.now).at(-1);
  expect(done).toMatchObject({ count: 10_000, cards: [{ issue: 10_000, merged: true }, { issue: 9999 }] });
});

it("lists workspaces by removal date, with none for a pinned or open card", async () => {
  const board = sampleBoard();
  const workspaces = [{ repositoryId: SHOP, key: "w", kind: "worktree" } as const];
  board.card(1, { workspaces });
  board.merged(2, { workspaces, closedAt: board.now });
  board.merged(3, { workspaces, closedAt: board.now - DAY });
  board.merged(4, { workspaces, closedAt: board.now, pinned: true });

  expect((await listUsage(board, null)).map(({ issue, removalAt }) => [issue, removalAt])).toEqual([
    [3, board.now + 6 * DAY],
    [2, board.now + 7 * DAY],
    [1, null],
    [4, null],
  ]);
});

it("feeds each ended run once, however long it ran", async () => {
  const board = sampleBoard();
  board.run(board.merged(1), { ago: 1000 });
  const long = board.running(2, {}, {}, 5 * HOUR);
  const feed = watchEndedRuns(board.store, board.now);
  expect(await feed(board.now)).toEqual([]);

  board.finish(long, { outcome: "timed-out" });
  board.finish(board.running(3, {}, {}, 0));
  expect((await feed(board.now + 1000)).map((run) => run.outcome)).toEqual(["timed-out", "changed"]);
  expect(await feed(board.now + 2000)).toEqual([]);
  expect(await feed(board.now + HOUR)).toEqual([]);
});
