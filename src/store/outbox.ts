import { type Effect, PRIORITIES } from "../board/model/effect.ts";
import type { CardId } from "../board/model/repository.ts";
import type { Outbox, QueuedEffect } from "../board/ports/store.ts";
import { type Sql, THIS_CARD } from "./sql.ts";

const THIS_EFFECT = `${THIS_CARD} AND key = :key`;

export function outbox(sql: Sql): Outbox {
  return {
    put: (card, installationId, effects) => put(sql, card, installationId, effects),
    installations: () =>
      sql.rows<{ id: number }>("SELECT DISTINCT installation_id AS id FROM outbox").map((row) => row.id),
    cards: () => sql.rows("SELECT DISTINCT repository_id AS repositoryId, issue FROM outbox"),
    next: (installationId, now) =>
      sql.record(
        `SELECT json_set(json, '$.id', id, '$.tries', tries,
                '$.card', json_object('repositoryId', repository_id, 'issue', issue)) AS json
         FROM outbox AS effect
         WHERE installation_id = ? AND due_at <= ? AND NOT EXISTS (
           SELECT 1 FROM outbox AS ahead
           WHERE ahead.repository_id = effect.repository_id AND ahead.issue = effect.issue
             AND (ahead.priority, ahead.id) < (effect.priority, effect.id)
         )
         ORDER BY priority, id LIMIT 1`,
        installationId,
        now,
      ),
    postpone: (effect, until, tries) =>
      sql.run("UPDATE outbox SET due_at = ?, tries = ? WHERE id = ?", until, tries, effect.id),
    finish: (effect): void => {
      sql.run("DELETE FROM outbox WHERE id = ?", effect.id);
      if (effect.mirrors) sql.run(`DELETE FROM sent_effects WHERE ${THIS_EFFECT}`, identify(effect));
      else sql.run("REPLACE INTO sent_effects VALUES (:repositoryId, :issue, :key, 0, 1)", identify(effect));
    },
    recordSending: (effect, now) =>
      sql.run("REPLACE INTO sent_effects VALUES (:repositoryId, :issue, :key, :now, 0)", { ...identify(effect), now }),
    sentAt: (effect) =>
      sql.row<{ at: number }>(`SELECT sent_at AS at FROM sent_effects WHERE ${THIS_EFFECT}`, identify(effect))?.at ??
      null,
    size: () => sql.count("SELECT count(*) AS count FROM outbox"),
  };
}

function identify({ card, key }: QueuedEffect): CardId & { key: string } {
  return { ...card, key };
}

function put(sql: Sql, { repositoryId, issue }: CardId, installationId: number, effects: Effect[]): void {
  const wanted = JSON.stringify(effects.map((effect) => effect.key));
  sql.run(`DELETE FROM outbox WHERE ${THIS_CARD} AND mirrors AND key NOT IN (SELECT value FROM json_each(:wanted))`, {
    repositoryId,
    issue,
    wanted,
  });
  for (const effect of effects) {
    // A mirroring effect that changes keeps its place in the queue.
    sql.run(
      `INSERT INTO outbox (repository_id, issue, key, installation_id, priority, mirrors, json)
       SELECT :repositoryId, :issue, :key, :installationId, :priority, :mirrors, :json
       WHERE NOT EXISTS (SELECT 1 FROM sent_effects WHERE ${THIS_EFFECT} AND confirmed)
       ON CONFLICT DO UPDATE SET priority = excluded.priority, json = excluded.json
       WHERE mirrors AND json != excluded.json`,
      {
        repositoryId,
        issue,
        key: effect.key,
        installationId,
        priority: PRIORITIES.indexOf(effect.priority),
        mirrors: Number(effect.mirrors),
        json: JSON.stringify(effect),
      },
    );
  }
}
