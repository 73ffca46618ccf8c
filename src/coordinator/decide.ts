import { isDeepStrictEqual } from "node:util";
import { type Decision, decide } from "../board/decide.ts";
import { readScheduleOrigin } from "../board/messages/scheduled-issue.ts";
import { subtaskOrigin } from "../board/messages/sub-issue.ts";
import { isObsolete } from "../board/mirror/problems.ts";
import { type Card, isExternal, listPrerequisites, newCard } from "../board/model/card.ts";
import type { Facts } from "../board/model/facts.ts";
import { type CardId, cardKey } from "../board/model/repository.ts";
import type { Snapshot } from "../board/model/snapshot.ts";
import { summarizeForStack } from "../board/model/stack.ts";
import { clock } from "../clock.ts";
import type { DirtyMark } from "../store/dirty.ts";
import type { Store } from "../store/index.ts";
import { hastenCleanup } from "./cleanup.ts";
import type { Needs } from "./services.ts";
import { requestRead, type Task } from "./tasks.ts";

/** How far the search for a cycle of dependencies goes. */
const MOST_RELATED_CARDS = 300;

interface News {
  /** A read from GitHub, and the mark that it answers. */
  read?: { snapshot: Snapshot; mark: DirtyMark };
  /** What Laneway has just thrown while working on this card. */
  errors?: unknown[];
  /** The same for a question, which is no reason to block the card. */
  questionError?: string;
}

/**
 * Decides on a card and stores the decision in one transaction, which is also the one that consumes its orders.
 * It never waits, so no two decisions on a card overlap and nothing slow can hold up a `stop`.
 */
export function decideCard(
  { store, config, log }: Needs,
  id: CardId,
  { read, errors, questionError }: News = {},
): Task[] {
  const now = clock.now();
  return store.transaction(() => {
    if (read) store.dirty.clear(read.mark);
    const facts = loadFacts(store, id, now, read?.snapshot);
    if (!facts) return leaveUndecided(store, id);
    const before = facts.card;
    const decision = decide(
      { ...facts, card: read ? { ...before, gone: null } : before, questionError },
      config,
      now,
      errors,
    );
    if (isOfInterest(decision) || before.shown.undecidedDrag) saveDecision(store, facts, decision, read?.snapshot, now);

    const { card } = decision;
    const about = { card: cardKey(card), run: card.runId ?? before.runId };
    for (const err of decision.errors) log.error({ ...about, err }, "Internal error");
    if (card.column !== before.column)
      log.info({ ...about, column: card.column, reason: card.reason.code }, "Card moved");

    const obsolete = facts.problems.filter(
      (problem) => !store.dirty.has(card) && isObsolete(problem, card, decision.effects),
    );
    for (const problem of obsolete) store.problems.remove(problem);
    const again: Task[] = obsolete.length > 0 ? [{ type: "decide", card }] : [];
    return [...again, ...wakeStack(store, facts, card), ...listFollowUps(store, before, decision)];
  });
}

/** A pruned card has no read to decide on, and would otherwise be due at every tick until its next event. */
function leaveUndecided(store: Store, id: CardId): Task[] {
  const card = store.reclaimed.at(id) === null ? null : store.cards.get(id);
  if (card && card.lookAgainAt !== null) store.cards.save({ ...card, lookAgainAt: null });
  return [];
}

/** An issue that is not on the board, and has had no order, leaves no trace. */
function isOfInterest({ card, effects }: Decision): boolean {
  return card.column !== null || card.handled.orders.at > 0 || card.shown.undecidedDrag !== null || effects.length > 0;
}

function saveDecision(
  store: Store,
  facts: Facts,
  decision: Decision,
  snapshot: Snapshot | undefined,
  now: number,
): void {
  const { card, effects, refusals } = decision;
  if (snapshot) store.cards.saveSnapshot(card, snapshot);
  if (snapshot || !isDeepStrictEqual(card, facts.card)) store.cards.save(card);
  for (const key of ["run", "questionRun"] as const) {
    const run = decision[key];
    if (run && !isDeepStrictEqual(run, facts[key])) store.runs.save(run);
    if (run?.endedAt) store.runs.dropAttachments(run.id);
  }
  if (refusals > 0) store.ledger.addRefusals(card.repositoryId, now, refusals);
  store.outbox.put(card, facts.repository.installationId, effects);
  if (card.state.kind === "closed") for (const blocker of facts.card.blockers) hastenCleanup(store, blocker);
}

/** The App gets no notice of its own pushes, so a card tells the others in its stack, and those that wait for it. */
function wakeStack(store: Store, { card: before, repository, related }: Facts, card: Card): Task[] {
  const members = Object.values(related).filter(
    ({ stack, pullRequest, state }) => (stack || pullRequest) && state.kind !== "closed",
  );
  const isStacked = before.stack || card.stack || members.some(({ stack }) => stack);
  if (!(isStacked || repository.config.stack) || isDeepStrictEqual(summarizeForStack(before), summarizeForStack(card)))
    return [];
  return [...store.cards.dependents(card), ...(isStacked ? members : [])]
    .filter((other) => cardKey(other) !== cardKey(card))
    .map((other) => requestRead(store, other));
}

function listFollowUps(store: Store, before: Card, { card, needsRead }: Decision): Task[] {
  const finished = (card.column === "done") !== (before.column === "done");
  // Each card of a cycle wakes the next, since only one of them sees the change that makes or breaks it.
  const cycled = (card.reason.code === "cycle") !== (before.reason.code === "cycle");
  const concernsOthers = finished || cycled || !isDeepStrictEqual(card.blockers, before.blockers);
  const dependents = concernsOthers
    ? store.cards.dependents(card).filter((each) => cardKey(each) !== cardKey(card))
    : [];

  const tasks = dependents.map((dependent) => requestRead(store, dependent));
  if (needsRead && !store.dirty.has(card)) tasks.push(requestRead(store, card));
  const { questions } = card;
  for (const runId of [card.runId, questions.runId]) if (runId !== null) tasks.push({ type: "advance", card, runId });
  const hasOtherRuns = card.runId !== before.runId || questions.runId !== before.questions.runId;
  if (card.queue || questions.queue || card.column !== before.column || hasOtherRuns)
    tasks.push({ type: "enqueue", card });
  return [...tasks, { type: "schedule-cleanup", card }, { type: "send" }];
}

/** Null for an issue that has not been read, or whose repository is unknown. */
export function loadFacts(store: Store, id: CardId, now: number, fresh?: Snapshot): Facts | null {
  const repository = store.repositories.get(id.repositoryId);
  const snapshot = fresh ?? store.cards.snapshot(id);
  if (!repository || !snapshot) return null;
  const card = store.cards.get(id) ?? newCard(id, now);
  const origin = readScheduleOrigin(snapshot.issue);
  return {
    card,
    repository,
    snapshot,
    run: card.runId === null ? null : store.runs.get(card.runId),
    questionRun: card.questions.runId === null ? null : store.runs.get(card.questions.runId),
    related: loadRelatedCards(store, card, snapshot),
    refusalsToday: store.ledger.refusals(id.repositoryId, now),
    problems: store.problems.of(cardKey(id)),
    schedule: origin && store.schedules.get({ repositoryId: id.repositoryId, name: origin.name }),
  };
}

function loadRelatedCards(store: Store, card: Card, snapshot: Snapshot): Facts["related"] {
  const parent = subtaskOrigin(snapshot.issue)?.parent;
  const wanted: CardId[] = [
    ...listPrerequisites(card),
    ...listStackedOn(store, card),
    ...(snapshot.relatives ?? []).map(({ repositoryId, number }) => ({ repositoryId, issue: number })),
    ...(parent === undefined ? [] : [{ repositoryId: card.repositoryId, issue: parent }]),
  ];
  const related = new Map<string, Card>();
  for (const id of wanted) {
    const other = related.has(cardKey(id)) || related.size >= MOST_RELATED_CARDS ? null : store.cards.get(id);
    if (!other || isExternal(other)) continue;
    related.set(cardKey(id), other);
    wanted.push(...listPrerequisites(other), ...listStackedOn(store, other));
  }
  // A person may have opened the card's pull request, and given commands on it before the card took it over.
  const record =
    card.pullRequest &&
    !isExternal(card) &&
    store.cards.get({ repositoryId: card.repositoryId, issue: card.pullRequest.number });
  if (record) related.set(cardKey(record), record);
  return Object.fromEntries(related);
}

function listStackedOn(store: Store, card: Card): CardId[] {
  if (card.pullRequest === null) return [];
  return store.cards
    .dependents(card)
    .filter((id) => id.repositoryId === card.repositoryId && store.cards.get(id)?.stack?.parent === card.issue);
}
