import { execFile } from "node:child_process";
import { statSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import Database from "better-sqlite3";
import { MEGABYTE } from "../disk.ts";
import { messageOf } from "../errors.ts";
import { createDamageError, explainStoreError, isDamage } from "./faults.ts";

/** A store up to this size is read in a few hundredths of a second. */
const SMALL_STORE = 8 * MEGABYTE;

/** By way of the package's root, since Node can start only the built file. */
const PROGRAM = new URL("../../dist/store/integrity-main.js", import.meta.url);

const TABLES_WITH_JSON = `SELECT tables.name FROM sqlite_schema AS tables, pragma_table_info(tables.name) AS columns
  WHERE tables.type = 'table' AND columns.name = 'json'`;

/** Reads the whole file, on a connection that has none of it cached. Null if it is sound. */
export function findDamage(file: string): string | null {
  let database: Database.Database | undefined;
  try {
    database = new Database(file, { fileMustExist: true });
    database.pragma("cache_size = 50");
    if (database.pragma("quick_check(1)", { simple: true }) !== "ok") return "one of its pages cannot be read";
    // SQLite does not look at the pages that hold the end of a long record.
    for (const table of database.prepare(TABLES_WITH_JSON).pluck().all()) {
      if (database.prepare(`SELECT 1 FROM "${table}" WHERE NOT json_valid(json)`).get())
        return `a record in ${table} cannot be read`;
    }
    return null;
  } catch (error) {
    if (isDamage(error)) return messageOf(error);
    throw explainStoreError(file, error);
  } finally {
    database?.close();
  }
}

export function assertSound(file: string): void {
  const damage = findDamage(file);
  if (damage !== null) throw createDamageError(file, damage);
}

export function isSmall(file: string): boolean {
  return statSync(file).size <= SMALL_STORE;
}

/** For the server, whose thread must stay free: a large store is read by another process. */
export async function findDamageInBackground(file: string, signal: AbortSignal): Promise<string | null> {
  if (isSmall(file)) return findDamage(file);
  const { stdout } = await promisify(execFile)(process.execPath, [fileURLToPath(PROGRAM), file], { env: {}, signal });
  return stdout || null;
}
