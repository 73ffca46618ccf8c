import { type Pause, pauseSchema } from "../board/model/pause.ts";
import { addSpend, NO_SPEND, type Spend, spendSchema } from "../board/model/usage.ts";
import type { Sql } from "./sql.ts";

// What holds work back: pauses, and the totals that budgets and GitHub's limits count.

export class PauseStore {
  readonly #sql: Sql;

  constructor(sql: Sql) {
    this.#sql = sql;
  }

  /** Lapsed ones too: a lane's last pause decides how long its next one is. */
  all(): Pause[] {
    return this.#sql.records(pauseSchema, "SELECT json FROM pauses");
  }

  set(pause: Pause): void {
    this.#sql.run("REPLACE INTO pauses VALUES (?, ?)", pause.lane, JSON.stringify(pause));
  }

  lift(lane: string): void {
    this.#sql.run("DELETE FROM pauses WHERE lane = ?", lane);
  }
}

/** By count and not by date, so that a wrong clock cannot wipe out today's total. */
const DAYS_KEPT = 400;

/** Totals that start afresh each UTC day. */
export class Ledger {
  readonly #sql: Sql;

  constructor(sql: Sql) {
    this.#sql = sql;
  }

  spent(now: number): Spend {
    return this.#sql.record(spendSchema, "SELECT json FROM daily_spend WHERE day = ?", dayOf(now)) ?? NO_SPEND;
  }

  addSpend(now: number, spend: Spend): void {
    this.#sql.run(
      "REPLACE INTO daily_spend VALUES (?, ?)",
      dayOf(now),
      JSON.stringify(addSpend(this.spent(now), spend)),
    );
    this.#dropOldDays("daily_spend");
  }

  refusals(repositoryId: number, now: number): number {
    const query = "SELECT count FROM daily_refusals WHERE repository_id = ? AND day = ?";
    return this.#sql.numbers(query, repositoryId, dayOf(now))[0] ?? 0;
  }

  addRefusals(repositoryId: number, now: number, count: number): void {
    const query =
      "INSERT INTO daily_refusals VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET count = count + excluded.count";
    this.#sql.run(query, repositoryId, dayOf(now), count);
    this.#dropOldDays("daily_refusals");
  }

  #dropOldDays(table: string): void {
    const lastDropped = `SELECT DISTINCT day FROM ${table} ORDER BY day DESC LIMIT 1 OFFSET ?`;
    this.#sql.run(`DELETE FROM ${table} WHERE day <= (${lastDropped})`, DAYS_KEPT);
  }
}

/** When one caller's recent writes to GitHub were sent, which GitHub remembers through a restart. */
export class WriteLog {
  readonly #sql: Sql;
  readonly #caller: string;

  constructor(sql: Sql, caller: string) {
    this.#sql = sql;
    this.#caller = caller;
  }

  list(since: number): number[] {
    const query = "SELECT sent_at FROM writes WHERE caller = ? AND sent_at > ? ORDER BY sent_at";
    return this.#sql.numbers(query, this.#caller, since);
  }

  add(at: number, since: number): void {
    this.#sql.transaction(() => {
      this.#sql.run("DELETE FROM writes WHERE caller = ? AND sent_at <= ?", this.#caller, since);
      this.#sql.run("INSERT INTO writes VALUES (?, ?)", this.#caller, at);
    });
  }
}

function dayOf(time: number): string {
  return new Date(time).toISOString().slice(0, 10);
}
