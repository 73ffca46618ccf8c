import type { Database, Statement } from "better-sqlite3";

/** Statements prepared on first use, and reads of the `json` column that most tables keep their record in. */
export class Sql {
  readonly #database: Database;
  readonly #statements = new Map<string, Statement>();

  constructor(database: Database) {
    this.#database = database;
  }

  run(query: string, ...values: unknown[]): void {
    this.#prepare(query).run(...values);
  }

  rows<Row>(query: string, ...values: unknown[]): Row[] {
    return this.#prepare(query).all(...values) as Row[];
  }

  row<Row>(query: string, ...values: unknown[]): Row | null {
    return (this.#prepare(query).get(...values) as Row | undefined) ?? null;
  }

  record<Stored>(query: string, ...values: unknown[]): Stored | null {
    const row = this.row<{ json: string }>(query, ...values);
    return row && JSON.parse(row.json);
  }

  records<Stored>(query: string, ...values: unknown[]): Stored[] {
    return [...this.eachRecord<Stored>(query, ...values)];
  }

  *eachRecord<Stored>(query: string, ...values: unknown[]): Iterable<Stored> {
    for (const row of this.#prepare(query).iterate(...values)) yield JSON.parse((row as { json: string }).json);
  }

  count(query: string, ...values: unknown[]): number {
    return this.row<{ count: number }>(query, ...values)?.count ?? 0;
  }

  #prepare(query: string): Statement {
    const statement = this.#statements.get(query) ?? this.#database.prepare(query);
    this.#statements.set(query, statement);
    return statement;
  }
}

/** Matches one card, given its `CardId` as named parameters. */
export const THIS_CARD = "repository_id = :repositoryId AND issue = :issue";
