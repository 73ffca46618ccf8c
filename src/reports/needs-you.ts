import { listCommands } from "../board/messages/reason.ts";
import type { Store } from "../store/index.ts";
import type { CardSearch, Filter, Slice } from "../store/search.ts";
import { type CardSummary, summarizeCard } from "./cards.ts";
import { type Evidence, gatherEvidence } from "./evidence.ts";
import { cardNamer } from "./names.ts";

/** A card with all that a person needs to act on it. */
export interface WaitingCard extends CardSummary {
  /** When it entered its column. */
  waitingSince: number;
  evidence: Evidence[];
  /** Those that `next` names, to be typed on GitHub or in a terminal. */
  commands: string[];
}

export interface WaitingCards {
  /** All that match, of which `cards` holds a slice, the longest wait first. */
  count: number;
  cards: WaitingCard[];
}

/** The cards that will not move until a person acts. */
export function readNeedsYou(store: Store, filter: Filter & Slice, now: number): WaitingCards {
  return readWaitingCards(store, { ...filter, needsPerson: true }, now);
}

export function readWaitingCards(store: Store, search: CardSearch & Slice, now: number): WaitingCards {
  const name = cardNamer(store);
  const cards = store.search.cards(search, "longest-wait", search).flatMap((id) => store.cards.get(id) ?? []);
  return {
    count: store.search.countCards(search),
    cards: cards.map((card) => ({
      ...summarizeCard(store, card, name, now),
      waitingSince: card.movedAt ?? card.lastRun?.endedAt ?? card.createdAt,
      evidence: gatherEvidence(store, card),
      commands: listCommands(card.reason),
    })),
  };
}
