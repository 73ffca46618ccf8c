import type { Notice } from "../board/model/notice.ts";
import { clock } from "../clock.ts";
import type { SettingsChange } from "../config/changes.ts";
import { isDiskFullError } from "../disk.ts";
import { FaultError } from "../faults.ts";
import type { ServerFault } from "../reports/health.ts";
import { Cleaner } from "./cleanup.ts";
import { decideCard } from "./decide.ts";
import { Dispatcher } from "./dispatch.ts";
import { Driver } from "./drive.ts";
import { HealthMonitor } from "./health.ts";
import { locateProjectItem, refreshConfig, takeNotice } from "./intake.ts";
import { adoptOrphanedJobs } from "./jobs.ts";
import { BaseFollower } from "./prepare.ts";
import { hastenRetries, reviewProblems } from "./problems.ts";
import { Pruner } from "./prune.ts";
import { CardReader } from "./read.ts";
import { syncSchedules } from "./repositories.ts";
import { Scheduler } from "./schedules.ts";
import { Sender } from "./send.ts";
import { backoff, type CoordinatorServices } from "./services.ts";
import { liftMendablePauses, listCardsToReconsider } from "./settings.ts";
import { Sweeper } from "./sweep.ts";
import { type FollowUps, keyOf, listUnread, requestRead, type Task, TaskQueue } from "./tasks.ts";

/** How soon the coordinator acts on what gives it no task: a pause that lapses, a command, a write that is due. */
const TICK_MS = 500;
/** After this long, webhooks get a turn. */
const SLICE_MS = 2;
/** A task that throws is followed by a wait as long as after this many failed calls. */
const FAULT_BACKOFF = 4;

/** Runs the board. No part of it calls another: each returns its follow-ups, and this loop performs them. */
export class Coordinator {
  readonly #services: CoordinatorServices;
  readonly #shutdown = new AbortController();
  readonly #tasks = new TaskQueue();
  readonly #timers = new Map<string, NodeJS.Timeout>();
  readonly #reader: CardReader;
  readonly #dispatcher: Dispatcher;
  readonly #driver: Driver;
  readonly #sender: Sender;
  readonly #sweeper: Sweeper;
  readonly #scheduler: Scheduler;
  readonly #cleaner: Cleaner;
  readonly #pruner: Pruner;
  readonly #bases: BaseFollower;
  readonly #health: HealthMonitor;
  #isScheduled = false;

  constructor(services: Omit<CoordinatorServices, "closing">) {
    this.#services = { ...services, closing: this.#shutdown.signal };
    this.#reader = new CardReader(this.#services);
    this.#dispatcher = new Dispatcher(this.#services);
    this.#driver = new Driver(this.#services);
    this.#sender = new Sender(this.#services);
    this.#sweeper = new Sweeper(this.#services);
    this.#scheduler = new Scheduler(this.#services);
    this.#cleaner = new Cleaner(this.#services);
    this.#pruner = new Pruner(this.#services);
    this.#bases = new BaseFollower(this.#services);
    this.#health = new HealthMonitor(this.#services);
  }

  /** What keeps cards from moving. Empty when all is well. */
  get faults(): ServerFault[] {
    return this.#health.faults;
  }

  /** Takes up whatever the store says was under way. */
  async start(): Promise<void> {
    await adoptOrphanedJobs(this.#services);
    await this.#services.runner.spares?.start(this.#services.log);
    await this.#checkDisk();
    this.#cleaner.scheduleAll();
    this.#add([...this.#resume(), { type: "tick" }, { type: "sweep" }]);
    this.#health.start();
  }

  /** The notices are durable when this returns. */
  takeNotices(notices: Notice[]): void {
    this.#add(this.#services.store.transaction(() => notices.flatMap((notice) => takeNotice(this.#services, notice))));
  }

  /** Acts on a change that has been made to its config. */
  takeSettings(change: SettingsChange): void {
    const { store } = this.#services;
    const decisions = listCardsToReconsider(store).map((card): Task => ({ type: "decide", card }));
    this.#add([...decisions, ...this.#dispatcher.reconsider(), { type: "sweep" }]);
    this.#cleaner.scheduleAll();
    liftMendablePauses(store, change);
  }

  /** Interrupts local runs and resolves once their work is saved. */
  async close(): Promise<void> {
    this.#shutdown.abort();
    this.#timers.forEach(clearTimeout);
    await this.#driver.close();
    await this.#pruner.close();
  }

  #perform(task: Task): FollowUps {
    switch (task.type) {
      case "read":
        return this.#reader.read(task.card);
      case "decide":
        return decideCard(this.#services, task.card);
      case "enqueue":
        return this.#dispatcher.enqueue(task.card);
      case "dispatch":
        return this.#dispatcher.dispatch();
      case "advance":
        return this.#driver.advance(task.runId);
      case "step":
        return this.#driver.perform(task.run, task.step, task.wasBegun);
      case "background-job":
        return this.#driver.runInBackground(task.job);
      case "send":
        return this.#sender.listWork();
      case "write":
        return this.#sender.writeNext(task.installationId);
      case "sweep":
        return this.#sweeper.sweep();
      case "sweep-installation":
        return this.#sweeper.sweepInstallation(task.installationId);
      case "locate":
        return locateProjectItem(this.#services, task.item);
      case "refresh-config":
        return refreshConfig(this.#services, task.repository);
      case "check-schedule":
        return this.#scheduler.check(task.schedule);
      case "prepare":
        return this.#bases.prepare(task);
      case "schedule-cleanup":
        this.#pruner.notice(task.card);
        return this.#cleaner.schedule(task.card);
      case "clean-up":
        return this.#cleaner.cleanUp();
      case "prune":
        return this.#pruner.prune();
      case "tick":
        return this.#tick();
      case "end-turn":
        return this.#endTurn();
      case "catch-up":
        return this.#catchUp();
    }
  }

  #add(tasks: Task[]): void {
    if (this.#shutdown.signal.aborted) return;
    for (const { afterMs, ...task } of tasks) {
      if (afterMs === undefined) this.#tasks.add(task);
      else this.#addLater(task, afterMs);
    }
    // A single wait would end within this turn of the event loop, and add the tasks' time to that of their cause.
    if (!this.#isScheduled) setImmediate(() => setImmediate(() => this.#drain()));
    this.#isScheduled = true;
  }

  #addLater(task: Task, afterMs: number): void {
    const key = keyOf(task);
    clearTimeout(this.#timers.get(key));
    const add = (): unknown => this.#timers.delete(key) && this.#add([task]);
    this.#timers.set(key, setTimeout(add, afterMs));
  }

  #drain(): void {
    const until = performance.now() + SLICE_MS;
    while (!this.#shutdown.signal.aborted && performance.now() < until) {
      const task = this.#tasks.take();
      if (!task) {
        this.#isScheduled = false;
        return;
      }
      void this.#run(task);
    }
    if (!this.#shutdown.signal.aborted) setImmediate(() => this.#drain());
  }

  /** A fault in one task, such as a store that cannot be written, must not stop the others. */
  async #run(task: Task): Promise<void> {
    const { config, log, closing } = this.#services;
    try {
      const followUps = this.#perform(task);
      if (Array.isArray(followUps)) this.#add(followUps);
      else if (followUps instanceof Promise) await followUps;
      else for await (const followUp of followUps) this.#add([followUp]);
    } catch (error) {
      if (closing.aborted) return;
      const message = task.type === "step" ? "Could not record a step; will try again" : "Unexpected fault";
      // The health monitor logs such a fault once, where every task would repeat it.
      const isKnown = error instanceof FaultError || isDiskFullError(error);
      log[isKnown ? "debug" : "error"]({ task: keyOf(task), err: error }, message);
      const afterMs = backoff(config, FAULT_BACKOFF);
      if (isKnown && !this.#timers.has("catch-up")) this.#add([{ type: "catch-up", afterMs }]);
      if (task.type === "step") this.#add([{ type: "decide", card: task.run, afterMs }]);
      else if ("card" in task) this.#add([{ ...task, afterMs }]);
    }
  }

  async *#tick(): AsyncGenerator<Task> {
    yield { type: "tick", afterMs: TICK_MS };
    this.#driver.stopSurplus();
    await this.#checkDisk();
    yield* reviewProblems(this.#services.store, clock.now());
    for (const card of this.#services.store.cards.due(clock.now())) yield { type: "decide", card };
    for (const schedule of this.#services.store.schedules.due(clock.now())) yield { type: "check-schedule", schedule };
    yield* [{ type: "end-turn" }, { type: "send" }, { type: "clean-up" }, { type: "prune" }] as const;
  }

  /** A turn counts only if it has got as far as starting what can start. */
  #endTurn(): Task[] {
    const tasks = this.#dispatcher.dispatch();
    this.#health.recordTurn();
    return tasks;
  }

  /** A task that the store failed half-way has lost the follow-ups of what it had stored by then. */
  #catchUp(): Task[] {
    const { store } = this.#services;
    if (store.fault) return [{ type: "catch-up", afterMs: TICK_MS }];
    const cards = [...store.runs.live(), ...store.cards.queued()];
    return [...cards.map((card): Task => ({ type: "decide", card })), ...listUnread(store)];
  }

  /** No card waits for room that a spare takes up. */
  async #checkDisk(): Promise<void> {
    await this.#services.runner.spares?.giveWay();
    await this.#dispatcher.checkDisk();
  }

  /** Whatever was under way is read again before it goes on, since anything may have happened meanwhile. */
  #resume(): Task[] {
    const { store } = this.#services;
    return store.transaction(() => {
      const live = store.runs.live();
      const unfinished = [...listCardsToReconsider(store), ...store.outbox.cards()];
      liftMendablePauses(store);
      hastenRetries(store, store.problems.all());
      for (const repository of store.repositories.all()) syncSchedules(store, repository);
      for (const card of unfinished) requestRead(store, card);
      return [...live.flatMap((run) => this.#driver.recover(run)), ...listUnread(store)];
    });
  }
}
