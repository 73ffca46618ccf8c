import type { PauseStore } from "../board/ports/store.ts";
import type { Sql } from "./sql.ts";

export function pauseStore(sql: Sql): PauseStore {
  return {
    all: () => sql.records("SELECT json FROM pauses"),
    set: (pause) => sql.run("REPLACE INTO pauses VALUES (?, ?)", pause.lane, JSON.stringify(pause)),
    lift: (lane) => sql.run("DELETE FROM pauses WHERE lane = ?", lane),
  };
}
