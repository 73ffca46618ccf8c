import { type CardId, cardIdSchema } from "../board/model/repository.ts";
import { CARD_ID, type Sql, THIS_CARD } from "./sql.ts";

const CLOSED_OR_OFF_BOARD = "(column_name IS NULL OR json ->> '$.state.kind' = 'closed')";

/** Holds for a row of `cards` that has not been reclaimed. */
export const UNRECLAIMED = "(repository_id, issue) NOT IN (SELECT repository_id, issue FROM reclaimed)";

/** The cards whose workspaces and checkpoints have gone. Saving a card that is in use again takes it off this list. */
export class ReclaimedStore {
  readonly #sql: Sql;

  constructor(sql: Sql) {
    this.#sql = sql;
  }

  /** When the card was reclaimed, if it has been. */
  at({ repositoryId, issue }: CardId): number | null {
    const query = `SELECT reclaimed_at FROM reclaimed WHERE ${THIS_CARD}`;
    return this.#sql.numbers(query, { repositoryId, issue })[0] ?? null;
  }

  /** The period for which its logs are kept counts from `logsFrom`. */
  add({ repositoryId, issue }: CardId, now: number, logsFrom: number): void {
    this.#sql.run("INSERT OR IGNORE INTO reclaimed VALUES (?, ?, ?, ?)", repositoryId, issue, now, logsFrom);
  }

  /** The repository's cards that are not on the list. */
  others(repositoryId: number): CardId[] {
    return this.#ids(`cards WHERE repository_id = ? AND ${UNRECLAIMED}`, repositoryId);
  }

  /** Those of the others that may be due. */
  candidates(): CardId[] {
    return this.#ids(`cards WHERE ${UNRECLAIMED} AND ${CLOSED_OR_OFF_BOARD}`);
  }

  /** Cards whose logs' period began by one time, last read before another. Pruning a card ends with its snapshot. */
  unpruned(repositoryId: number, logsFrom: number, readBefore: number): CardId[] {
    const condition = "repository_id = ? AND logs_from <= ? AND read_at < ?";
    const source = `reclaimed JOIN snapshots USING (repository_id, issue) WHERE ${condition}`;
    return this.#ids(source, repositoryId, logsFrom, readBefore);
  }

  /** How many cards that had a run since then have been pruned. */
  countPruned(repositoryId: number, since: number): number {
    const query = `SELECT count(DISTINCT issue) FROM runs WHERE repository_id = ? AND started_at >= ?
      AND (repository_id, issue) NOT IN (SELECT repository_id, issue FROM snapshots)
      AND (repository_id, issue) IN (SELECT repository_id, issue FROM reclaimed)`;
    return this.#sql.numbers(query, repositoryId, since)[0] ?? 0;
  }

  #ids(source: string, ...values: unknown[]): CardId[] {
    return this.#sql.records(cardIdSchema, `SELECT ${CARD_ID} FROM ${source}`, ...values);
  }
}
