import type { Card } from "../board/model/card.ts";
import type { CardStore } from "../board/ports/store.ts";
import { type Sql, THIS_CARD } from "./sql.ts";

const ID = "repository_id AS repositoryId, issue";
const IN_COLUMN = "column_name = :column AND (:repositoryId IS NULL OR repository_id = :repositoryId)";

export function cardStore(sql: Sql): CardStore {
  return {
    get: (id) => sql.record(`SELECT json FROM cards WHERE ${THIS_CARD}`, id),
    save: (card) => saveCard(sql, card),
    inColumn: (column, { repositoryId = null, limit = -1 } = {}) =>
      sql.records(`SELECT json FROM cards WHERE ${IN_COLUMN} ORDER BY issue DESC LIMIT :limit`, {
        column,
        repositoryId,
        limit,
      }),
    count: (column, repositoryId) =>
      sql.count(`SELECT count(*) AS count FROM cards WHERE ${IN_COLUMN}`, {
        column,
        repositoryId: repositoryId ?? null,
      }),
    queued: () => sql.records("SELECT json FROM cards WHERE queued = 1"),
    withWorkspaces: () => sql.rows(`SELECT ${ID} FROM cards WHERE has_workspaces = 1`),
    byPullRequest: (repositoryId, pullRequest) =>
      sql.row(`SELECT ${ID} FROM cards WHERE repository_id = ? AND pull_request = ?`, repositoryId, pullRequest),
    withPullRequests: (repositoryId) =>
      sql.records(
        `SELECT json FROM cards INDEXED BY cards_by_column
         WHERE column_name IN ('backlog', 'waiting', 'ready', 'running', 'review', 'blocked')
           AND repository_id = ? AND pull_request IS NOT NULL`,
        repositoryId,
      ),
    dependents: (id) =>
      sql.rows(`SELECT ${ID} FROM blockers WHERE blocker_repository_id = :repositoryId AND blocker_issue = :issue`, id),
    due: (now) => sql.rows(`SELECT ${ID} FROM cards WHERE look_again_at <= ?`, now),
    leastRecentlyRead: (repositoryId, readBefore, limit) =>
      sql.rows(
        `SELECT ${ID} FROM cards INDEXED BY cards_by_column JOIN snapshots USING (repository_id, issue)
         WHERE column_name IN ('waiting', 'review', 'blocked') AND repository_id = ? AND read_at < ?
           AND (pull_request IS NOT NULL OR EXISTS (
             SELECT 1 FROM blockers WHERE blockers.repository_id = cards.repository_id AND blockers.issue = cards.issue
           ))
         ORDER BY read_at LIMIT ?`,
        repositoryId,
        readBefore,
        limit,
      ),
    snapshot: (id) => sql.record(`SELECT json FROM snapshots WHERE ${THIS_CARD}`, id),
    saveSnapshot: ({ repositoryId, issue }, snapshot) =>
      sql.run(
        "REPLACE INTO snapshots VALUES (?, ?, ?, ?)",
        repositoryId,
        issue,
        snapshot.readAt,
        JSON.stringify(snapshot),
      ),
  };
}

function saveCard(sql: Sql, card: Card): void {
  const { repositoryId, issue } = card;
  sql.run(
    "REPLACE INTO cards VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
    repositoryId,
    issue,
    card.column,
    card.pullRequest,
    Number(card.queuedFor !== null),
    Number(card.workspaces.length > 0),
    card.lookAgainAt,
    JSON.stringify(card),
  );
  sql.run(`DELETE FROM blockers WHERE ${THIS_CARD}`, { repositoryId, issue });
  for (const blocker of card.blockers) {
    sql.run("REPLACE INTO blockers VALUES (?, ?, ?, ?)", repositoryId, issue, blocker.repositoryId, blocker.issue);
  }
}
