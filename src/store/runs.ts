import type { Database } from "better-sqlite3";
import { z } from "zod";
import { divideByLane } from "../board/model/lane-parts.ts";
import { type CardId, cardIdSchema } from "../board/model/repository.ts";
import { type Run, storedRunSchema } from "../board/model/run.ts";
import type { Step } from "../board/model/step.ts";
import { DEFAULT_REPOSITORY_CONFIG } from "../config/repository.ts";
import { LongSteps } from "./long-steps.ts";
import { loadConfig } from "./repositories.ts";
import { CARD_ID, type Sql, THIS_CARD } from "./sql.ts";

/** A config that no longer parses must not make the run unreadable. If it is live, its plan refuses to go on. */
const runSchema = storedRunSchema.transform((run): Run => {
  const parsed = loadConfig(run.inputs.configText);
  const settings = "config" in parsed ? parsed : { config: DEFAULT_REPOSITORY_CONFIG, configProblem: parsed.problem };
  return { ...run, inputs: { ...run.inputs, ...settings } };
});

/** Each lane of the run with its outcome, the run's own first. A search filters by these. */
function encodeParts(run: Run): string {
  const { otherLanes, ...own } = divideByLane(run, run.startedAt);
  return JSON.stringify([own, ...otherLanes].map(({ lane, outcome }) => ({ lane, outcome })));
}

/** After an upgrade, since the runs of an earlier release have no parts, or were divided by its rules. */
export function encodeAllParts(database: Database): void {
  database.function("encode_parts", (json) => {
    const run = runSchema.safeParse(JSON.parse(String(json))).data;
    return run ? encodeParts(run) : "[]";
  });
  database.exec("UPDATE runs SET parts = encode_parts(json)");
}

const slotsSchema = z.object({ repositoryId: z.number(), lanes: z.array(z.string()) });

/** Runs, and the images that live ones have downloaded. */
export class RunStore {
  readonly #sql: Sql;
  readonly #longSteps: LongSteps;

  constructor(sql: Sql) {
    this.#sql = sql;
    this.#longSteps = new LongSteps(sql);
  }

  /** Only this gives a long step's whole list of files, which a replay needs. */
  get(id: string): Run | null {
    const run = this.#sql.record(runSchema, "SELECT json FROM runs WHERE id = ?", id);
    return run && this.#longSteps.restore(run);
  }

  /** An upsert, since REPLACE would resolve a second live run by deleting the first. */
  save(run: Run): void {
    this.#sql.run(
      `INSERT INTO runs VALUES (?, ?, ?, ?, ?, ?, ?, ?)
       ON CONFLICT (id) DO UPDATE
       SET live = excluded.live, slots = excluded.slots, json = excluded.json, parts = excluded.parts`,
      run.id,
      run.repositoryId,
      run.issue,
      run.startedAt,
      Number(run.endedAt === null),
      JSON.stringify(run.slots),
      JSON.stringify({ ...run, inputs: { ...run.inputs, config: undefined }, steps: this.#longSteps.save(run) }),
      encodeParts(run),
    );
  }

  /** Changes a step in the run as it is stored now, since other steps and the card may have changed it meanwhile. */
  updateStep<Known extends Step>(runId: string, { name }: Known, change: (stored: Known, run: Run) => void): void {
    const run = this.get(runId);
    const stored = run?.steps.find((step): step is Known => step.name === name);
    if (!run || !stored) return;
    change(stored, run);
    this.save(run);
  }

  live(): Run[] {
    return this.#sql.records(runSchema, "SELECT json FROM runs WHERE live = 1");
  }

  /** The lanes of each live run that holds a slot. */
  slots(): { repositoryId: number; lanes: string[] }[] {
    return this.#sql.records(
      slotsSchema,
      "SELECT json_object('repositoryId', repository_id, 'lanes', json(slots)) FROM runs WHERE live = 1 AND slots != 'null'",
    );
  }

  /** When the repository's latest run started; zero if it has had none. */
  lastStart(repositoryId: number): number {
    return (
      this.#sql.numbers("SELECT coalesce(max(started_at), 0) FROM runs WHERE repository_id = ?", repositoryId)[0] ?? 0
    );
  }

  /** Oldest first. */
  forCard(id: CardId): Run[] {
    return this.#sql.records(runSchema, `SELECT json FROM runs WHERE ${THIS_CARD} ORDER BY started_at, rowid`, id);
  }

  idsForCard(id: CardId): string[] {
    return this.#sql.records(z.string(), `SELECT json_quote(id) FROM runs WHERE ${THIS_CARD}`, id);
  }

  /** Newest first, read as they are needed. Write nothing to the store while iterating. */
  since(time: number): Iterable<Run> {
    return this.#sql.eachRecord(
      runSchema,
      "SELECT json FROM runs WHERE started_at >= ? ORDER BY started_at DESC",
      time,
    );
  }

  /** As `forCard`, for reading thousands: the steps, which are most of a record, are left out. Never save these. */
  forCardWithoutSteps(id: CardId): Run[] {
    const query = `SELECT json_set(json, '$.steps', json_array()) FROM runs WHERE ${THIS_CARD} ORDER BY started_at, rowid`;
    return this.#sql.records(runSchema, query, id);
  }

  /** Of the runs that started since then. */
  idsSince(time: number): string[] {
    return this.#sql.records(z.string(), "SELECT json_quote(id) FROM runs WHERE started_at >= ?", time);
  }

  /** The cards that have had a run start since then, the latest first. */
  cardsSince(time: number): CardId[] {
    const query = `SELECT ${CARD_ID} FROM runs GROUP BY repository_id, issue
      HAVING max(started_at) >= ? ORDER BY max(started_at) DESC`;
    return this.#sql.records(cardIdSchema, query, time);
  }

  attachment(runId: string, name: string): Uint8Array | null {
    return this.#sql.bytes("SELECT bytes FROM attachments WHERE run_id = ? AND name = ?", runId, name);
  }

  saveAttachment(runId: string, name: string, bytes: Uint8Array): void {
    this.#sql.run("REPLACE INTO attachments VALUES (?, ?, ?)", runId, name, bytes);
  }

  dropAttachments(runId: string): void {
    this.#sql.run("DELETE FROM attachments WHERE run_id = ?", runId);
  }
}
