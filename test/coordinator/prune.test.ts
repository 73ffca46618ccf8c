import { existsSync, mkdirSync, readdirSync, symlinkSync, utimesSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { NO_SPEND } from "../../src/board/model/usage.ts";
import { decideCard } from "../../src/coordinator/decide.ts";
import { pruneRepository } from "../../src/coordinator/prune.ts";
import { pruneConversations } from "../../src/lanes/agents/conversations.ts";
import { formatDay } from "../../src/reports/figures.ts";
import { describeRemovals } from "../../src/reports/removals.ts";
import { readRetrospective } from "../../src/reports/retrospective.ts";
import { Secrets } from "../../src/secrets.ts";
import { DAY, SHOP, sampleBoard } from "../reports/sample.ts";

/** A board whose clone only notes what it is asked to release. */
function prunableBoard(config = "") {
  const board = sampleBoard(config);
  const { store } = board;
  const released = [];
  const clonePruner = { release: async (_, cards) => void released.push(...cards), prune: async () => {} };

  function finished(issue, details = {}, run = {}) {
    const card = board.merged(issue, { closedAt: board.now - 200 * DAY, ignoredFiles: [], ...details });
    const actor = { login: "maintainer", kind: "person" };
    const text = { nodeId: "", url: "", title: "", body: "", author: actor, state: "completed" };
    const lists = { labels: [], timeline: [], revisions: [], linkedPullRequests: [] };
    const view = { id: issue, number: issue, createdAt: 0, updatedAt: 0, ...text, ...lists };
    const nothing = { pullRequest: null, pullRequestTemplate: null, relatives: null, project: null };
    const readAt = card.state.at ?? 0;
    store.cards.saveSnapshot(card, { readAt, issue: view, defaultBranch: "main", writers: {}, ...nothing });
    const { id } = board.run(card, { ago: 201 * DAY, ...run });
    board.logs.append(id, "output\n");
    return { ...card, hasLog: () => existsSync(board.logs.path(id)) };
  }

  const prune = () =>
    pruneRepository({ ...board, clonePruner }, store.repositories.get(SHOP), store.reclaimed.candidates());
  return { ...board, released, finished, prune };
}

test("a card is reclaimed only when nothing needs it, and its logs stay for logRetention", async () => {
  const board = prunableBoard("logRetention: 365d\n");
  const { store, finished } = board;
  const workspace = { repositoryId: SHOP, key: "1", kind: "worktree" };
  const cards = [
    finished(1),
    finished(2, { workspaces: [{ ...workspace, worker: "big" }] }),
    finished(3, { lastRun: { attempt: 1, lane: "codex", endedAt: 5 } }),
    finished(4, { workspaces: [workspace] }),
    finished(5, { pinned: true }),
    finished(6, { closedAt: board.now - DAY }),
    finished(7, { closedAt: null, column: "review", lastRun: { attempt: 1, lane: "codex", endedAt: 5 } }),
    finished(8),
    finished(9),
  ];
  board.card(10, { blockers: [{ repositoryId: SHOP, issue: 8 }] });
  store.dirty.mark({ kind: "card", repositoryId: SHOP, issue: 9 });
  await board.prune();

  expect(cards.filter((card) => store.reclaimed.at(card)).map(({ issue }) => issue)).toEqual([1, 2, 3]);
  expect(
    board.released.map(({ issue }) => issue),
    "the store lacks the last run of #3",
  ).toEqual([1, 2]);
  expect(cards.every(({ hasLog }) => hasLog())).toBe(true);
  store.cards.save({ ...cards[0], runId: "again" });
  expect(store.reclaimed.at(cards[0])).toBe(null);
});

test("by default logs go with the workspace, but not before the date that was told, nor soon after an upgrade", async () => {
  const { store, config, finished, now, prune, run } = prunableBoard("retention: 10d\n");
  const ages = [11, 9, 9, 200, 200];
  const cards = ages.map((days, index) => finished(index + 1, { closedAt: now - days * DAY }));
  const [, recent, archived, upgraded, askedAbout] = cards;
  run(askedAbout, { purpose: "ask" });
  store.cards.save({ ...archived, state: { ...archived.state, archivedAt: now - DAY } });
  store.runs.save({ ...store.runs.forCard(upgraded)[0], planVersion: 1 });
  await prune();

  expect(cards.map((card) => store.reclaimed.at(card) !== null)).toEqual([true, false, true, true, true]);
  expect(cards.map(({ hasLog }) => hasLog())).toEqual([false, true, true, true, true]);
  const dates = [now + DAY, now + DAY, store.reclaimed.at(upgraded) + 100 * DAY];
  expect([recent, archived, upgraded].map((card) => describeRemovals(store, config, card))).toEqual(
    dates.map((date) => expect.stringContaining(`logs will be deleted on ${formatDay(date)}`)),
  );
});

test("logs go in their time, but not before a retrospective has read them, and the report stays the same", async () => {
  const board = prunableBoard("logRetention: 0s\n");
  const { store, finished, now } = board;
  const configText = 'schedules:\n  lessons: { cron: "0 7 1 * *", title: Learn, body: Learn, context: retrospective }';
  store.repositories.save({ ...store.repositories.get(SHOP), configText });
  const [old, recent] = [finished(1, {}, { dollars: 3, lines: 700 }), finished(2, { closedAt: now - 20 * DAY })];
  const effects = [`handoff:${store.runs.forCard(old)[0].id}`, "note:closing:1"].map((key) => ({
    key,
    priority: "reply",
    mirrors: false,
    write: { type: "comment", number: 1, marker: "", body: "" },
  }));
  store.outbox.put(old, 7, effects);
  await board.prune();
  expect(old.hasLog(), "it has writes to send").toBe(true);
  for (const _ of effects) store.outbox.finish(store.outbox.next(7, now));

  const report = await readRetrospective(board, 0, now);
  await board.prune();
  expect([old, recent].map((card) => [card.hasLog(), store.cards.snapshot(card) !== null])).toEqual([
    [false, false],
    [true, true],
  ]);
  expect(await readRetrospective(board, 0, now)).toEqual(report);
  expect(describeRemovals(store, board.config, old)).toMatch(/logs of its runs were deleted on \d{4}-/);
  expect(store.reclaimed.countPruned(SHOP, 0)).toBe(1);

  store.outbox.put(old, 7, effects);
  expect([store.outbox.size(), store.outbox.next(7, now).key]).toEqual([1, effects[0].key]);
  store.cards.update(old, (card) => Object.assign(card, { gone: "deleted" }));
  decideCard(board, old);
  expect(store.cards.due(now)).toEqual([]);
});

test("daily totals are kept for 400 days, and a date far ahead takes none of the latest", () => {
  const { store, now } = sampleBoard();
  const days = [...Array.from({ length: 400 }, (_, index) => now - (399 - index) * DAY), now + 900 * DAY];
  store.transaction(() => {
    for (const day of days) store.ledger.addSpend(day, { ...NO_SPEND, runs: 1 });
  });
  expect([days[0], days[1], now].map((day) => store.ledger.spent(day).runs)).toEqual([0, 1, 1]);
});

test("a minted token is forgotten two hours after its last use, and no other secret is", () => {
  const time = vi.spyOn(performance, "now").mockReturnValue(0);
  onTestFinished(() => time.mockRestore());
  const secrets = new Secrets();
  secrets.add("the-webhook-secret");
  for (const token of ["token-expired", "token-in-use"]) secrets.addToken(token);
  time.mockReturnValue(DAY / 8);
  for (const token of ["token-in-use", "token-minted"]) secrets.addToken(token);
  expect(secrets.values().sort()).toEqual(["the-webhook-secret", "token-in-use", "token-minted"]);
});

test("old conversations go after a first whole period, and no login or file behind a link does", async () => {
  const { config, folder, now } = sampleBoard();
  const age = (path, days) => utimesSync(path, new Date(now - days * DAY), new Date(now - days * DAY));
  const [codex, claude] = ["codex", "claude"].map((lane) => join(config.dataDir, "homes", lane));
  const files = {
    [join(codex, "sessions/2026/old.jsonl")]: 91,
    [join(codex, "sessions/2026/new.jsonl")]: 89,
    [join(codex, "auth.json")]: 91,
    [join(folder, "outside/thesis.txt")]: 91,
  };
  for (const [file, days] of Object.entries(files)) {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, "");
    age(file, days);
  }
  mkdirSync(claude);
  symlinkSync(join(folder, "outside"), join(claude, "projects"));

  await pruneConversations(config);
  expect(readdirSync(join(codex, "sessions/2026"))).toHaveLength(2);
  age(join(config.dataDir, "conversations.since"), 91);
  await pruneConversations(config);
  expect(Object.keys(files).map(existsSync)).toEqual([false, true, true, true]);
});
