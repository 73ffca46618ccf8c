import { chmodSync, existsSync, renameSync, rmSync } from "node:fs";
import Database from "better-sqlite3";
import { z } from "zod";
import { explainStoreError, isDamage } from "./faults.ts";
import { JOURNAL_ENDINGS, nameCopy } from "./index.ts";
import { formatOf } from "./migrations.ts";

export interface Salvaged {
  /** Where the damaged file is now. */
  damagedFile: string;
  /** How many records the new store has from it. */
  records: number;
  /** The tables that may have lost some. Null if not even their names could be read. */
  incomplete: string[] | null;
  /** How many cards and runs could be read, but were left out since each is of no use without the other. */
  dropped: { cards: number; runs: number };
}

const entriesSchema = z.array(z.object({ type: z.string(), name: z.string(), sql: z.string() }));

const HAS_NO_CARD = "(repository_id, issue) NOT IN (SELECT repository_id, issue FROM cards)";

/**
 * A card and its live run are of use only together. Without both, the card is recognised from its status comment, as
 * after a lost store. All else that was open is read again, and the sweep starts from the beginning.
 */
const AFTER_A_LOSS = `
  DELETE FROM cards
    WHERE coalesce(json ->> 'runId', '') NOT IN (SELECT id FROM runs UNION SELECT '')
       OR coalesce(json ->> '$.questions.runId', '') NOT IN (SELECT id FROM runs UNION SELECT '');
  INSERT OR IGNORE INTO dirty
    SELECT json_object('kind', 'card', 'repositoryId', repository_id, 'issue', issue), 1, 0
    FROM (SELECT repository_id, issue FROM cards WHERE column_name != 'done'
          UNION SELECT repository_id, issue FROM snapshots WHERE ${HAS_NO_CARD});
  DELETE FROM runs WHERE live = 1 AND ${HAS_NO_CARD};
  DELETE FROM snapshots WHERE ${HAS_NO_CARD};
  DELETE FROM bookmarks;
`;

/** Replaces a damaged store with a new one that has every record that can be read. The caller holds the data folder. */
export function salvageStore(file: string): Salvaged {
  const draft = `${file}.partial`;
  rmSync(draft, { force: true });
  const [source, target] = [new Database(file), new Database(draft)];
  let copied: Omit<Salvaged, "damagedFile">;
  try {
    copied = target.transaction(copyStore)(source, target);
  } catch (error) {
    rmSync(draft);
    throw explainStoreError(file, error);
  } finally {
    source.close();
    target.close();
  }

  const damagedFile = nameCopy(file, "damaged");
  for (const ending of [...JOURNAL_ENDINGS, ""])
    if (existsSync(file + ending)) renameSync(file + ending, damagedFile + ending);
  chmodSync(draft, 0o600);
  renameSync(draft, file);
  return { ...copied, damagedFile };
}

function copyStore(source: Database.Database, target: Database.Database): Omit<Salvaged, "damagedFile"> {
  const query = "SELECT type, name, sql FROM sqlite_schema WHERE name NOT LIKE 'sqlite%' ORDER BY type = 'table' DESC";
  const entries = unlessDamaged(() => entriesSchema.parse(source.prepare(query).all()));
  if (!entries?.length) return { records: 0, incomplete: null, dropped: { cards: 0, runs: 0 } };
  for (const { sql } of entries) target.exec(sql);
  target.pragma(`user_version = ${formatOf(source)}`);

  const tables = entries.filter(({ type }) => type === "table").map(({ name }) => copyTable(source, target, name));
  const incomplete = tables.filter(({ isWhole }) => !isWhole).map(({ name }) => name);
  const count = (table: string): number => Number(target.prepare(`SELECT count(*) FROM "${table}"`).pluck().get());
  const [cards, runs] = [count("cards"), count("runs")];
  if (incomplete.length > 0) target.exec(AFTER_A_LOSS);
  const dropped = { cards: cards - count("cards"), runs: runs - count("runs") };
  return { records: tables.reduce((sum, { name, rows }) => sum + Math.min(rows, count(name)), 0), incomplete, dropped };
}

function copyTable(
  source: Database.Database,
  target: Database.Database,
  name: string,
): { name: string; rows: number; isWhole: boolean } {
  // This leaves out generated columns.
  const columns = target.prepare("SELECT name FROM pragma_table_info(?)").pluck().all(name);
  const isSound = columns.includes("json") ? "json_valid(json)" : "true";
  const read = source
    .prepare(`SELECT ${columns.map((column) => `"${column}"`)} FROM "${name}" WHERE rowid = ? AND ${isSound}`)
    .raw();
  const write = target.prepare(`INSERT OR IGNORE INTO "${name}" VALUES (${columns.map(() => "?")})`);

  const { ids, isWhole } = listRowIds(source, name);
  let rows = 0;
  for (const id of ids) {
    const row = unlessDamaged(() => read.get(id));
    if (row) rows += write.run(row).changes;
  }
  return { name, rows, isWhole: isWhole && rows === ids.length };
}

/** A scan ends at the first bad page. So the table is scanned from both ends, and through each of its full indexes. */
function listRowIds(source: Database.Database, table: string): { ids: number[]; isWhole: boolean } {
  const indexes = source.prepare("SELECT name FROM pragma_index_list(?) WHERE NOT partial").pluck().all(table);
  const ways = ["NOT INDEXED", "NOT INDEXED ORDER BY rowid DESC", ...indexes.map((name) => `INDEXED BY "${name}"`)];
  const ids = new Set<number>();
  const isWhole = ways.some((way) =>
    unlessDamaged(() => {
      for (const id of source.prepare(`SELECT rowid FROM "${table}" ${way}`).pluck().iterate()) ids.add(Number(id));
      return true;
    }),
  );
  return { ids: [...ids].sort((left, right) => left - right), isWhole };
}

function unlessDamaged<Result>(read: () => Result): Result | null {
  try {
    return read();
  } catch (error) {
    if (isDamage(error)) return null;
    throw error;
  }
}
