import { randomBytes } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { admit, type Capacity, type QueueEntry } from "../board/admit.ts";
import type { Card } from "../board/model/card.ts";
import { laneNames } from "../board/model/lanes.ts";
import { isActive } from "../board/model/pause.ts";
import { DETAIL_LIMIT, type Reason } from "../board/model/reason.ts";
import { type CardId, cardKey } from "../board/model/repository.ts";
import { pendingSlot } from "../board/model/run.ts";
import { subtractSpend } from "../board/model/usage.ts";
import { isNewWork } from "../board/rules/place.ts";
import { startRun } from "../board/run/start.ts";
import { startAnswer } from "../board/run/start-answer.ts";
import { clip } from "../board/text/markdown.ts";
import { clock } from "../clock.ts";
import { messageOf } from "../errors.ts";
import { FaultError } from "../faults.ts";
import type { Store } from "../store/index.ts";
import { hasDiskRoom, type Workspaces } from "../worktrees/workspaces/workspaces.ts";
import { decideCard, loadFacts } from "./decide.ts";
import { describeCall } from "./problems.ts";
import type { CoordinatorServices, Needs } from "./services.ts";
import { requestRead, type Task } from "./tasks.ts";

/** How long a free slot is kept for a card that is being read again. */
const RESERVATION_MS = 15_000;

type DispatchNeeds = Needs & {
  runner: Pick<CoordinatorServices["runner"], "serves">;
  workspaces: Pick<Workspaces, "freeBytes">;
};

/**
 * Starts the queued cards that `admit` picks, and tells the others why they wait. While capacity is as it was, a card
 * that had to wait still has to, so only those that have changed are looked at and a long queue costs nothing.
 */
export class Dispatcher {
  readonly #needs: DispatchNeeds;
  readonly #changed = new Map<string, CardId>();
  /** What the last look found: the repositories with queued cards, and the capacity. */
  #last: { repositories: number[]; capacity: Capacity } | null = null;
  /** Cards whose turn has come and that are being read again before they start, and since when. */
  readonly #rereading = new Map<string, { card: CardId; since: number }>();
  #lowDisk = false;

  constructor(needs: DispatchNeeds) {
    this.#needs = needs;
  }

  async checkDisk(): Promise<void> {
    const { workspaces, config } = this.#needs;
    this.#lowDisk = !(await hasDiskRoom(workspaces, config));
  }

  /** It must be told of every card that joins the queue, changes in it, or frees a slot. */
  enqueue({ repositoryId, issue }: CardId): Task[] {
    this.#changed.set(cardKey({ repositoryId, issue }), { repositoryId, issue });
    return [{ type: "dispatch" }];
  }

  /** The limits may have changed, so the next look takes in the whole queue. */
  reconsider(): Task[] {
    this.#last = null;
    return [{ type: "dispatch" }];
  }

  dispatch(): Task[] {
    const { store, config } = this.#needs;
    // A run would be paid for with no place to keep its result.
    if (store.fault) return [];
    const now = clock.now();
    const last = this.#last;
    const asBefore = last !== null && isDeepStrictEqual(last.capacity, this.#measure(last.repositories, now));
    const queued = asBefore
      ? [...this.#changed.values()]
          .flatMap((id) => store.cards.get(id) ?? [])
          .filter((card) => card.queue ?? card.questions.queue)
      : store.cards.queued();
    this.#changed.clear();
    // After a fault, the next look takes in the whole queue.
    this.#last = null;

    const repositories = [
      ...new Set([...(asBefore ? last.repositories : []), ...queued.map((card) => card.repositoryId)]),
    ];
    const isKnown = asBefore && repositories.length === last.repositories.length;
    const capacity = isKnown ? last.capacity : this.#measure(repositories, now);
    const entries = this.#listContenders(queued, now).flatMap((card) => [
      ...describeEntry(store, card),
      ...describeQuestion(store, card),
    ]);
    const tasks = admit(entries, capacity, config, now).flatMap((admission) => {
      const { entry } = admission;
      if ("waits" in admission) return keepWaiting(store, entry, admission.waits);
      if (entry.stage === "resuming") return grantSlot(store, entry, admission.lanes);
      if (store.dirty.has(entry)) return [];
      return this.#needsRead(entry, now) ? [this.#reread(entry, now)] : start(this.#needs, entry, admission.lanes, now);
    });
    for (const [key, { card }] of this.#rereading) if (!store.dirty.has(card)) this.#rereading.delete(key);
    // A reserved slot is not in the capacity, and is free again if its card turns out to be blocked.
    if (this.#rereading.size === 0) this.#last = { repositories, capacity };
    return tasks;
  }

  /**
   * A dirty card cannot start, but one that is only being read again keeps its turn for a while. If that read hangs,
   * as under a rate limit, so would those of its repository's other cards, which must not each hold a slot in turn.
   */
  #listContenders(queued: Card[], now: number): Card[] {
    const { store } = this.#needs;
    const hanging = [...this.#rereading.values()]
      .filter(({ card, since }) => now >= since + RESERVATION_MS && store.dirty.has(card))
      .filter(({ card }) => !store.problems.get(describeCall(card, "read")))
      .map(({ card }) => card.repositoryId);
    return queued.filter((card) => {
      if (store.dirty.has(card)) return now < (this.#rereading.get(cardKey(card))?.since ?? 0) + RESERVATION_MS;
      return card.runId !== null || !hanging.includes(card.repositoryId);
    });
  }

  /** A blocker that is added while a card waits leaves no trace for the sweep, and its webhook may be lost. */
  #needsRead({ repositoryId, issue, stage }: QueueEntry, now: number): boolean {
    const { store, config } = this.#needs;
    const id = { repositoryId, issue };
    if (stage !== "new" || this.#rereading.has(cardKey(id)) || !store.cards.get(id)?.queue?.reason) return false;
    return (store.cards.snapshot(id)?.readAt ?? 0) < now - config.github.readLag;
  }

  #reread({ repositoryId, issue }: CardId, since: number): Task {
    const card = { repositoryId, issue };
    this.#rereading.set(cardKey(card), { card, since });
    return requestRead(this.#needs.store, card);
  }

  #measure(repositories: number[], now: number): Capacity {
    const { store, config, runner } = this.#needs;
    const reviewLimits = repositories.flatMap((id): [number, number][] => {
      const limit = store.repositories.get(id)?.config.reviewLimit;
      return limit !== undefined && countUnderReview(store, id) >= limit ? [[id, limit]] : [];
    });
    return {
      slots: store.runs.slots(),
      lastStarts: Object.fromEntries(repositories.map((id) => [id, store.runs.lastStart(id)])),
      pauses: store.pauses.all().filter((pause) => isActive(pause, now)),
      unservedLanes: laneNames(config).filter((lane) => !runner.serves(lane)),
      lowDisk: this.#lowDisk,
      spentToday: store.ledger.spent(now),
      reviewLimitsReached: Object.fromEntries(reviewLimits),
    };
  }
}

function describeEntry(store: Store, card: Card): QueueEntry[] {
  const { repositoryId, issue, rank, state, queue, runId } = card;
  const common = { repositoryId, issue, rank, lanes: queue?.lanes ?? [], optional: false };
  if (runId === null) {
    if (state.kind !== "queued" || !queue) return [];
    return [{ ...common, since: state.request.at, stage: isNewWork(card, state.request) ? "new" : "rework" }];
  }
  // A card whose last run is still winding down waits for it: one card, one live run.
  const run = state.kind === "running" ? store.runs.get(runId) : null;
  const slot = run && pendingSlot(run);
  return slot ? [{ ...common, ...slot.input, since: run.startedAt, stage: "resuming" }] : [];
}

function describeQuestion(store: Store, { repositoryId, issue, questions }: Card): QueueEntry[] {
  const { queue, runId, open } = questions;
  const run = queue && runId !== null ? store.runs.get(runId) : null;
  // The card's queue is a decision behind a slot that has just been granted.
  if (!queue || !open[0] || (run && !pendingSlot(run))) return [];
  const common = { repositoryId, issue, rank: 0, lanes: queue.lanes, optional: false, isQuestion: true };
  return [{ ...common, since: open[0].at, stage: run ? "resuming" : "rework" }];
}

/** The part of the card that has the entry's `queue` and `runId`. */
function getQueued(card: Card, { isQuestion }: QueueEntry): Pick<Card, "queue" | "runId"> {
  return isQuestion ? card.questions : card;
}

/** A card that is being reworked is still its reviewer's, and will be back. */
function countUnderReview(store: Store, repositoryId: number): number {
  const reworked = store.cards
    .withPullRequests(repositoryId)
    .filter(({ column, pullRequest }) => !pullRequest?.ended && (column === "ready" || column === "running"));
  return store.cards.countAwaitingReview(repositoryId) + reworked.length;
}

function keepWaiting(store: Store, entry: QueueEntry, reason: Reason): Task[] {
  const card = store.cards.get(entry);
  const queue = card && getQueued(card, entry).queue;
  if (!queue || isDeepStrictEqual(queue.reason, reason)) return [];
  queue.reason = reason;
  store.cards.save(card);
  return [{ type: "decide", card }];
}

function start(needs: Needs, card: QueueEntry, lanes: string[], now: number): Task[] {
  const { store, config, log } = needs;
  const runId = randomBytes(5).toString("hex");
  try {
    store.transaction(() => {
      const facts = loadFacts(store, card, now);
      const begin = card.isQuestion ? startAnswer : startRun;
      const started = facts && begin(facts, { runId, lanes, earlierRuns: store.runs.forCard(card) }, config, now);
      if (!started) throw new Error("The card is queued, but has no run to start.");
      store.runs.save(started.run);
      store.cards.save(started.card);
      store.ledger.addSpend(now, subtractSpend(started.card.budget.spend, facts.card.budget.spend));
      log.info({ card: cardKey(card), run: runId, lanes, purpose: started.run.inputs.request.purpose }, "Run started");
    });
    return [{ type: "decide", card }];
  } catch (error) {
    if (error instanceof FaultError) throw error;
    // Left in the queue, it would throw again before every card behind it.
    if (!card.isQuestion) return decideCard(needs, card, { errors: [error] });
    log.error({ card: cardKey(card), err: error }, "Internal error");
    return decideCard(needs, card, { questionError: clip(messageOf(error), DETAIL_LIMIT) });
  }
}

function grantSlot(store: Store, entry: QueueEntry, lanes: string[]): Task[] {
  const card = store.cards.get(entry);
  const run = card && store.runs.get(getQueued(card, entry).runId ?? "");
  const slot = run && pendingSlot(run);
  if (!slot) return [];
  slot.result = { lanes };
  store.runs.save({ ...run, slots: lanes.length > 0 ? lanes : null });
  return [{ type: "decide", card }];
}
