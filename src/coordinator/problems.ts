import {
  classifyCause,
  forgetWrite,
  getAction,
  isHarmless,
  isPaidFor,
  keepForRetry,
} from "../board/mirror/problems.ts";
import { effectSchema } from "../board/model/effect.ts";
import type { GitHubProblem, ProblemAction } from "../board/model/problem.ts";
import { type CardId, cardKey } from "../board/model/repository.ts";
import { clip } from "../board/text/markdown.ts";
import { clock } from "../clock.ts";
import { messageOf } from "../errors.ts";
import { GitHubRefusal } from "../github/index.ts";
import type { Store } from "../store/index.ts";
import type { QueuedEffect } from "../store/outbox.ts";
import type { Needs } from "./services.ts";
import { requestRead, type Task } from "./tasks.ts";

// Keeps the record of what GitHub refuses and what keeps failing, and sends refused writes again.

/** A card's read or write keeps failing after this many tries, which take half a minute by default. */
export const TRIES_BEFORE_PROBLEM = 5;

const DETAIL_LIMIT = 300;
const FIRST_RETRY_MS = 5 * 60_000;
const LONGEST_RETRY_MS = 24 * 3_600_000;
/** How long a refusal is shown where nothing will send the write again. */
const KEPT_MS = 7 * 24 * 3_600_000;
/** A failure that has not come again in this long, or in this many sweeps, is of something that is no longer tried. */
const LAPSE_MS = 15 * 60_000;
const LAPSE_SWEEPS = 10;

export type GitHubCall = Pick<GitHubProblem, "subject" | "action" | "card" | "repositoryIds">;

export function describeCall({ repositoryId, issue }: CardId, action: ProblemAction): GitHubCall {
  const card = { repositoryId, issue };
  return { subject: cardKey(card), action, card, repositoryIds: [repositoryId] };
}

/** The first wording of a cause is kept, so that a message that varies does not rewrite the status comment. */
function describe(
  call: GitHubCall,
  error: unknown,
  known: GitHubProblem | null,
): Omit<GitHubProblem, "effects" | "dueAt"> {
  const cause = error instanceof GitHubRefusal ? classifyCause(error.status, error.message) : "failing";
  const detail = known?.cause === cause ? known.detail : clip(messageOf(error), DETAIL_LIMIT);
  return { ...call, cause, detail, since: known?.since ?? clock.now(), isRetrying: false };
}

/** For a call that is being tried again anyway. */
export function recordFailure({ store, config }: Needs, call: GitHubCall, error: unknown): void {
  const known = store.problems.get(call);
  // The refusal has writes to keep, and more to say.
  if (known?.effects.length) return;
  const dueAt = clock.now() + Math.max(LAPSE_MS, LAPSE_SWEEPS * config.sweepEvery);
  store.problems.save({ ...describe(call, error, known), effects: [], dueAt, isRetrying: true });
}

/** For the read of an issue that is not yet a card, which nothing tries again. */
export function recordRefusedRead(store: Store, id: CardId, refusal: GitHubRefusal): void {
  store.problems.save({
    ...describe(describeCall(id, "read"), refusal, null),
    effects: [],
    dueAt: clock.now() + KEPT_MS,
  });
}

export function recordRefusedWrite(store: Store, effect: QueuedEffect, refusal: GitHubRefusal): void {
  const call = describeCall(effect.card, getAction(effect));
  const known = store.problems.get(call);
  const problem = describe(call, refusal, known);
  if (isHarmless(effect.write, problem.cause)) return;
  const effects = keepForRetry(effectSchema.parse(effect), problem.cause, known?.effects ?? []);
  store.problems.save({ ...problem, effects, dueAt: effects.length > 0 ? nextRetry(problem) : clock.now() + KEPT_MS });
}

/** A write that went through ends its own problem, and a comment also shows that the issue is not locked or archived. */
export function recordAcceptedWrite(store: Store, effect: QueuedEffect): void {
  const action = getAction(effect);
  const provesWritable = action === "handoff" || action === "status";
  for (const problem of store.problems.of(cardKey(effect.card))) {
    const unsent = problem.effects.filter(({ key }) => key !== effect.key);
    const wasUnwritable = problem.cause === "locked" || problem.cause === "archived";
    if (problem.action === action) {
      if (isPaidFor(action) && unsent.length > 0) store.problems.save({ ...problem, effects: unsent, dueAt: 0 });
      // A move adds one label and removes another, and either may be refused alone.
      else if (action !== "label" || unsent.every(({ write }) => write.type === effect.write.type))
        store.problems.remove(problem);
    } else if (provesWritable && wasUnwritable && problem.effects.length === 0) store.problems.remove(problem);
  }
}

/** Each wait is as long as the problem is old, so they double. */
function nextRetry({ since }: Pick<GitHubProblem, "since">): number {
  const now = clock.now();
  return now + Math.min(Math.max(now - since, FIRST_RETRY_MS), LONGEST_RETRY_MS);
}

/** Something has changed that may have put these right, so their writes are due at once. */
export function hastenRetries(store: Store, problems: GitHubProblem[]): void {
  for (const problem of problems) if (problem.effects.length > 0) store.problems.save({ ...problem, dueAt: 0 });
}

/** Sends again the refused writes that are due, and forgets the problems that have lapsed. */
export function reviewProblems(store: Store, now: number): Task[] {
  return store.problems.due(now).flatMap((problem) =>
    store.transaction((): Task[] => {
      const card = problem.card && store.cards.get(problem.card);
      const repository = card && store.repositories.get(card.repositoryId);
      const isAbandoned = card?.state.kind === "closed" && now > problem.since + KEPT_MS;
      if (!repository || problem.effects.length === 0 || isAbandoned) store.problems.remove(problem);
      else {
        store.problems.save({ ...problem, dueAt: nextRetry(problem), isRetrying: true });
        for (const effect of problem.effects) {
          if (effect.mirrors) store.cards.update(card, (changed) => forgetWrite(changed, effect.write));
          else store.outbox.putAgain(card, repository.installationId, effect);
        }
      }
      if (!card) return [];
      // Showing the card from an old read could undo a person's move.
      return [problem.effects.some(({ mirrors }) => mirrors) ? requestRead(store, card) : { type: "decide", card }];
    }),
  );
}
