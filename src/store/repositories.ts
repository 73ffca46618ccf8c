import type { RepositoryStore } from "../board/ports/store.ts";
import type { Sql } from "./sql.ts";

export function repositoryStore(sql: Sql): RepositoryStore {
  return {
    get: (id) => sql.record("SELECT json FROM repositories WHERE id = ?", id),
    // A name can be reused, and the installed repository is the one that has it now.
    byName: (fullName) =>
      sql.record("SELECT json FROM repositories WHERE full_name = ? ORDER BY json ->> 'installed' DESC", fullName),
    all: () => sql.records("SELECT json FROM repositories ORDER BY full_name"),
    save: (repository) =>
      sql.run(
        "REPLACE INTO repositories VALUES (?, ?, ?)",
        repository.id,
        repository.fullName,
        JSON.stringify(repository),
      ),
    bookmark: (id, name) => sql.record("SELECT json FROM bookmarks WHERE repository_id = ? AND name = ?", id, name),
    saveBookmark: (id, name, bookmark) =>
      sql.run("REPLACE INTO bookmarks VALUES (?, ?, ?)", id, name, JSON.stringify(bookmark)),
  };
}
