import { chmodSync, renameSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Database } from "better-sqlite3";
import { messageOf } from "../errors.ts";
import { migrateToFormat2 } from "./format-2.ts";
import { tryLockingDataFolder } from "./lock.ts";
import { encodeAllParts } from "./runs.ts";

const FORMAT_1 = `
  CREATE TABLE repositories (id INTEGER PRIMARY KEY, full_name TEXT NOT NULL COLLATE NOCASE, json TEXT NOT NULL);
  CREATE TABLE bookmarks (
    repository_id INTEGER NOT NULL, name TEXT NOT NULL, json TEXT NOT NULL, PRIMARY KEY (repository_id, name)
  );

  CREATE TABLE cards (
    repository_id INTEGER NOT NULL, issue INTEGER NOT NULL, column_name TEXT, pull_request INTEGER,
    queued INTEGER NOT NULL, has_workspaces INTEGER NOT NULL, look_again_at INTEGER, json TEXT NOT NULL,
    PRIMARY KEY (repository_id, issue)
  );
  CREATE INDEX cards_by_column ON cards (column_name, repository_id, issue);
  CREATE INDEX cards_by_pull_request ON cards (repository_id, pull_request) WHERE pull_request IS NOT NULL;
  CREATE INDEX cards_queued ON cards (queued) WHERE queued = 1;
  CREATE INDEX cards_with_workspaces ON cards (has_workspaces) WHERE has_workspaces = 1;
  CREATE INDEX cards_due ON cards (look_again_at) WHERE look_again_at IS NOT NULL;
  CREATE TABLE blockers (
    repository_id INTEGER NOT NULL, issue INTEGER NOT NULL,
    blocker_repository_id INTEGER NOT NULL, blocker_issue INTEGER NOT NULL,
    PRIMARY KEY (repository_id, issue, blocker_repository_id, blocker_issue)
  );
  CREATE INDEX blockers_by_blocker ON blockers (blocker_repository_id, blocker_issue);
  CREATE TABLE snapshots (
    repository_id INTEGER NOT NULL, issue INTEGER NOT NULL, read_at INTEGER NOT NULL, json TEXT NOT NULL,
    PRIMARY KEY (repository_id, issue)
  );

  CREATE TABLE runs (
    id TEXT PRIMARY KEY, repository_id INTEGER NOT NULL, issue INTEGER NOT NULL,
    started_at INTEGER NOT NULL, live INTEGER NOT NULL, holding TEXT NOT NULL, json TEXT NOT NULL
  );
  CREATE INDEX runs_by_card ON runs (repository_id, issue, started_at);
  CREATE INDEX runs_by_start ON runs (started_at);
  CREATE UNIQUE INDEX one_live_run_per_card ON runs (repository_id, issue) WHERE live = 1;
  CREATE TABLE attachments (run_id TEXT NOT NULL, name TEXT NOT NULL, bytes BLOB NOT NULL, PRIMARY KEY (run_id, name));

  CREATE TABLE dirty (subject TEXT PRIMARY KEY, version INTEGER NOT NULL, updated_at INTEGER NOT NULL);

  CREATE TABLE outbox (
    id INTEGER PRIMARY KEY AUTOINCREMENT, repository_id INTEGER NOT NULL, issue INTEGER NOT NULL, key TEXT NOT NULL,
    installation_id INTEGER NOT NULL, priority INTEGER NOT NULL, mirrors INTEGER NOT NULL,
    due_at INTEGER NOT NULL DEFAULT 0, tries INTEGER NOT NULL DEFAULT 0, json TEXT NOT NULL,
    UNIQUE (repository_id, issue, key)
  );
  CREATE INDEX outbox_in_order ON outbox (installation_id, priority, id);
  CREATE TABLE sent_effects (
    repository_id INTEGER NOT NULL, issue INTEGER NOT NULL, key TEXT NOT NULL,
    sent_at INTEGER NOT NULL, confirmed INTEGER NOT NULL, PRIMARY KEY (repository_id, issue, key)
  );

  CREATE TABLE pauses (lane TEXT PRIMARY KEY, json TEXT NOT NULL);
  CREATE TABLE daily_spend (day TEXT PRIMARY KEY, json TEXT NOT NULL);
  CREATE TABLE daily_refusals (
    repository_id INTEGER NOT NULL, day TEXT NOT NULL, count INTEGER NOT NULL, PRIMARY KEY (repository_id, day)
  );
`;

/** Each entry takes the store one format further. A released entry is never edited. */
const MIGRATIONS: ((database: Database) => unknown)[] = [
  (database): unknown => database.exec(FORMAT_1),
  migrateToFormat2,
];

export const STORE_FORMAT: number = MIGRATIONS.length;

export function migrate(database: Database, holdsLock: boolean): void {
  const format = formatOf(database);
  if (format === STORE_FORMAT) return;
  if (format > STORE_FORMAT) {
    throw new Error(
      `${database.name} has format ${format}, from a newer Laneway; this one reads up to format ${STORE_FORMAT}. ` +
        "Upgrade Laneway, or restore a backup that this version made. Nothing was changed.",
    );
  }

  const unlock = format === 0 || holdsLock ? null : lockForUpgrade(database);
  try {
    // Another process may have created or upgraded the store meanwhile.
    if (format > 0 && formatOf(database) === format) backUp(database, format);
    const upgrade = database.transaction(() => {
      for (const migration of MIGRATIONS.slice(formatOf(database))) migration(database);
      encodeAllParts(database);
      database.pragma(`user_version = ${STORE_FORMAT}`);
    });
    upgrade.immediate();
  } catch (cause) {
    if (format === 0 || String(Object(cause).code).startsWith("SQLITE_CORRUPT")) throw cause;
    throw new Error(
      `${database.name} could not be upgraded from format ${format}, and is unchanged: ${messageOf(cause)}\n` +
        "An upgrade needs free space for two copies of it. Until this is put right, the earlier release still opens it.",
      { cause },
    );
  } finally {
    unlock?.();
  }
}

/** An older server would go on writing its own format into the upgraded store. */
function lockForUpgrade({ name }: Database): () => void {
  const unlock = tryLockingDataFolder(dirname(name));
  if (unlock) return unlock;
  throw new Error(
    `An older Laneway is still running on ${dirname(name)}. Restart it on this release, which upgrades its store. Nothing was changed.`,
  );
}

/** The copy is whole or absent, and is what the earlier release can be started on again. */
function backUp(database: Database, format: number): void {
  const file = join(dirname(database.name), `laneway-format-${format}.db`);
  const partial = `${file}.partial`;
  rmSync(partial, { force: true });
  database.prepare("VACUUM INTO ?").run(partial);
  chmodSync(partial, 0o600);
  renameSync(partial, file);
}

export function formatOf(database: Database): number {
  return Number(database.pragma("user_version", { simple: true }));
}
