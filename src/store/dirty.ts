import type { DirtyStore, Subject } from "../board/ports/store.ts";
import type { Sql } from "./sql.ts";

const MARK = "json_object('subject', json(subject), 'version', version, 'updatedAt', updated_at) AS json";

export function dirtyStore(sql: Sql): DirtyStore {
  return {
    mark: (subject, updatedAt = 0) =>
      sql.run(
        `INSERT INTO dirty VALUES (?, 1, ?)
         ON CONFLICT DO UPDATE SET version = version + 1, updated_at = max(updated_at, excluded.updated_at)`,
        keyOf(subject),
        updatedAt,
      ),
    get: (subject) => sql.record(`SELECT ${MARK} FROM dirty WHERE subject = ?`, keyOf(subject)),
    all: () => sql.records(`SELECT ${MARK} FROM dirty ORDER BY rowid`),
    clear: (mark) => sql.run("DELETE FROM dirty WHERE subject = ? AND version = ?", keyOf(mark.subject), mark.version),
  };
}

/** The listed properties only, in a fixed order, so that equal subjects have equal keys. */
function keyOf(subject: Subject): string {
  return JSON.stringify(subject, ["kind", "repositoryId", "issue", "installationId", "contentNodeId"]);
}
