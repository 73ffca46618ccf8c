import type { Card } from "../board/model/card.ts";
import type { CheckJob } from "../board/model/job.ts";
import { type CardId, cardKey, type Repository } from "../board/model/repository.ts";
import type { Run } from "../board/model/run.ts";
import type { ScheduleId } from "../board/model/schedule.ts";
import type { Step } from "../board/model/step.ts";
import type { DirtySubject } from "../store/dirty.ts";
import type { Store } from "../store/index.ts";
import type { PushNews } from "./prepare.ts";

/** One thing for the coordinator to do. `loop.ts` performs each. All that matters is in the store, so a lost task only delays. */
export type Task = { afterMs?: number } & (
  | { type: "step"; run: Run; step: Step; wasBegun: boolean }
  | { type: "background-job"; job: CheckJob }
  | { type: "decide" | "read" | "enqueue"; card: CardId }
  | { type: "advance"; card: CardId; runId: string }
  | { type: "schedule-cleanup"; card: Card }
  | { type: "write" | "sweep-installation"; installationId: number }
  | { type: "locate"; item: ProjectItemSubject }
  | { type: "refresh-config"; repository: Repository }
  | { type: "check-schedule"; schedule: ScheduleId }
  | ({ type: "prepare" } & PushNews)
  | { type: "dispatch" | "send" | "sweep" | "clean-up" | "prune" | "tick" | "end-turn" | "catch-up" }
);

/** What a task gives rise to: at once, as it goes along, or nothing. */
export type FollowUps = Task[] | AsyncGenerator<Task> | Promise<void>;

export type ProjectItemSubject = Extract<DirtySubject, { kind: "project-item" }>;

/**
 * These go first, in this order. A step starts before anything can tell it to stop, and dispatching comes before
 * sending, so that a card that can start at once is never shown as Ready.
 */
const ORDER: Task["type"][] = ["step", "decide", "advance", "enqueue", "dispatch", "end-turn"];

/** Durably marks the card dirty, and gives the task that reads it. */
export function requestRead(store: Store, { repositoryId, issue }: CardId, updatedAt?: number): Task {
  store.dirty.mark({ kind: "card", repositoryId, issue }, updatedAt);
  return { type: "read", card: { repositoryId, issue } };
}

/** The tasks that are waiting. One that is added twice is performed once. */
export class TaskQueue {
  readonly #byRank = Array.from({ length: ORDER.length + 1 }, () => new Map<string, Task>());

  add(task: Task): void {
    this.#byRank.at(ORDER.indexOf(task.type))?.set(keyOf(task), task);
  }

  take(): Task | undefined {
    for (const tasks of this.#byRank) {
      for (const [key, task] of tasks) {
        tasks.delete(key);
        return task;
      }
    }
    return undefined;
  }
}

export function keyOf(task: Task): string {
  if ("runId" in task) return `${task.type} ${task.runId}`;
  if ("card" in task) return `${task.type} ${cardKey(task.card)}`;
  if ("step" in task) return `${task.type} ${task.run.id} ${task.step.name}`;
  if ("job" in task) return `${task.type} ${task.job.id}`;
  if ("item" in task) return `${task.type} ${task.item.contentNodeId}`;
  if ("schedule" in task) return `${task.type} ${task.schedule.repositoryId} ${task.schedule.name}`;
  if ("repository" in task) return `${task.type} ${task.repository.id}`;
  return "installationId" in task ? `${task.type} ${task.installationId}` : task.type;
}

/** A task for everything that is marked dirty. */
export function listUnread(store: Store): Task[] {
  return store.dirty
    .all()
    .map(({ subject }) =>
      subject.kind === "card" ? { type: "read", card: subject } : { type: "locate", item: subject },
    );
}
