import { existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import { clock } from "../clock.ts";
import { type Fault, FaultError } from "../faults.ts";
import { CardStore } from "./cards.ts";
import { CheckStore } from "./checks.ts";
import { DirtyStore } from "./dirty.ts";
import { createDamageError, explainStoreError } from "./faults.ts";
import { assertSound, findDamageInBackground, isSmall } from "./integrity.ts";
import { Ledger, PauseStore, WriteLog } from "./limits.ts";
import { tryLockingDataFolder } from "./lock.ts";
import { formatOf, migrate, STORE_FORMAT } from "./migrations.ts";
import { MoveStore } from "./moves.ts";
import { Outbox } from "./outbox.ts";
import { ProblemStore } from "./problems.ts";
import { ReclaimedStore } from "./reclaimed.ts";
import { RepositoryStore } from "./repositories.ts";
import { RunStore } from "./runs.ts";
import { ScheduleStore } from "./schedules.ts";
import { SearchStore } from "./search.ts";
import { Sql } from "./sql.ts";

export const STORE_FILE = "laneway.db";
/** SQLite's own files beside an open store. */
export const JOURNAL_ENDINGS = ["-wal", "-shm"];

/** How long a write waits for another process's. */
const BUSY_TIMEOUT_MS = 5000;

const LARGEST_IDLE_WAL = 4 * 1024 * 1024;

/** What happened. Every call is synchronous and durable when it returns. */
export class Store {
  readonly repositories: RepositoryStore;
  readonly cards: CardStore;
  readonly runs: RunStore;
  readonly reclaimed: ReclaimedStore;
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
    this.reclaimed = new ReclaimedStore(this.#sql);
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

  get file(): string {
    return this.#database.name;
  }

  /** Why it cannot be used, from a call that fails until `retryWriting` or `checkInBackground` finds that over. */
  get fault(): Fault | null {
    return this.#sql.fault;
  }

  /** After a call has failed, makes a write that changes nothing, to see whether one can be made again. */
  retryWriting(): void {
    if (this.fault === null || this.fault.cause === "store-damaged") return;
    this.#sql.fault = null;
    try {
      this.#sql.guard(() => this.#database.exec(`PRAGMA busy_timeout = 0; PRAGMA user_version = ${STORE_FORMAT}`));
    } catch {
      // It is the `fault` again.
    }
    this.#database.exec(`PRAGMA busy_timeout = ${BUSY_TIMEOUT_MS}`);
  }

  /** Throws if the file is damaged. Reading a large one takes seconds, so that is done only if `whole` is set. */
  check({ whole = false } = {}): void {
    if (whole || isSmall(this.file)) assertSound(this.file);
  }

  /** Reads the whole file without holding the thread for long, and sets or clears `fault`. */
  async checkInBackground(signal: AbortSignal): Promise<void> {
    const damage = await findDamageInBackground(this.file, signal);
    if (damage !== null) this.#sql.fault = createDamageError(this.file, damage).fault;
    else if (this.fault?.cause === "store-damaged") {
      this.#database.pragma("shrink_memory");
      this.#sql.fault = null;
    }
  }

  async backup(file: string): Promise<void> {
    await this.#database.backup(file).catch((error: unknown) => {
      throw explainStoreError(file, error);
    });
  }

  close(): void {
    this.#database.close();
  }
}

/** A new name beside the store, for a copy of it. */
export function nameCopy(file: string, kind: string): string {
  return file.replace(/\.db$/, `-${kind}-${new Date(clock.now()).toISOString().replace(/:|\.\d+/g, "")}.db`);
}

/** For a command that must not create or upgrade the store. Null where there is none of this release's format. */
export function openCurrentStore(dataDir: string): Store | null {
  const file = join(dataDir, STORE_FILE);
  if (!existsSync(file)) return null;
  return connect(file, (database) => {
    if (formatOf(database) === STORE_FORMAT) return new Store(database);
    database.close();
    return null;
  });
}

/** Opens the store, creating or upgrading it. Commands may do so while the server runs, which `holdsLock`. */
export function openStore(dataDir: string, { holdsLock = false }: { holdsLock?: boolean } = {}): Store {
  mkdirSync(dataDir, { recursive: true, mode: 0o700 });
  const file = join(dataDir, STORE_FILE);
  if (!holdsLock && !existsSync(file)) refuseIfInUse(dataDir, file);
  return connect(file, (database) => {
    // A consumed order must survive a power cut, or its run would be paid for twice.
    database.pragma("synchronous = FULL");
    migrate(database, holdsLock);
    database.pragma("journal_mode = WAL");
    // The first read makes the files beside it.
    formatOf(database);
    // Or one large attachment would leave the log at that size.
    database.pragma(`journal_size_limit = ${LARGEST_IDLE_WAL}`);
    return new Store(database);
  });
}

/** A new store would be one that the running Laneway never reads. */
function refuseIfInUse(dataDir: string, file: string): void {
  const unlock = tryLockingDataFolder(dataDir);
  unlock?.();
  if (unlock || existsSync(file)) return;
  throw new FaultError({
    cause: "store-lost",
    why: `${file} is missing, although a Laneway is running on that folder. Nothing was changed.`,
    next: "If that is a worker, run this command on the coordinator. Otherwise restart Laneway, and try again.",
  });
}

function connect<Result>(file: string, prepare: (database: Database.Database) => Result): Result {
  let database: Database.Database | undefined;
  try {
    database = new Database(file, { timeout: BUSY_TIMEOUT_MS });
    return prepare(database);
  } catch (error) {
    database?.close();
    throw explainStoreError(file, error);
  }
}
