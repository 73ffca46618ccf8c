import { isDeepStrictEqual } from "node:util";
import { type Card, cardSchema, isAtRest, listPrerequisites } from "../board/model/card.ts";
import type { Column } from "../board/model/column.ts";
import type { Reason } from "../board/model/reason.ts";
import { type CardId, cardIdSchema } from "../board/model/repository.ts";
import { type Snapshot, snapshotSchema } from "../board/model/snapshot.ts";
import { listBranchesToDelete } from "../board/model/state.ts";
import { isOwn } from "../board/rules/retention.ts";
import { UNRECLAIMED } from "./reclaimed.ts";
import { CARD_ID, type Sql, THIS_CARD } from "./sql.ts";

/** Where a card rests until something outside changes. */
export const WATCHED_COLUMNS: Column[] = ["waiting", "review", "blocked"];

const IN_COLUMN = "column_name = :column AND (:repositoryId IS NULL OR repository_id = :repositoryId)";

/** Leaves out the records of external pull requests, each of which is its own pull request. */
const OF_AN_ISSUE = "pull_request IS NOT issue";

/** Cards, and the last read of each from GitHub. */
export class CardStore {
  readonly #sql: Sql;

  constructor(sql: Sql) {
    this.#sql = sql;
  }

  get(id: CardId): Card | null {
    return this.#sql.record(cardSchema, `SELECT json FROM cards WHERE ${THIS_CARD}`, id);
  }

  /** Issues and pull requests share one series of numbers, so a pull request's number means its card. */
  byNumber(repositoryId: number, number: number): Card | null {
    return this.get(this.byPullRequest(repositoryId, number) ?? { repositoryId, issue: number });
  }

  save(card: Card): void {
    const { repositoryId, issue } = card;
    this.#sql.run(
      "REPLACE INTO cards VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
      repositoryId,
      issue,
      card.column,
      card.pullRequest?.number ?? null,
      Number(card.queue !== null || card.questions.queue !== null),
      Number(card.retention.workspaces.length + listBranchesToDelete(card.state).length > 0),
      card.lookAgainAt,
      JSON.stringify(card),
    );
    if (!isAtRest(card) || card.retention.workspaces.some(isOwn))
      this.#sql.run(`DELETE FROM reclaimed WHERE ${THIS_CARD}`, { repositoryId, issue });
    this.#sql.run(`DELETE FROM blockers WHERE ${THIS_CARD}`, { repositoryId, issue });
    for (const blocker of listPrerequisites(card)) {
      this.#sql.run(
        "REPLACE INTO blockers VALUES (?, ?, ?, ?)",
        repositoryId,
        issue,
        blocker.repositoryId,
        blocker.issue,
      );
    }
  }

  /** Changes the card as it is stored now. Being due at once makes sure of the next decision, even after a crash. */
  update(id: CardId, change: (card: Card) => void): void {
    this.#sql.transaction(() => {
      const card = this.get(id);
      if (!card) return;
      const changed = structuredClone(card);
      change(changed);
      if (!isDeepStrictEqual(changed, card)) this.save({ ...changed, lookAgainAt: 0 });
    });
  }

  /** Newest issue first. */
  inColumn(column: Column, filter: { repositoryId?: number; limit?: number } = {}): Card[] {
    const { repositoryId = null, limit = -1 } = filter;
    const query = `SELECT json FROM cards WHERE ${IN_COLUMN} ORDER BY issue DESC LIMIT :limit`;
    return this.#sql.records(cardSchema, query, { column, repositoryId, limit });
  }

  count(column: Column, repositoryId: number | null = null): number {
    return this.#sql.numbers(`SELECT count(*) FROM cards WHERE ${IN_COLUMN}`, { column, repositoryId })[0] ?? 0;
  }

  hasReason(column: Column, reason: Reason): boolean {
    const query = "SELECT 1 FROM cards WHERE column_name = ? AND json -> 'reason' = json(?) LIMIT 1";
    return this.#sql.numbers(query, column, JSON.stringify(reason)).length > 0;
  }

  /** Of issues' cards, which are all that a review limit counts. */
  countAwaitingReview(repositoryId: number): number {
    const query = `SELECT count(*) FROM cards WHERE ${IN_COLUMN} AND ${OF_AN_ISSUE}`;
    return this.#sql.numbers(query, { column: "review", repositoryId })[0] ?? 0;
  }

  /** Cards that wait for `admit`, or whose question does. */
  queued(): Card[] {
    return this.#sql.records(cardSchema, "SELECT json FROM cards WHERE queued = 1");
  }

  /** Also those whose workspaces have gone, and whose branches are to follow. */
  withWorkspaces(): CardId[] {
    return this.#ids(`cards WHERE has_workspaces = 1 AND ${UNRECLAIMED}`);
  }

  byPullRequest(repositoryId: number, pullRequest: number): CardId | null {
    const source = `cards WHERE repository_id = ? AND pull_request = ? AND ${OF_AN_ISSUE}`;
    return this.#ids(source, repositoryId, pullRequest)[0] ?? null;
  }

  /** Unfinished cards that have a pull request. */
  withPullRequests(repositoryId: number): Card[] {
    return this.#sql.records(
      cardSchema,
      `SELECT json FROM cards INDEXED BY cards_by_column
       WHERE column_name IN ('backlog', 'waiting', 'ready', 'running', 'review', 'blocked')
         AND repository_id = ? AND pull_request IS NOT NULL AND ${OF_AN_ISSUE}`,
      repositoryId,
    );
  }

  /** Cards that list this issue among their blockers, or are stacked on it. */
  dependents(id: CardId): CardId[] {
    return this.#ids("blockers WHERE blocker_repository_id = :repositoryId AND blocker_issue = :issue", id);
  }

  /** Cards whose `lookAgainAt` has come. */
  due(now: number): CardId[] {
    return this.#ids("cards WHERE look_again_at <= ?", now);
  }

  /** Idle cards that depend on more than their own issue. */
  watched(repositoryId: number): CardId[] {
    return this.#ids(
      `cards INDEXED BY cards_by_column
       WHERE column_name IN (${WATCHED_COLUMNS.map((column) => `'${column}'`)}) AND repository_id = ?
         AND (pull_request IS NOT NULL OR EXISTS (
           SELECT 1 FROM blockers WHERE blockers.repository_id = cards.repository_id AND blockers.issue = cards.issue
         ))
         AND json ->> 'gone' IS NULL AND ${OF_AN_ISSUE}
       ORDER BY issue`,
      repositoryId,
    );
  }

  /** Cards that have been read from GitHub since then. */
  readSince(repositoryId: number, time: number): CardId[] {
    return this.#ids("snapshots WHERE repository_id = ? AND read_at >= ? ORDER BY issue", repositoryId, time);
  }

  snapshot(id: CardId): Snapshot | null {
    return this.#sql.record(snapshotSchema, `SELECT json FROM snapshots WHERE ${THIS_CARD}`, id);
  }

  saveSnapshot({ repositoryId, issue }: CardId, snapshot: Snapshot): void {
    const json = JSON.stringify(snapshot);
    this.#sql.run("REPLACE INTO snapshots VALUES (?, ?, ?, ?)", repositoryId, issue, snapshot.readAt, json);
  }

  /** The card's next event has it read again. */
  dropSnapshot(id: CardId): void {
    this.#sql.run(`DELETE FROM snapshots WHERE ${THIS_CARD}`, id);
  }

  #ids(source: string, ...values: unknown[]): CardId[] {
    return this.#sql.records(cardIdSchema, `SELECT ${CARD_ID} FROM ${source}`, ...values);
  }
}
