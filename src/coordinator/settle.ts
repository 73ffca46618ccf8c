import { type Decision, decide } from "../board/decide.ts";
import type { Card } from "../board/model/card.ts";
import type { Facts } from "../board/model/facts.ts";
import { type CardId, cardKey } from "../board/model/repository.ts";
import type { Snapshot } from "../board/model/snapshot.ts";
import type { Mark, Store } from "../board/ports/store.ts";
import { type Context, isDirty } from "./context.ts";
import { loadFacts } from "./facts.ts";
import { lookAgainSoon } from "./reclaim.ts";

/**
 * Decides on a card and stores the decision in one transaction, which is also the one that consumes its orders.
 * It never waits, so no two decisions on a card overlap and nothing slow can hold up a `stop`.
 */
export function settle(context: Context, id: CardId, read?: { snapshot: Snapshot; mark: Mark | null }): void {
  const { store, config } = context;
  const now = Date.now();
  const settled = store.transaction(() => {
    if (read?.mark) store.dirty.clear(read.mark);
    const facts = loadFacts(store, id, now, read?.snapshot);
    if (!facts) return null;
    const decision = decide(read ? { ...facts, card: { ...facts.card, gone: null } } : facts, config, now);
    if (isOfInterest(decision)) save(store, facts, decision, read?.snapshot, now);
    return { before: facts.card, decision };
  });
  if (settled) follow(context, settled.before, settled.decision);
}

/** An issue that is not on the board, and has had no order, leaves no trace. */
function isOfInterest({ card, effects }: Decision): boolean {
  return card.column !== null || card.watermark.at > 0 || effects.length > 0;
}

function save(store: Store, facts: Facts, decision: Decision, snapshot: Snapshot | undefined, now: number): void {
  const { card, run, effects, refusals } = decision;
  if (snapshot) store.cards.saveSnapshot(card, snapshot);
  if (snapshot || differs(card, facts.card)) store.cards.save(card);
  if (run && (run.endedAt !== facts.run?.endedAt || differs(run.halt, facts.run.halt))) store.runs.save(run);
  if (run?.endedAt) store.runs.dropAttachments(run.id);
  if (refusals > 0) store.ledger.addRefusals(card.repositoryId, now, refusals);
  store.outbox.put(card, facts.repository.installationId, effects);
}

function differs(left: unknown, right: unknown): boolean {
  return JSON.stringify(left) !== JSON.stringify(right);
}

function follow(context: Context, before: Card, { card, effects, needsRead }: Decision): void {
  const { store, signals, log } = context;
  if (card.column !== before.column) {
    log.info(
      { card: cardKey(card), run: card.runId ?? before.runId, column: card.column, reason: card.reason.code },
      "Card moved",
    );
  }
  if (needsRead && !isDirty(context, card)) signals.reread(card);

  const finished = (card.column === "done") !== (before.column === "done");
  // Each card of a cycle wakes the next, since only one of them sees the change that makes or breaks it.
  const cycled = (card.reason.code === "cycle") !== (before.reason.code === "cycle");
  const concernsOthers = finished || cycled || differs(card.blockers, before.blockers);
  for (const dependent of concernsOthers ? store.cards.dependents(card) : []) {
    if (cardKey(dependent) !== cardKey(card)) signals.reread(dependent);
  }
  if (card.closedAt !== null) for (const blocker of before.blockers) lookAgainSoon(store, blocker);
  signals.watch(card);
  if (card.runId !== null) signals.advance(card.runId);
  if (card.queuedFor !== null || card.column !== before.column || card.runId !== before.runId) signals.dispatch(card);
  if (effects.length > 0) signals.send();
}
