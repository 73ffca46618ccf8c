import { setTimeout as delay } from "node:timers/promises";
import { buildScheduledIssue } from "../board/messages/scheduled-issue.ts";
import type { Repository } from "../board/model/repository.ts";
import { nameSchedule, type ScheduleId, type ScheduleRecord } from "../board/model/schedule.ts";
import { endsSearch, planSchedule } from "../board/schedules.ts";
import { clock } from "../clock.ts";
import { messageOf } from "../errors.ts";
import { GitHubRefusal } from "../github/index.ts";
import { type GitHubCall, recordFailure, TRIES_BEFORE_PROBLEM } from "./problems.ts";
import { rememberConfig } from "./repositories.ts";
import { backoff, type Needs } from "./services.ts";
import { requestRead, type Task } from "./tasks.ts";

/** A refusal, as by a repository whose issues are switched off, lasts until a person acts. */
const REFUSED_WAIT_MS = 10 * 60_000;

/** Opens the issues of schedules. A look is safe to repeat, since it first asks GitHub what has been opened. */
export class Scheduler {
  readonly #needs: Needs<"github" | "closing">;
  readonly #busy = new Set<string>();
  /** How many looks in a row have failed. */
  readonly #failures = new Map<string, number>();

  constructor(needs: Needs<"github" | "closing">) {
    this.#needs = needs;
  }

  async *check(id: ScheduleId): AsyncGenerator<Task> {
    const { store, github, closing } = this.#needs;
    const key = `${id.repositoryId} ${id.name}`;
    const repository = this.#busy.has(key) ? null : store.repositories.get(id.repositoryId);
    if (!repository?.installed || repository.configProblem) return;
    if (!github.hasRoomForBackground(repository.installationId)) return;

    const subject = nameSchedule(repository.fullName, id.name);
    const call: GitHubCall = { subject, action: "schedule", card: null, repositoryIds: [] };
    this.#busy.add(key);
    try {
      yield* this.#look(id, repository);
      this.#failures.delete(key);
      if (store.problems.get(call)) store.problems.remove(call);
    } catch (error) {
      if (!closing.aborted) await this.#waitAfterFailure(key, call, error);
    } finally {
      this.#busy.delete(key);
    }
  }

  async *#look(id: ScheduleId, known: Repository): AsyncGenerator<Task> {
    const { store, github, config, closing, log } = this.#needs;
    // An earlier try may have opened the issue a moment ago, in this process or in one that was killed.
    await delay(config.github.readLag, undefined, { signal: closing });
    // Only the file as it is now has authority, and a push to it may have been missed.
    yield* rememberConfig(store, known.id, await github.configText(known));
    const before = store.schedules.get(id);
    const repository = store.repositories.get(known.id);
    const schedule = repository?.config.schedules[id.name];
    if (!before || !schedule || repository.configProblem) return;

    const now = clock.now();
    const listed = await github.ownIssues(repository, (issue) => endsSearch(before, issue, now));
    const { record, opens } = planSchedule(before, schedule, listed, now);
    if (opens) {
      const write = buildScheduledIssue(opens, schedule, repository.config);
      const { number: issue = 0 } = await github.write(repository, write, "reply");
      record.last = { issue, time: opens.time };
      log.info({ repository: repository.fullName, schedule: id.name, issue }, "Opened a scheduled issue");
    }
    if (!closing.aborted) yield* this.#record(before, record);
  }

  #record(before: ScheduleRecord, record: ScheduleRecord): Task[] {
    const { store, config } = this.#needs;
    const { repositoryId, last } = record;
    return store.transaction(() => {
      // The file may have changed during the look.
      const current = store.schedules.get(record);
      if (!current) return [];
      const isRetimed = current.timing !== before.timing;
      store.schedules.save(isRetimed ? { ...current, last } : { ...record, title: current.title });
      if (!last || last.issue === before.last?.issue) return [];
      return [{ ...requestRead(store, { repositoryId, issue: last.issue }), afterMs: config.github.readLag }];
    });
  }

  async #waitAfterFailure(key: string, call: GitHubCall, error: unknown): Promise<void> {
    const { config, closing, log } = this.#needs;
    log.warn({ subject: call.subject, problem: messageOf(error) }, "Could not follow a schedule; will try again");
    const failures = (this.#failures.get(key) ?? 0) + 1;
    this.#failures.set(key, failures);
    const isRefused = error instanceof GitHubRefusal;
    if (isRefused || failures >= TRIES_BEFORE_PROBLEM) recordFailure(this.#needs, call, error);
    await delay(isRefused ? REFUSED_WAIT_MS : backoff(config, failures), undefined, { signal: closing });
  }
}
