import type { Card } from "../board/model/card.ts";
import type { Run } from "../board/model/run.ts";
import { findLogPeriodStart, removalDate } from "../board/rules/retention.ts";
import type { OperatorConfig } from "../config/operator.ts";
import type { Store } from "../store/index.ts";
import { formatDay } from "./figures.ts";

// What Laneway has deleted of a finished card, in words.

/** Null while the card has all that it ever had, and no date for losing any of it. */
export function describeRemovals(store: Store, { retention, logRetention }: OperatorConfig, card: Card): string | null {
  const reclaimedAt = store.reclaimed.at(card);
  const date = reclaimedAt ?? removalDate(card, retention);
  const runs = store.runs.forCard(card);
  const prunedAt = runs.findLast((run) => run.prunedAt !== null)?.prunedAt ?? null;
  const hasLogs = runs.some((run) => run.prunedAt === null);
  const sentences = [
    reclaimedAt !== null &&
      runs.length > 0 &&
      `Its workspaces and checkpoints were deleted on ${formatDay(reclaimedAt)}.`,
    prunedAt !== null &&
      `The logs of its ${hasLogs ? "earlier " : ""}runs were deleted on ${formatDay(prunedAt)}. The handoffs are kept.`,
    date !== null &&
      hasLogs &&
      `Its logs will be deleted on ${formatDay(Math.max(date, findLogPeriodStart(card, runs, date) + logRetention))} at the earliest.`,
  ];
  return sentences.filter(Boolean).join(" ") || null;
}

/** Null for a run whose log has not been deleted. */
export function describeDeletedLog({ id, prunedAt }: Run): string | null {
  if (prunedAt === null) return null;
  const cause = "because its card had been finished for longer than logRetention";
  return `The log of run ${id} was deleted on ${formatDay(prunedAt)}, ${cause}. Its handoff is kept.`;
}
