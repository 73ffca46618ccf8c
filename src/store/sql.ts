import type { Database, Statement } from "better-sqlite3";
import { z } from "zod";
import { type Fault, FaultError } from "../faults.ts";
import { createDamageError, explainStoreError } from "./faults.ts";

/** Statements prepared on first use, and checked reads of the `json` column that most tables keep their record in. */
export class Sql {
  /** The last trouble with the file or its disk. Damage outranks any other. */
  fault: Fault | null = null;
  readonly #database: Database;
  readonly #statements = new Map<string, Statement>();

  constructor(database: Database) {
    this.#database = database;
  }

  run(query: string, ...values: unknown[]): void {
    this.guard(() => this.#prepare(query).run(...values));
  }

  /** The first column of each row. */
  numbers(query: string, ...values: unknown[]): number[] {
    return z.array(z.number()).parse(
      this.guard(() =>
        this.#prepare(query)
          .pluck()
          .all(...values),
      ),
    );
  }

  bytes(query: string, ...values: unknown[]): Uint8Array | null {
    return z.instanceof(Uint8Array).optional().parse(this.#first(query, values)) ?? null;
  }

  record<Stored>(schema: z.ZodType<Stored>, query: string, ...values: unknown[]): Stored | null {
    const json = this.#first(query, values);
    return json === undefined ? null : this.#parse(schema, json);
  }

  records<Stored>(schema: z.ZodType<Stored>, query: string, ...values: unknown[]): Stored[] {
    return [...this.eachRecord(schema, query, ...values)];
  }

  *eachRecord<Stored>(schema: z.ZodType<Stored>, query: string, ...values: unknown[]): Iterable<Stored> {
    try {
      for (const json of this.#prepare(query)
        .pluck()
        .iterate(...values))
        yield this.#parse(schema, json);
    } catch (error) {
      throw this.#explain(error);
    }
  }

  transaction<Result>(work: () => Result): Result {
    return this.guard(() => this.#database.transaction(work).immediate());
  }

  /** Trouble with the file or its disk is thrown as a `FaultError`, and remembered. */
  guard<Result>(work: () => Result): Result {
    try {
      return work();
    } catch (error) {
      throw this.#explain(error);
    }
  }

  #explain(cause: unknown): unknown {
    const error = explainStoreError(this.#database.name, cause);
    if (error instanceof FaultError && this.fault?.cause !== "store-damaged") this.fault = error.fault;
    return error;
  }

  #first(query: string, values: unknown[]): unknown {
    return this.guard(() =>
      this.#prepare(query)
        .pluck()
        .get(...values),
    );
  }

  #decode(json: unknown): unknown {
    try {
      return JSON.parse(String(json));
    } catch (cause) {
      throw this.#explain(createDamageError(this.#database.name, "a record cannot be read", cause));
    }
  }

  #parse<Stored>(schema: z.ZodType<Stored>, json: unknown): Stored {
    const parsed = schema.safeParse(this.#decode(json));
    if (parsed.success) return parsed.data;
    const [{ path = [], message = "" } = {}] = parsed.error.issues;
    throw new Error(
      `${this.#database.name} holds a record that Laneway cannot read (${path.join(".")}: ${message}). ` +
        `It starts ${String(json).slice(0, 60)}. Restore a backup, or report this.`,
    );
  }

  #prepare(query: string): Statement {
    const statement = this.#statements.get(query) ?? this.#database.prepare(query);
    this.#statements.set(query, statement);
    return statement;
  }
}

/** Matches one card, given its `CardId` as named parameters. */
export const THIS_CARD = "repository_id = :repositoryId AND issue = :issue";

/** Selects a row's `CardId`. */
export const CARD_ID = "json_object('repositoryId', repository_id, 'issue', issue)";
