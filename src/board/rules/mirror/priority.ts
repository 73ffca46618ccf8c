import type { Card } from "../../model/card.ts";
import type { Priority } from "../../model/effect.ts";

/** A column that waits for a person matters as much as a handoff. One that the card only passes through does not. */
export function priorityOf({ column }: Pick<Card, "column">): Priority {
  return column === "review" || column === "blocked" || column === "done" ? "handoff" : "state";
}
