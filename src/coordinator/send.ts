import { getAction } from "../board/mirror/problems.ts";
import { recordWrite, type WriteOutcome } from "../board/mirror/record.ts";
import { isCreation } from "../board/model/effect.ts";
import { wholeSecond } from "../board/model/facts.ts";
import { cardKey, type Repository } from "../board/model/repository.ts";
import { clock } from "../clock.ts";
import { messageOf } from "../errors.ts";
import { type GitHub, GitHubRefusal } from "../github/index.ts";
import type { QueuedEffect } from "../store/outbox.ts";
import {
  describeCall,
  recordAcceptedWrite,
  recordFailure,
  recordRefusedWrite,
  TRIES_BEFORE_PROBLEM,
} from "./problems.ts";
import { backoff, type Needs } from "./services.ts";
import { requestRead, type Task } from "./tasks.ts";

const UNINSTALLED_WAIT_MS = 60_000;

/** Sends the outbox to GitHub: one write at a time per installation, the most urgent first. */
export class Sender {
  readonly #needs: Needs<"closing"> & { github: Pick<GitHub, "delay" | "listHeldWrites" | "find" | "write"> };
  readonly #sending = new Set<number>();

  constructor(needs: Needs<"github" | "closing">) {
    this.#needs = needs;
  }

  listWork(): Task[] {
    return this.#needs.store.outbox.installations().map((installationId) => ({ type: "write", installationId }));
  }

  async *writeNext(installationId: number): AsyncGenerator<Task> {
    const { store, github } = this.#needs;
    if (this.#sending.has(installationId)) return;
    const effect = store.outbox.next(installationId, clock.now(), github.listHeldWrites(installationId));
    if (!effect) return;
    const repository = store.repositories.get(effect.card.repositoryId);
    if (repository?.installed) {
      // It stays in the outbox, where a newer decision can still replace it.
      if (github.delay(repository.installationId, effect.priority, effect.write) > 0) return;
      this.#sending.add(installationId);
      yield* await this.#send(repository, effect).finally(() => this.#sending.delete(installationId));
    } else store.outbox.postpone(effect, clock.now() + UNINSTALLED_WAIT_MS, effect.tries);
    yield { type: "write", installationId };
  }

  async #send(repository: Repository, effect: QueuedEffect): Promise<Task[]> {
    const { store, github, config, closing, log } = this.#needs;
    const { write, priority } = effect;
    const about = { card: cardKey(effect.card), write: write.type };
    try {
      // A creation that may already have gone through is looked for first, once reads have had time to show it.
      const sentAt = isCreation(write) ? store.outbox.sentAt(effect) : null;
      const dueAt = sentAt === null ? 0 : sentAt + config.github.writeGap + config.github.readLag;
      if (clock.now() < dueAt) {
        store.outbox.postpone(effect, dueAt, effect.tries);
        return [];
      }
      const found = sentAt === null ? null : await github.find(repository, write);
      if (found) return this.#record(effect, { how: "found", receipt: found });

      if (isCreation(write)) store.outbox.recordSending(effect, clock.now());
      return this.#record(effect, { how: "written", receipt: await github.write(repository, write, priority) });
    } catch (error) {
      if (closing.aborted) return [];
      if (error instanceof GitHubRefusal) {
        log.warn({ ...about, problem: error.message }, "GitHub refused a write");
        return store.transaction(() => {
          recordRefusedWrite(store, effect, error);
          return this.#record(effect, { how: "refused", status: error.status });
        });
      }
      log.warn({ ...about, problem: messageOf(error) }, "A write failed; will try again");
      const wait = Math.max(backoff(config, effect.tries + 1), isCreation(write) ? config.github.readLag : 0);
      store.outbox.postpone(effect, clock.now() + wait, effect.tries + 1);
      if (effect.tries + 1 >= TRIES_BEFORE_PROBLEM)
        recordFailure(this.#needs, describeCall(effect.card, getAction(effect)), error);
      return [];
    }
  }

  #record(effect: QueuedEffect, outcome: WriteOutcome): Task[] {
    const { store } = this.#needs;
    const { card: id, write } = effect;
    return store.transaction(() => {
      const card = store.cards.get(id);
      const snapshot = store.cards.snapshot(id);
      store.outbox.finish(effect);
      if (outcome.how !== "refused") recordAcceptedWrite(store, effect);
      // Being due at once makes sure of the next decision, even if the process dies before it.
      if (card && snapshot)
        store.cards.save({ ...recordWrite(card, snapshot, write, outcome, clock.now()), lookAgainAt: 0 });
      // The App gets no notice of its own writes, and a new sub-issue is a new card.
      const created = write.type === "create-issue" && outcome.how !== "refused" && outcome.receipt.number;
      const reads = created ? [requestRead(store, { ...id, issue: created })] : [];
      // With a time, the read is repeated while it lags behind the write.
      if (write.type === "retarget") reads.push(requestRead(store, id, wholeSecond(clock.now()) - 1000));
      return [{ type: "decide", card: id }, ...reads];
    });
  }
}
