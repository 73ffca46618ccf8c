import { addSpend, NO_SPEND, type Spend } from "../board/model/usage.ts";
import type { Ledger } from "../board/ports/store.ts";
import type { Sql } from "./sql.ts";

export function ledger(sql: Sql): Ledger {
  function spent(now: number): Spend {
    return sql.record("SELECT json FROM daily_spend WHERE day = ?", dayOf(now)) ?? NO_SPEND;
  }

  return {
    spent,
    addSpend: (now, spend) =>
      sql.run("REPLACE INTO daily_spend VALUES (?, ?)", dayOf(now), JSON.stringify(addSpend(spent(now), spend))),
    refusals: (repositoryId, now) =>
      sql.count("SELECT count FROM daily_refusals WHERE repository_id = ? AND day = ?", repositoryId, dayOf(now)),
    addRefusals: (repositoryId, now, count) =>
      sql.run(
        "INSERT INTO daily_refusals VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET count = count + excluded.count",
        repositoryId,
        dayOf(now),
        count,
      ),
  };
}

function dayOf(time: number): string {
  return new Date(time).toISOString().slice(0, 10);
}
