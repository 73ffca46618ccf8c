import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import Database from "better-sqlite3";
import { expect, onTestFinished, test } from "vitest";
import { decide } from "../../src/board/decide.ts";
import { newCard } from "../../src/board/model/card.ts";
import { COLUMNS } from "../../src/board/model/column.ts";
import { handoffSchema } from "../../src/board/model/handoff.ts";
import { concludeAfterError } from "../../src/board/run/internal-error.ts";
import { planNextSteps } from "../../src/board/run/plan.ts";
import { operatorSchema } from "../../src/config/operator.ts";
import { DEFAULT_REPOSITORY_CONFIG } from "../../src/config/repository.ts";
import { loadFacts } from "../../src/coordinator/decide.ts";
import { openStore, STORE_FILE } from "../../src/store/index.ts";
import { lockDataFolder } from "../../src/store/lock.ts";
import { STORE_FORMAT } from "../../src/store/migrations.ts";
import { sampleRun } from "../support/records.ts";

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

function contentsOf(file) {
  const database = new Database(file, { readonly: true });
  const tables = database.prepare("SELECT name FROM sqlite_schema WHERE type = 'table' ORDER BY name").pluck().all();
  const rows = tables.map((table) => database.prepare(`SELECT * FROM ${table}`).all());
  const format = database.pragma("user_version", { simple: true });
  database.close();
  return { format, tables, rows };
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
  const config = operatorSchema.parse({
    lanes: { coder: { agent: "command", command: ["true"] } },
    logRetention: "7d",
  });
  const cards = COLUMNS.flatMap((column) => store.cards.inColumn(column));
  expect(cards.map(({ column }) => column)).toEqual(["waiting", "running", "review", "blocked", "done"]);

  for (const card of cards) {
    const now = store.cards.snapshot(card).readAt;
    expect(Object.keys(card)).toEqual(expect.arrayContaining(Object.keys(newCard(card, now))));
    expect(decide(loadFacts(store, card, now), config, now).card.column).toBe(card.column);
  }
  const [live] = store.runs.live();
  const ended = [...store.runs.since(0)].filter(({ id }) => id !== live.id);
  expect(planNextSteps(live).steps.map(({ kind }) => kind)).toEqual(["job"]);
  expect(ended.map((run) => handoffSchema.parse(run.conclusion.handoff).outcome).sort()).toEqual([
    "changed",
    "changed",
    "needs-input",
  ]);

  expect(store.search.countRuns({ lane: "coder", outcome: "changed" })).toBe(2);
  expect(store.search.countCards({ needsPerson: true })).toBe(2);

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

test("an upgrade first takes a backup that is the old store, whole", async () => {
  const sql = await fixture(1);
  const folder = folderWith(sql);
  opened(folder);
  expect(contentsOf(join(folder, "laneway-format-1.db"))).toEqual(contentsOf(join(folderWith(sql), STORE_FILE)));
});

test("an upgrade that fails changes nothing, and says so", async () => {
  const folder = folderWith(`${await fixture(1)}; UPDATE runs SET json = '{}' WHERE live = 1`);
  const before = contentsOf(join(folder, STORE_FILE));
  expect(() => openStore(folder)).toThrow(/could not be upgraded from format 1, and is unchanged/);
  expect(contentsOf(join(folder, STORE_FILE))).toEqual(before);
});

test("a command does not upgrade the store under an older server", async () => {
  const folder = folderWith(await fixture(1));
  onTestFinished(lockDataFolder(folder));
  expect(() => openStore(folder)).toThrow(/older Laneway is still running.*Restart it on this release/);
  expect(existsSync(join(folder, "laneway-format-1.db"))).toBe(false);
  expect(contentsOf(join(folder, STORE_FILE)).format).toBe(1);
});

test("a config that was broken at the upgrade keeps its last valid settings, and a run keeps its own", async () => {
  const settings = `'$.config.labels.done', 'shipped', '$.config.checks', json('{"lint": {"run": "x: #y", "timeout": 90500}}')`;
  const folder = folderWith(`${await fixture(1)};
    UPDATE repositories SET json = json_set(json, ${settings}, '$.configText', 'checks: [', '$.configProblem', 'Broken');
    UPDATE runs SET json = json_set(json, ${settings.replaceAll("$.", "$.terms.")})`);
  const store = opened(folder);
  const [repository] = store.repositories.all();
  const labels = { ...DEFAULT_REPOSITORY_CONFIG.labels, done: "shipped" };
  const releasedDefaults = { title: "{title}", commitMessage: "{title}" };
  const expected = {
    ...DEFAULT_REPOSITORY_CONFIG,
    ...releasedDefaults,
    labels,
    checks: { lint: { run: "x: #y", timeout: 90_500 } },
  };
  expect([repository.config, store.runs.live()[0].inputs.config]).toEqual([expected, expected]);
  expect(repository.configProblem).toContain("not valid YAML");
});

test("a config that an older release refused is in use as soon as this one can read it", async () => {
  const edit = `json_set(json, '$.configText', 'signOff: true', '$.configProblem', 'There is no key signOff')`;
  const [repository] = opened(
    folderWith(`${await fixture(1)}; UPDATE repositories SET json = ${edit}`),
  ).repositories.all();
  expect(repository).toMatchObject({
    config: { signOff: true },
    configProblem: null,
    validConfigText: "signOff: true",
  });
});

test("a run whose config this release refuses is still read, and goes no further", () => {
  const { runs } = opened();
  const run = sampleRun(CARD, { id: "run" });
  runs.save({ ...run, inputs: { ...run.inputs, configText: "checks: 3" } });
  expect(planNextSteps(runs.live()[0]).conclusion.reason.params.detail).toContain("laneway.yml:1: checks");
});

test("a record that is not what its schema says is refused where it is read, by name", () => {
  const { cards } = opened();
  cards.save({ ...newCard(CARD, 5), state: { kind: "lost" } });
  expect(() => cards.get(CARD)).toThrow(/laneway\.db holds a record.*state\.kind.*"issue":1.*Restore a backup/);
});

test("a card with unread news is not mirrored, and holds up no other card's writes", () => {
  const { outbox, dirty } = opened();
  const write = { type: "add-label", number: 1, label: "board:ready" };
  for (const issue of [1, 2])
    outbox.put({ ...CARD, issue }, 1, [{ key: "label", mirrors: true, priority: "state", write }]);
  dirty.mark({ kind: "card", ...CARD });
  expect(outbox.next(1, 0).card.issue).toBe(2);
});

test("a damaged store is refused with the ways out", () => {
  const folder = newFolder();
  writeFileSync(join(folder, STORE_FILE), "not a database, though long enough to have a header");
  expect(() => openStore(folder)).toThrow(/laneway\.db is damaged.*laneway repair.*Restore a backup/);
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
  const run = sampleRun(CARD, { id: "" });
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
  const effect = (key, mirrors) => ({
    key,
    mirrors,
    priority: "state",
    write: { type: "add-label", number: 1, label: key },
  });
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

test("a step that lists many files is stored once, stays whole for replays, and is cut once its run has concluded", () => {
  const folder = newFolder();
  const store = opened(folder);
  const files = Array.from({ length: 1500 }, (_, n) => ({ path: `${n}`, added: 1, removed: 0, change: "added" }));
  const paths = files.map(({ path }) => path);
  const steps = [
    { name: "work.diff", kind: "diff", input: { from: "a", to: "b" }, result: files },
    { name: "proof.overlay", kind: "overlay", input: { base: "a", from: "b", paths }, result: "c" },
    { name: "proof.patch", kind: "patch", input: { from: "a", to: "b", limit: 9, paths } },
  ];
  store.runs.save({ ...sampleRun(CARD, { id: "run" }), steps });
  const database = new Database(join(folder, STORE_FILE));
  onTestFinished(() => database.close());
  const listRows = () => database.prepare("SELECT rowid, name FROM attachments ORDER BY rowid").all();
  const rows = listRows();
  expect(rows).toHaveLength(2);

  const restarted = opened(folder);
  restarted.runs.updateStep("run", steps[2], (step) => Object.assign(step, { startedAt: 1 }));
  restarted.runs.save(restarted.runs.live()[0]);
  expect(listRows()).toEqual(rows);
  expect(database.prepare("SELECT json_array_length(json, '$.steps[0].result') FROM runs").pluck().get()).toBe(20);
  const run = restarted.runs.get("run");
  expect(run.steps).toMatchObject(steps);
  expect(restarted.runs.get("run").steps[0].result).toBe(run.steps[0].result);

  restarted.runs.save({ ...run, conclusion: concludeAfterError(run, "") });
  expect(restarted.runs.get("run").steps[0].result).toEqual(files.slice(0, 1000));
});
