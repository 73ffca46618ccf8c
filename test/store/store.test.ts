import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import Database from "better-sqlite3";
import { expect, onTestFinished, test } from "vitest";
import { decide } from "../../src/board/decide.ts";
import { newCard } from "../../src/board/model/card.ts";
import { COLUMNS } from "../../src/board/model/column.ts";
import { handoffSchema } from "../../src/board/model/handoff.ts";
import { nextSteps } from "../../src/board/plans/plan.ts";
import { operatorSchema } from "../../src/config/operator.ts";
import { loadFacts } from "../../src/coordinator/facts.ts";
import { openStore, STORE_FILE } from "../../src/store/index.ts";
import { lockDataFolder } from "../../src/store/lock.ts";
import { STORE_FORMAT } from "../../src/store/migrations.ts";

const CARD = { repositoryId: 7, issue: 1 };

function newFolder() {
  const folder = mkdtempSync(join(tmpdir(), "laneway-store-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

function opened(folder = newFolder()) {
  const store = openStore(folder);
  onTestFinished(() => store.close());
  return store;
}

function folderWith(sql) {
  const folder = newFolder();
  new Database(join(folder, STORE_FILE)).exec(sql).close();
  return folder;
}

const FORMATS = Array.from({ length: STORE_FORMAT }, (_, index) => index + 1);

/** A new format's fixture is written by `NEW_FIXTURE=1`. A released one is never made again. */
async function fixture(format) {
  const file = join(import.meta.dirname, `fixtures/format-${format}.sql`);
  if (process.env.NEW_FIXTURE && format === STORE_FORMAT) {
    const { sampleStore } = await import("./sample.ts");
    writeFileSync(file, await sampleStore());
  }
  return readFileSync(file, "utf8");
}

test.each(FORMATS)("a store of format %i opens whole, and its cards and runs carry on", async (format) => {
  const store = opened(folderWith(await fixture(format)));
  const config = operatorSchema.parse({ lanes: { coder: { agent: "command", command: ["true"] } } });
  const cards = COLUMNS.flatMap((column) => store.cards.inColumn(column));
  expect(cards.map(({ column }) => column)).toEqual(["waiting", "running", "review", "blocked", "done"]);

  for (const card of cards) {
    const now = store.cards.snapshot(card).readAt;
    expect(Object.keys(card)).toEqual(expect.arrayContaining(Object.keys(newCard(card, now))));
    expect(decide(loadFacts(store, card, now), config, now).card.column).toBe(card.column);
  }
  const [live] = store.runs.live();
  const ended = [...store.runs.since(0)].filter(({ id }) => id !== live.id);
  expect(nextSteps(live).steps.map(({ kind }) => kind)).toEqual(["job"]);
  expect(ended.map((run) => handoffSchema.parse(run.conclusion.handoff).outcome).sort()).toEqual([
    "changed",
    "changed",
    "needs-input",
  ]);

  const [repository] = store.repositories.all();
  expect(repository.fullName).toBe("acme/shop");
  expect(store.repositories.bookmark(repository.id, "issues")).not.toBeNull();
  expect(store.cards.dependents(cards[2])).toMatchObject([{ issue: cards[0].issue }]);
  expect(store.outbox.next(repository.installationId, Number.MAX_SAFE_INTEGER).write.type).toBe("react");
  expect(store.dirty.all()).toHaveLength(1);
  expect(store.pauses.all()).toMatchObject([{ lane: "coder" }]);
  expect(store.ledger.spent(live.startedAt).runs).toBe(4);
  expect(store.ledger.refusals(repository.id, live.startedAt)).toBe(1);
  expect([...store.runs.attachment(live.id, "image.png")]).toEqual([1, 2, 3]);
});

test("a newer format is refused, and left as it is", () => {
  const folder = folderWith(`CREATE TABLE future (a); PRAGMA user_version = ${STORE_FORMAT + 1}`);
  const before = readFileSync(join(folder, STORE_FILE));
  expect(() => openStore(folder)).toThrow(/from a newer Laneway.*Upgrade Laneway, or restore a backup/);
  expect(readFileSync(join(folder, STORE_FILE)).equals(before)).toBe(true);
});

test("a damaged store is refused with the ways out", () => {
  const folder = newFolder();
  writeFileSync(join(folder, STORE_FILE), "not a database, though long enough to have a header");
  expect(() => openStore(folder)).toThrow(/laneway\.db is damaged.*Restore a backup/);
});

test("a backup of an open store has what was last written", async () => {
  const store = opened();
  store.cards.save(newCard(CARD, 5));
  const elsewhere = newFolder();
  await store.backup(join(elsewhere, STORE_FILE));
  expect(opened(elsewhere).cards.get(CARD)).toEqual(newCard(CARD, 5));
});

test("a card cannot have two live runs", () => {
  const { runs } = opened();
  const run = { ...CARD, startedAt: 0, endedAt: null, holding: [] };
  runs.save({ ...run, id: "first" });
  expect(() => runs.save({ ...run, id: "second" })).toThrow(/UNIQUE/);
  runs.save({ ...run, id: "first", endedAt: 1 });
  runs.save({ ...run, id: "second" });
  expect(runs.live()).toMatchObject([{ id: "second" }]);
});

test("a mark that is made during a read outlives that read", () => {
  const { dirty } = opened();
  const subject = { kind: "card", ...CARD };
  dirty.mark(subject);
  const mark = dirty.get(subject);
  dirty.mark(subject);
  dirty.clear(mark);
  expect(dirty.get(subject)).not.toBeNull();
});

test("a write is queued once for its key, and one that only mirrors the card gives way to the next", () => {
  const { outbox } = opened();
  const effect = (key, mirrors) => ({ key, mirrors, priority: "state", write: { type: "add-label", label: key } });
  outbox.put(CARD, 1, [effect("handoff", false), effect("ready", true)]);
  outbox.finish(outbox.next(1, 0));
  outbox.put(CARD, 1, [effect("handoff", false), effect("running", true)]);
  expect([outbox.size(), outbox.next(1, 0).key]).toEqual([1, "running"]);
});

test("a data folder has one holder at a time", () => {
  const folder = newFolder();
  const release = lockDataFolder(folder);
  expect(() => lockDataFolder(folder)).toThrow("Another Laneway is already running");
  release();
  lockDataFolder(folder)();
});
