import { mkdirSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import { messageOf } from "../errors.ts";
import type { Fault } from "../faults.ts";
import { HeldFile, WATCH_EVERY_MS } from "./held-file.ts";

const LOCK_FILE = "instance.lock";

/** Claims the data folder for this process and returns its release. */
export function lockDataFolder(dataDir: string): () => void {
  const release = tryLockingDataFolder(dataDir);
  if (release) return release;
  throw new Error(`Another Laneway is already running on ${dataDir}. Stop it, or give this one its own dataDir.`);
}

/**
 * Null while another process has the folder. The claim is SQLite's file lock, which the system drops when the
 * process dies, so no crash leaves a stale one.
 */
export function tryLockingDataFolder(dataDir: string): (() => void) | null {
  mkdirSync(dataDir, { recursive: true, mode: 0o700 });
  return tryLocking(join(dataDir, LOCK_FILE));
}

/** For a server or a worker. A lock file that is deleted is made again, and `onLost` is called if that is too late. */
export function holdDataFolder(dataDir: string, onLost: (fault: Fault) => void): () => void {
  let release = lockDataFolder(dataDir);
  let file = new HeldFile(join(dataDir, LOCK_FILE));
  const timer = setInterval(() => {
    if (file.state === "held") return;
    try {
      const renewed = tryLocking(file.path);
      if (!renewed) throw new Error("another Laneway has taken the folder");
      release();
      release = renewed;
      file = new HeldFile(file.path);
    } catch (error) {
      clearInterval(timer);
      const why = `${file.path} was deleted or replaced, and cannot be locked again (${messageOf(error)}). This Laneway has stopped, so that no card runs twice.`;
      onLost({ cause: "lock-lost", why, next: "Start it again, unless another is running on that folder." });
    }
  }, WATCH_EVERY_MS).unref();
  return () => {
    clearInterval(timer);
    release();
  };
}

function tryLocking(file: string): (() => void) | null {
  let lock: Database.Database | undefined;
  try {
    lock = new Database(file, { timeout: 1000 });
    // With no journal file, it works on a full disk.
    lock.exec("PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE");
  } catch (cause) {
    lock?.close();
    if (cause instanceof Database.SqliteError && cause.code === "SQLITE_BUSY") return null;
    throw cause;
  }
  return () => lock.close();
}
