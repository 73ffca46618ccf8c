import { randomBytes } from "node:crypto";
import { type Applicant, admit, type Capacity } from "../board/admit.ts";
import type { Reason } from "../board/messages/reason.ts";
import type { Card } from "../board/model/card.ts";
import { laneNames } from "../board/model/lanes.ts";
import { isActive } from "../board/model/pause.ts";
import { type CardId, cardKey } from "../board/model/repository.ts";
import { pendingTurn } from "../board/model/run.ts";
import { NO_SPEND } from "../board/model/usage.ts";
import { startRun } from "../board/plans/start.ts";
import { isNewWork } from "../board/rules/place.ts";
import { type Context, isDirty } from "./context.ts";
import { loadFacts } from "./facts.ts";

/**
 * Starts the queued cards that `admit` picks, and tells the others why they wait. While capacity is as it was, a card
 * that had to wait still has to, so only those that have changed are looked at and a long queue costs nothing.
 */
export class Dispatcher {
  readonly #context: Context;
  readonly #changed = new Map<string, CardId>();
  /** What the last look found: the repositories with queued cards, and the capacity as JSON. */
  #last: { repositories: number[]; capacity: string } | null = null;

  constructor(context: Context) {
    this.#context = context;
  }

  noteChange({ repositoryId, issue }: CardId): void {
    this.#changed.set(cardKey({ repositoryId, issue }), { repositoryId, issue });
  }

  dispatch(lowDisk: boolean): void {
    const context = this.#context;
    const now = Date.now();
    const last = this.#last;
    const asBefore = last?.capacity === JSON.stringify(capacityFor(context, last?.repositories ?? [], lowDisk, now));
    const queued = asBefore ? this.#changedInQueue() : context.store.cards.queued();
    this.#changed.clear();
    // After a fault, the next look takes in the whole queue.
    this.#last = null;

    const repositories = [
      ...new Set([...(asBefore ? last.repositories : []), ...queued.map((card) => card.repositoryId)]),
    ];
    const capacity = capacityFor(context, repositories, lowDisk, now);
    admitFrom(context, queued, capacity, now);
    this.#last = { repositories, capacity: JSON.stringify(capacity) };
  }

  #changedInQueue(): Card[] {
    const cards = [...this.#changed.values()].flatMap((id) => this.#context.store.cards.get(id) ?? []);
    return cards.filter((card) => card.queuedFor !== null);
  }
}

function admitFrom(context: Context, queued: Card[], capacity: Capacity, now: number): void {
  // A dirty card may have been stopped or closed, so it starts only once it has been read.
  const cards = new Map(queued.filter((card) => !isDirty(context, card)).map((card) => [cardKey(card), card]));
  const queue = [...cards.values()].flatMap((card) => applicantOf(context, card));

  for (const admission of admit(queue, capacity, context.config, now)) {
    const { applicant } = admission;
    if ("waits" in admission) keepWaiting(context, cards.get(cardKey(applicant)), admission.waits);
    else if (applicant.stage === "resuming") resume(context, applicant, admission.lanes);
    else start(context, applicant, admission.lanes, now);
  }
}

function applicantOf({ store }: Context, card: Card): Applicant[] {
  const { repositoryId, issue, rank, request, queuedFor } = card;
  const common = { repositoryId, issue, rank, lanes: queuedFor ?? [], optional: false };
  if (card.runId === null)
    return request ? [{ ...common, since: request.at, stage: isNewWork(card, request) ? "new" : "rework" }] : [];

  // A card whose last run is still winding down waits for it: one card, one live run.
  const run = store.runs.get(card.runId);
  const turn = run && !run.halt && pendingTurn(run);
  return turn ? [{ ...common, ...turn.input, since: run.startedAt, stage: "resuming" }] : [];
}

function capacityFor(
  { store, config, runner }: Context,
  repositories: number[],
  lowDisk: boolean,
  now: number,
): Capacity {
  const reviewLimits = repositories.flatMap((id): [number, number][] => {
    const limit = store.repositories.get(id)?.config.reviewLimit;
    return limit !== undefined && cardsUnderReview(store, id) >= limit ? [[id, limit]] : [];
  });
  return {
    slots: store.runs.slots(),
    lastStarts: Object.fromEntries(repositories.map((id) => [id, store.runs.lastStart(id)])),
    pauses: store.pauses.all().filter((pause) => isActive(pause, now)),
    unservedLanes: laneNames(config).filter((lane) => !runner.serves(lane)),
    lowDisk,
    spentToday: store.ledger.spent(now),
    reviewLimitsReached: Object.fromEntries(reviewLimits),
  };
}

/** A card that is being reworked is still its reviewer's, and will be back. */
function cardsUnderReview(store: Context["store"], repositoryId: number): number {
  const reworked = store.cards
    .withPullRequests(repositoryId)
    .filter(({ column, pullRequestEnded }) => !pullRequestEnded && (column === "ready" || column === "running"));
  return store.cards.count("review", repositoryId) + reworked.length;
}

function keepWaiting({ store, signals }: Context, queued: Card | undefined, reason: Reason): void {
  const card = queued && JSON.stringify(queued.queueReason) !== JSON.stringify(reason) && store.cards.get(queued);
  if (!card) return;
  store.cards.save({ ...card, queueReason: reason });
  signals.settle(card);
}

function start({ store, config, signals, log }: Context, id: CardId, lanes: string[], now: number): void {
  const runId = randomBytes(5).toString("hex");
  store.transaction(() => {
    const facts = loadFacts(store, id, now);
    const started = facts && startRun(facts, { runId, lanes, earlierRuns: store.runs.forCard(id) }, config, now);
    if (!started) return;
    store.runs.save(started.run);
    store.cards.save(started.card);
    store.ledger.addSpend(now, { ...NO_SPEND, runs: started.card.spend.runs - facts.card.spend.runs });
    log.info({ card: cardKey(id), run: runId, lanes, purpose: started.run.terms.request.purpose }, "Run started");
  });
  signals.settle(id);
}

function resume({ store, signals }: Context, id: CardId, lanes: string[]): void {
  const run = store.runs.get(store.cards.get(id)?.runId ?? "");
  const turn = run && pendingTurn(run);
  if (!turn) return;
  turn.result = { lanes };
  store.runs.save({ ...run, holding: lanes });
  signals.settle(id);
}
