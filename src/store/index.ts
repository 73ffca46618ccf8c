import { existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import { CardStore } from "./cards.ts";
import { CheckStore } from "./checks.ts";
import { DirtyStore } from "./dirty.ts";
import { Ledger, PauseStore, WriteLog } from "./limits.ts";
import { formatOf, migrate, STORE_FORMAT } from "./migrations.ts";
import { MoveStore } from "./moves.ts";
import { Outbox } from "./outbox.ts";
import { ProblemStore } from "./problems.ts";
import { RepositoryStore } from "./repositories.ts";
import { RunStore } from "./runs.ts";
import { ScheduleStore } from "./schedules.ts";
import { SearchStore } from "./search.ts";
import { Sql } from "./sql.ts";

export const STORE_FILE = "laneway.db";

/** What happened. Every call is synchronous and durable when it returns. */
export class Store {
  readonly repositories: RepositoryStore;
  readonly cards: CardStore;
  readonly runs: RunStore;
  readonly schedules: ScheduleStore;
  readonly search: SearchStore;
  readonly checks: CheckStore;
  readonly dirty: DirtyStore;
  readonly moves: MoveStore;
  readonly outbox: Outbox;
  readonly problems: ProblemStore;
  readonly pauses: PauseStore;
  readonly ledger: Ledger;
  readonly #database: Database.Database;
  readonly #sql: Sql;

  constructor(database: Database.Database) {
    this.#database = database;
    this.#sql = new Sql(database);
    this.repositories = new RepositoryStore(this.#sql);
    this.cards = new CardStore(this.#sql);
    this.runs = new RunStore(this.#sql);
    this.schedules = new ScheduleStore(this.#sql);
    this.search = new SearchStore(this.#sql);
    this.checks = new CheckStore(this.#sql);
    this.dirty = new DirtyStore(this.#sql);
    this.moves = new MoveStore(this.#sql);
    this.outbox = new Outbox(this.#sql);
    this.problems = new ProblemStore(this.#sql);
    this.pauses = new PauseStore(this.#sql);
    this.ledger = new Ledger(this.#sql);
  }

  writeLog(caller: string): WriteLog {
    return new WriteLog(this.#sql, caller);
  }

  transaction<Result>(work: () => Result): Result {
    return this.#sql.transaction(work);
  }

  async backup(file: string): Promise<void> {
    await this.#database.backup(file);
  }

  close(): void {
    this.#database.close();
  }
}

/** For a command that must not create or upgrade the store. Null where there is none of this release's format. */
export function openCurrentStore(dataDir: string): Store | null {
  const file = join(dataDir, STORE_FILE);
  if (!existsSync(file)) return null;
  const database = new Database(file);
  if (formatOf(database) === STORE_FORMAT) return new Store(database);
  database.close();
  return null;
}

/** Opens the store, creating or upgrading it. Commands may do so while the server runs, which `holdsLock`. */
export function openStore(dataDir: string, { holdsLock = false }: { holdsLock?: boolean } = {}): Store {
  mkdirSync(dataDir, { recursive: true, mode: 0o700 });
  const file = join(dataDir, STORE_FILE);
  const database = new Database(file);
  try {
    // A consumed order must survive a power cut, or its run would be paid for twice.
    database.pragma("synchronous = FULL");
    migrate(database, holdsLock);
    database.pragma("journal_mode = WAL");
    return new Store(database);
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
