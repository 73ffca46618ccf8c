import { mkdirSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";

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
  const lock = new Database(join(dataDir, "instance.lock"), { timeout: 1000 });
  try {
    lock.exec("BEGIN EXCLUSIVE");
  } catch (cause) {
    lock.close();
    if (cause instanceof Database.SqliteError && cause.code === "SQLITE_BUSY") return null;
    throw cause;
  }
  return () => lock.close();
}
