import { z } from "zod";
import { type Effect, effectSchema, PRIORITIES, type Write } from "../board/model/effect.ts";
import { type CardId, cardIdSchema } from "../board/model/repository.ts";
import { CARD_ID, type Sql, THIS_CARD } from "./sql.ts";

const THIS_EFFECT = `${THIS_CARD} AND key = :key`;

const queuedEffectSchema = effectSchema.extend({ id: z.number(), card: cardIdSchema, tries: z.number() });

export type QueuedEffect = z.infer<typeof queuedEffectSchema>;

/** Writes that wait to go to GitHub, and the keys of those that have gone. */
export class Outbox {
  readonly #sql: Sql;

  constructor(sql: Sql) {
    this.#sql = sql;
  }

  /** Adds effects whose keys the card has never had, and replaces its unsent mirroring ones. */
  put({ repositoryId, issue }: CardId, installationId: number, effects: Effect[]): void {
    this.#sql.run(
      `DELETE FROM outbox WHERE ${THIS_CARD} AND mirrors AND key NOT IN (SELECT value FROM json_each(:wanted))`,
      { repositoryId, issue, wanted: JSON.stringify(effects.map((effect) => effect.key)) },
    );
    for (const effect of effects) this.#add({ repositoryId, issue }, installationId, effect);
  }

  /** Adds an effect that GitHub has refused before. */
  putAgain({ repositoryId, issue }: CardId, installationId: number, effect: Effect): void {
    this.#sql.run(`DELETE FROM sent_effects WHERE ${THIS_EFFECT} AND confirmed`, {
      repositoryId,
      issue,
      key: effect.key,
    });
    this.#add({ repositoryId, issue }, installationId, effect);
  }

  #add({ repositoryId, issue }: CardId, installationId: number, effect: Effect): void {
    // A mirroring effect that changes keeps its place in the queue.
    this.#sql.run(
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

  /** Installations with something to send. */
  installations(): number[] {
    return this.#sql.numbers("SELECT DISTINCT installation_id FROM outbox");
  }

  cards(): CardId[] {
    return this.#sql.records(cardIdSchema, `SELECT DISTINCT ${CARD_ID} FROM outbox`);
  }

  /**
   * The most urgent effect that is due and has nothing of its own card ahead of it. A dirty card is not mirrored: it
   * may be about to change, and showing it as it was could undo a person's move. Only its status comment is, once
   * it has to say that the card cannot be read.
   * Writes of the `held` types are passed over, and hold up no others.
   */
  next(installationId: number, now: number, held: Write["type"][] = []): QueuedEffect | null {
    return this.#sql.record(
      queuedEffectSchema,
      `SELECT json_set(json, '$.id', id, '$.tries', tries, '$.card', ${CARD_ID})
       FROM outbox AS effect
       WHERE installation_id = :installationId AND due_at <= :now
         AND effect.json ->> '$.write.type' NOT IN (SELECT value FROM json_each(:held))
         AND NOT EXISTS (
           SELECT 1 FROM outbox AS ahead
           WHERE ahead.repository_id = effect.repository_id AND ahead.issue = effect.issue
             AND (ahead.priority, ahead.id) < (effect.priority, effect.id)
             AND ahead.json ->> '$.write.type' NOT IN (SELECT value FROM json_each(:held))
         )
         AND NOT (mirrors AND EXISTS (
           SELECT 1 FROM dirty
           WHERE subject = json_object('kind', 'card', 'repositoryId', effect.repository_id, 'issue', effect.issue)
         ) AND NOT (key IN ('create-status', 'edit-status') AND EXISTS (
           SELECT 1 FROM problems WHERE action = 'read'
             AND problems.json ->> '$.card.repositoryId' = effect.repository_id
             AND problems.json ->> '$.card.issue' = effect.issue
         )))
       ORDER BY priority, id LIMIT 1`,
      { installationId, now, held: JSON.stringify(held) },
    );
  }

  postpone(effect: QueuedEffect, until: number, tries: number): void {
    this.#sql.run("UPDATE outbox SET due_at = ?, tries = ? WHERE id = ?", until, tries, effect.id);
  }

  finish(effect: QueuedEffect): void {
    this.#sql.run("DELETE FROM outbox WHERE id = ?", effect.id);
    if (effect.mirrors) this.#sql.run(`DELETE FROM sent_effects WHERE ${THIS_EFFECT}`, identify(effect));
    else this.#sql.run("REPLACE INTO sent_effects VALUES (:repositoryId, :issue, :key, 0, 1)", identify(effect));
  }

  /** Notes a creation before it is sent, so that an uncertain reply or a crash leads to a search, not a second one. */
  recordSending(effect: QueuedEffect, now: number): void {
    this.#sql.run("REPLACE INTO sent_effects VALUES (:repositoryId, :issue, :key, :now, 0)", {
      ...identify(effect),
      now,
    });
  }

  /** When this creation was last sent without a known outcome. */
  sentAt(effect: QueuedEffect): number | null {
    return this.#sql.numbers(`SELECT sent_at FROM sent_effects WHERE ${THIS_EFFECT}`, identify(effect))[0] ?? null;
  }

  /** Forgets the writes for runs that have ended and orders that were obeyed, which no decision asks for again. */
  forgetSent(id: CardId): void {
    this.#sql.run(
      `DELETE FROM sent_effects WHERE ${THIS_CARD} AND confirmed AND (
         key GLOB 'react:*' OR key GLOB 'assign:*' OR key GLOB 'unassign:*'
         OR substr(key, instr(key, ':') + 1) IN (SELECT id FROM runs WHERE ${THIS_CARD} AND NOT live)
       )`,
      id,
    );
  }

  has(id: CardId): boolean {
    return this.#sql.numbers(`SELECT 1 FROM outbox WHERE ${THIS_CARD} LIMIT 1`, id).length > 0;
  }

  size(): number {
    return this.#sql.numbers("SELECT count(*) FROM outbox")[0] ?? 0;
  }
}

function identify({ card, key }: QueuedEffect): CardId & { key: string } {
  return { ...card, key };
}
