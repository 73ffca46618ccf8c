import type { CardId } from "../board/model/repository.ts";
import type { Run } from "../board/model/run.ts";
import type { OperatorConfig } from "../config/operator.ts";
import type { Store } from "../store/index.ts";
import { formatDay } from "./figures.ts";

// What Laneway has deleted of a finished card, in words.

/** Null while the card has all that it ever had. */
export function describeRemovals(store: Store, { logRetention }: OperatorConfig, id: CardId): string | null {
  const reclaimedAt = store.reclaimed.at(id);
  const runs = store.runs.forCard(id);
  const prunedAt = runs.findLast((run) => run.prunedAt !== null)?.prunedAt ?? null;
  const hasLogs = runs.some((run) => run.prunedAt === null);
  const sentences = [
    reclaimedAt !== null &&
      runs.length > 0 &&
      `Its workspaces and checkpoints were deleted on ${formatDay(reclaimedAt)}.`,
    prunedAt !== null &&
      `The logs of its ${hasLogs ? "earlier " : ""}runs were deleted on ${formatDay(prunedAt)}. The handoffs are kept.`,
    reclaimedAt !== null &&
      hasLogs &&
      `Its logs will be deleted on ${formatDay(reclaimedAt + logRetention)} at the earliest.`,
  ];
  return sentences.filter(Boolean).join(" ") || null;
}

/** Null for a run whose log has not been deleted. */
export function describeDeletedLog({ id, prunedAt }: Run): string | null {
  if (prunedAt === null) return null;
  const cause = "because its card had been finished for longer than logRetention";
  return `The log of run ${id} was deleted on ${formatDay(prunedAt)}, ${cause}. Its handoff is kept.`;
}
