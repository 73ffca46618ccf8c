import { subtaskOrigin } from "../board/messages/sub-issue.ts";
import { type Card, newCard } from "../board/model/card.ts";
import type { Facts } from "../board/model/facts.ts";
import { type CardId, cardKey } from "../board/model/repository.ts";
import type { Snapshot } from "../board/model/snapshot.ts";
import type { Store } from "../board/ports/store.ts";

/** How far the search for a cycle of dependencies goes. */
const MOST_RELATED_CARDS = 300;

/** Null for an issue that has not been read, or whose repository is unknown. */
export function loadFacts(store: Store, id: CardId, now: number, fresh?: Snapshot): Facts | null {
  const repository = store.repositories.get(id.repositoryId);
  const snapshot = fresh ?? store.cards.snapshot(id);
  if (!repository || !snapshot) return null;
  const card = store.cards.get(id) ?? newCard(id, now);
  return {
    card,
    repository,
    snapshot,
    run: card.runId === null ? null : store.runs.get(card.runId),
    related: relatedCards(store, card, snapshot),
    refusalsToday: store.ledger.refusals(id.repositoryId, now),
  };
}

function relatedCards(store: Store, card: Card, snapshot: Snapshot): Facts["related"] {
  const parent = subtaskOrigin(snapshot.issue)?.parent;
  const wanted: CardId[] = [
    ...card.blockers,
    ...(snapshot.relatives ?? []).map(({ repositoryId, number }) => ({ repositoryId, issue: number })),
    ...(parent === undefined ? [] : [{ repositoryId: card.repositoryId, issue: parent }]),
  ];
  const related = new Map<string, Card>();
  for (const id of wanted) {
    const other = related.has(cardKey(id)) || related.size >= MOST_RELATED_CARDS ? null : store.cards.get(id);
    if (!other) continue;
    related.set(cardKey(id), other);
    wanted.push(...other.blockers);
  }
  return Object.fromEntries(related);
}
