import type { RunStore } from "../board/ports/store.ts";
import { type Sql, THIS_CARD } from "./sql.ts";

export function runStore(sql: Sql): RunStore {
  return {
    get: (id) => sql.record("SELECT json FROM runs WHERE id = ?", id),
    // An upsert, since REPLACE would resolve a second live run by deleting the first.
    save: (run) =>
      sql.run(
        `INSERT INTO runs VALUES (?, ?, ?, ?, ?, ?, ?)
         ON CONFLICT (id) DO UPDATE SET live = excluded.live, holding = excluded.holding, json = excluded.json`,
        run.id,
        run.repositoryId,
        run.issue,
        run.startedAt,
        Number(run.endedAt === null),
        JSON.stringify(run.holding),
        JSON.stringify(run),
      ),
    live: () => sql.records("SELECT json FROM runs WHERE live = 1"),
    slots: () =>
      sql.records(
        "SELECT json_object('repositoryId', repository_id, 'lanes', json(holding)) AS json FROM runs WHERE live = 1",
      ),
    lastStart: (repositoryId) =>
      sql.row<{ at: number | null }>("SELECT max(started_at) AS at FROM runs WHERE repository_id = ?", repositoryId)
        ?.at ?? 0,
    forCard: (id) => sql.records(`SELECT json FROM runs WHERE ${THIS_CARD} ORDER BY started_at, rowid`, id),
    since: (time) => sql.eachRecord("SELECT json FROM runs WHERE started_at >= ? ORDER BY started_at DESC", time),
    attachment: (runId, name) =>
      sql.row<{ bytes: Buffer }>("SELECT bytes FROM attachments WHERE run_id = ? AND name = ?", runId, name)?.bytes ??
      null,
    saveAttachment: (runId, name, bytes) => sql.run("REPLACE INTO attachments VALUES (?, ?, ?)", runId, name, bytes),
    dropAttachments: (runId) => sql.run("DELETE FROM attachments WHERE run_id = ?", runId),
  };
}
