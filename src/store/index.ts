import { mkdirSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import type { Store } from "../board/ports/store.ts";
import { cardStore } from "./cards.ts";
import { dirtyStore } from "./dirty.ts";
import { ledger } from "./ledger.ts";
import { migrate } from "./migrations.ts";
import { outbox } from "./outbox.ts";
import { pauseStore } from "./pauses.ts";
import { repositoryStore } from "./repositories.ts";
import { runStore } from "./runs.ts";
import { Sql } from "./sql.ts";

export const STORE_FILE = "laneway.db";

/** Opens the store, creating or upgrading it. Commands may do so while the server runs. */
export function openStore(dataDir: string): Store {
  mkdirSync(dataDir, { recursive: true, mode: 0o700 });
  const database = connect(join(dataDir, STORE_FILE));
  const sql = new Sql(database);
  return {
    repositories: repositoryStore(sql),
    cards: cardStore(sql),
    runs: runStore(sql),
    dirty: dirtyStore(sql),
    outbox: outbox(sql),
    pauses: pauseStore(sql),
    ledger: ledger(sql),
    transaction: (work) => database.transaction(work).immediate(),
    backup: async (file): Promise<void> => {
      await database.backup(file);
    },
    close: () => database.close(),
  };
}

function connect(file: string): Database.Database {
  const database = new Database(file);
  try {
    // A consumed order must survive a power cut, or its run would be paid for twice.
    database.pragma("synchronous = FULL");
    migrate(database);
    database.pragma("journal_mode = WAL");
    return database;
  } catch (cause) {
    database.close();
    if (!(cause instanceof Database.SqliteError && /^SQLITE_(NOTADB|CORRUPT)/.test(cause.code))) throw cause;
    throw new Error(
      `${file} is damaged (${cause.message}). Restore a backup, or move it and its -wal and -shm files away: ` +
        "Laneway then recognises its cards from GitHub.",
      { cause },
    );
  }
}
