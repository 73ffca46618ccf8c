import { dirname } from "node:path";
import Database from "better-sqlite3";
import { describeFullDisk, isDiskFull } from "../disk.ts";
import { FaultError } from "../faults.ts";

export function createDamageError(file: string, detail: string, cause?: unknown): FaultError {
  const next =
    'Stop Laneway and run "laneway repair", which keeps every record that can still be read. Restore a backup only if that keeps too little.';
  return new FaultError({ cause: "store-damaged", why: `${file} is damaged (${detail}).`, next }, { cause });
}

export function isDamage(error: unknown): boolean {
  if (!(error instanceof Database.SqliteError)) return false;
  return /^SQLITE_(NOTADB|CORRUPT)/.test(error.code) || error.message === "malformed JSON";
}

/** Puts SQLite's errors about the file or its disk into words. Any other error is given back as it is. */
export function explainStoreError(file: string, error: unknown): unknown {
  if (!(error instanceof Database.SqliteError)) return error;
  const { code, message } = error;
  if (isDamage(error)) return createDamageError(file, message, error);
  if (!/^SQLITE_(FULL|IOERR|CANTOPEN|READONLY|BUSY)/.test(code)) return error;
  if (code === "SQLITE_FULL" || isDiskFull(dirname(file)))
    return new FaultError(describeFullDisk(dirname(file)), { cause: error });

  const next = code.startsWith("SQLITE_BUSY")
    ? "Close the other program that is writing to it."
    : "Check that its disk works, and that Laneway's user can write the file and its folder.";
  const why = `${file} cannot be read or written (${message}).`;
  return new FaultError({ cause: "store-unusable", why, next }, { cause: error });
}
