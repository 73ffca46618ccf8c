import { existsSync, mkdtempSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import Database from "better-sqlite3";
import { expect, onTestFinished, test } from "vitest";
import { newCard } from "../../src/board/model/card.ts";
import { HeldStore } from "../../src/store/held-store.ts";
import { openStore, STORE_FILE } from "../../src/store/index.ts";
import { findDamage } from "../../src/store/integrity.ts";
import { holdDataFolder, lockDataFolder, tryLockingDataFolder } from "../../src/store/lock.ts";
import { STORE_FORMAT } from "../../src/store/migrations.ts";
import { salvageStore } from "../../src/store/salvage.ts";
import { until } from "../support/until.ts";

const PAGE = 4096;
const CARD = { repositoryId: 7, issue: 1 };

function newFolder() {
  const folder = mkdtempSync(join(tmpdir(), "laneway-store-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** The fixture's store as bytes, with what each of its pages holds. */
function buildSample() {
  const database = new Database(":memory:").exec(
    readFileSync(join(import.meta.dirname, `fixtures/format-${STORE_FORMAT}.sql`), "utf8"),
  );
  const pages = database.prepare("SELECT name, pagetype, pageno FROM dbstat ORDER BY pageno").all();
  return { bytes: database.serialize(), pages, counts: countRows(database) };
}

function countRows(database) {
  const count = (table) => database.prepare(`SELECT count(*) FROM ${table}`).pluck().get();
  const counts = { cards: count("cards"), runs: count("runs"), live: count("runs WHERE live = 1") };
  database.close();
  return counts;
}

function writeZeroed(bytes, pageno) {
  const file = join(newFolder(), STORE_FILE);
  writeFileSync(file, Buffer.from(bytes).fill(0, (pageno - 1) * PAGE, pageno * PAGE));
  return file;
}

test("a zeroed page is noticed wherever it is", () => {
  const { bytes, pages } = buildSample();
  expect(pages.map(({ pagetype }) => pagetype)).toContain("overflow");
  expect(pages.filter(({ pageno }) => findDamage(writeZeroed(bytes, pageno)) === null)).toEqual([]);
});

test("a repair keeps all but the records on the bad page, and never a card without its live run", () => {
  const { bytes, pages, counts } = buildSample();
  function repair({ pageno }) {
    const file = writeZeroed(bytes, pageno);
    const { incomplete, dropped, damagedFile } = salvageStore(file);
    expect([findDamage(file), findDamage(damagedFile)]).toEqual([null, expect.any(String)]);
    const database = new Database(file);
    const running = incomplete && database.prepare("SELECT count(json ->> 'runId') FROM cards").pluck().get();
    return incomplete ? { incomplete, dropped, running, ...countRows(database) } : database.close() && null;
  }
  const find = (name, type) => pages.find((page) => page.name === name && page.pagetype === type);

  expect(repair(find("cards_by_column", "leaf"))).toEqual({
    incomplete: [],
    dropped: { cards: 0, runs: 0 },
    running: 1,
    ...counts,
  });
  expect(repair(find("runs", "overflow"))).toMatchObject({ incomplete: ["runs"], runs: counts.runs - 1 });
  expect(repair(find("runs", "internal"))).toMatchObject({
    cards: counts.cards - 1,
    running: 0,
    runs: 0,
    dropped: { cards: 1, runs: 0 },
  });
  expect(repair(find("cards", "internal"))).toMatchObject({
    cards: 0,
    live: 0,
    runs: counts.runs - 1,
    dropped: { cards: 0, runs: 1 },
  });
  const { cards, live, running } = repair(find("cards", "leaf"));
  expect([cards > 0, live]).toEqual([true, running]);
  expect(repair({ pageno: 1 })).toBeNull();
});

test("a large store is checked by another process, and its fault ends when the file is sound again", async () => {
  const folder = newFolder();
  const filling = openStore(folder);
  filling.runs.saveAttachment("run", "large", Buffer.alloc(9_000_000, 1));
  filling.close();
  const bytes = readFileSync(filling.file);
  writeFileSync(filling.file, Buffer.from(bytes).fill(0, 1000 * PAGE, 1001 * PAGE));

  const store = openStore(folder);
  onTestFinished(() => store.close());
  store.check();
  expect(() => store.check({ whole: true })).toThrow(/laneway\.db is damaged.*laneway repair/);
  await store.checkInBackground(new AbortController().signal);
  expect(store.fault.cause).toBe("store-damaged");
  writeFileSync(store.file, bytes);
  await store.checkInBackground(new AbortController().signal);
  expect(store.fault).toBeNull();
});

/** Gives the fault with which a server's store closes after `interfere`. */
async function loseStore(folder, interfere) {
  const store = openStore(folder, { holdsLock: true });
  store.cards.save(newCard(CARD, 5));
  let fault = null;
  const held = new HeldStore(store, (found) => {
    fault = found;
  });
  interfere(store.file);
  await until("the loss to be noticed", () => fault);
  store.cards.save(newCard({ ...CARD, issue: 2 }, 5));
  await held.close();
  return fault;
}

function countCards(file) {
  return countRows(new Database(file)).cards;
}

test.each(["", "-wal"])(
  "laneway.db%s, deleted under a server, is written again with all its records",
  async (ending) => {
    const folder = newFolder();
    const { why, next } = await loseStore(folder, (file) => rmSync(file + ending));
    expect(`${why} ${next}`).toMatch(`laneway.db${ending} was deleted`);
    expect(next).toContain("nothing is lost");
    expect(countCards(join(folder, STORE_FILE))).toBe(2);
  },
);

test("a store that is replaced under a server stays as it was put, and the old one is kept beside it", async () => {
  const [folder, other] = [newFolder(), newFolder()];
  openStore(other).close();
  const { why, next } = await loseStore(folder, (file) => renameSync(join(other, STORE_FILE), file));
  expect(why).toContain("laneway.db was replaced");
  expect([countCards(join(folder, STORE_FILE)), countCards(/are in (.*)\.$/.exec(next)[1])]).toEqual([0, 2]);
});

test("a command makes no store that the running server would never read", () => {
  const folder = newFolder();
  onTestFinished(lockDataFolder(folder));
  expect(() => openStore(folder)).toThrow(/laneway\.db is missing, although a Laneway is running/);
});

test("a lock file that is deleted is locked again, and its holder is told if another was quicker", async () => {
  const folder = newFolder();
  const file = join(folder, "instance.lock");
  const faults = [];
  onTestFinished(holdDataFolder(folder, (fault) => faults.push(fault)));
  rmSync(file);
  await until("the lock to be made again", () => existsSync(file));
  expect([tryLockingDataFolder(folder), faults]).toEqual([null, []]);

  rmSync(file);
  onTestFinished(lockDataFolder(folder));
  await until("the loss to be noticed", () => faults[0]);
  expect(faults).toMatchObject([{ cause: "lock-lost", why: expect.stringContaining("another Laneway has taken") }]);
});
