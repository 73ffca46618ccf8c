import { setTimeout as delay, setImmediate } from "node:timers/promises";
import { type CheckJob, createBareResult, isCheckJob, type JobResult } from "../board/model/job.ts";
import { cardKey } from "../board/model/repository.ts";
import { type Run, runningJobs } from "../board/model/run.ts";
import type { Step, StepKind } from "../board/model/step.ts";
import { planNextSteps } from "../board/run/plan.ts";
import { clip } from "../board/text/markdown.ts";
import { clock } from "../clock.ts";
import { isDiskFullError } from "../disk.ts";
import { messageOf } from "../errors.ts";
import type { JobListener } from "../lanes/index.ts";
import { abortable } from "../locks.ts";
import { CheckRunner } from "./check-runner.ts";
import { addTokenAllowance, runJobStep } from "./jobs.ts";
import { backoff, type Needs } from "./services.ts";
import { performStep } from "./steps.ts";
import { requestRead, type Task } from "./tasks.ts";

/** These spend money or change GitHub, so they wait until the card's latest news has been read. */
const NEEDS_FRESH_CARD: StepKind[] = ["job", "push", "pull-request"];
/** These only wait on GitHub: they hold no slot, and are tried for about half an hour, the others for six minutes. */
const PUBLISHING: StepKind[] = ["push", "pull-request"];
const MOST_TRIES = 10;
const MOST_PUBLISHING_TRIES = 20;
/** So a step waits for room for as long as it takes. */
const MOST_TRIES_COUNTED_ON_FULL_DISK = 5;
/** A run that is told to stop still commits and pushes what it has, but each step gets only this much. */
const MOST_TRIES_AFTER_STOP = 3;
const STOP_GRACE_MS = 8000;

type DriverNeeds = Needs<"github" | "clones" | "workspaces" | "runner" | "logs" | "secrets" | "closing">;

interface StepUnderWay {
  controller: AbortController;
  deadline?: NodeJS.Timeout;
  /** It is a job that is to end for a steer. */
  isOutdated?: boolean;
}

/** Carries runs through their plans: records each step, performs it, and records its result. */
export class Driver {
  readonly #needs: DriverNeeds;
  readonly #checks: CheckRunner;
  /** Steps that are being performed, or are waiting to be tried again. */
  readonly #underWay = new Map<string, StepUnderWay>();

  constructor(needs: DriverNeeds) {
    this.#needs = needs;
    this.#checks = new CheckRunner(needs);
  }

  /** Takes up the jobs that an earlier process left running. */
  recover(run: Run): Task[] {
    return runningJobs(run).map((job) => this.#begin(run, job, true));
  }

  advance(runId: string): Task[] {
    const { store, log } = this.#needs;
    const run = store.runs.get(runId);
    if (!run || run.conclusion || run.endedAt !== null) return [];

    const next = planNextSteps(run);
    if ("conclusion" in next) {
      if ("error" in next) log.error({ card: cardKey(run), run: run.id, err: next.error }, "Internal error");
      store.runs.save({ ...run, conclusion: next.conclusion, slots: null });
      this.#checks.forget(run.id);
      return [{ type: "decide", card: run }];
    }

    const added = next.steps.filter((step) => !run.steps.includes(step));
    const due = next.steps.filter((step) => this.#isDue(run, step));
    const begun = due.filter((step) => step.startedAt !== undefined);
    const frees = run.slots !== null && next.steps.every(({ kind }) => kind === "slot" || PUBLISHING.includes(kind));
    for (const step of due) if (!run.stop || step.kind !== "job") step.startedAt ??= clock.now();
    if (added.length + due.length > 0 || frees)
      store.runs.save({ ...run, steps: [...run.steps, ...added], slots: frees ? null : run.slots });

    for (const step of run.stop ? next.steps : []) this.#stop(run, step);
    const tasks = due.map((step) => this.#begin(run, step, begun.includes(step)));
    for (const job of run.stop ? [] : (next.outdated ?? [])) this.#endForSteer(run, job);
    if (added.some(({ kind }) => kind === "job" || kind === "slot")) tasks.push({ type: "decide", card: run });
    const offered = next.steps.some(isAtWork) ? (next.background ?? []).filter(isCheckJob) : [];
    for (const job of offered) tasks.push({ type: "background-job", job });
    return frees ? [...tasks, { type: "dispatch" }] : tasks;
  }

  /** A job that `wasBegun` before may have been paid for, so it is recovered and never run again. */
  async *perform(run: Run, step: Step, wasBegun: boolean): AsyncGenerator<Task> {
    const key = keyOfStep(run, step);
    try {
      if (step.kind === "job")
        await runJobStep(this.#needs, run, step, (listener) => this.#runSteerably(run, step, wasBegun, listener));
      else yield* this.#try(run, step);
    } finally {
      clearTimeout(this.#underWay.get(key)?.deadline);
      this.#underWay.delete(key);
    }
    // A job's end and a failure both leave the card dirty, since it may have been closed meanwhile.
    if (step.kind === "job" || step.error)
      yield* [
        { type: "read", card: run },
        { type: "decide", card: run },
      ] as const;
    else yield { type: "advance", card: run, runId: run.id };
  }

  /** The slot that it frees may serve the next job that its run offers. */
  async *runInBackground(job: CheckJob): AsyncGenerator<Task> {
    const card = { repositoryId: job.repository.id, issue: job.issue };
    if (await this.#checks.runInBackground(job)) yield { type: "advance", card, runId: job.runId };
  }

  stopSurplus(): void {
    this.#checks.stopSurplus();
  }

  async close(): Promise<void> {
    for (const { controller } of this.#underWay.values()) controller.abort();
    await this.#needs.runner.close();
    // Each job's result is stored on the turn on which it comes.
    await setImmediate();
  }

  async #runSteerably(run: Run, step: Step<"job">, wasBegun: boolean, listener: JobListener): Promise<JobResult> {
    const underWay = this.#underWay.get(keyOfStep(run, step));
    const result = await this.#run(run, step, wasBegun, (event) => {
      listener(event);
      if (event.type === "started" && underWay?.isOutdated) this.#interrupt(step, underWay);
    });
    return underWay?.isOutdated && result.ending === "interrupted" ? { ...result, ending: "steered" } : result;
  }

  /** The lane will need the card's workspace to be set up, so a job that is doing that ends only afterwards. */
  #endForSteer(run: Run, step: Step<"job">): void {
    const underWay = this.#underWay.get(keyOfStep(run, step));
    if (!underWay) return;
    if (!underWay.isOutdated) this.#needs.logs.append(run.id, "[laneway] A steer has come, so this step ends early.\n");
    underWay.isOutdated = true;
    if (step.input.disposable || step.stage?.name === "started") this.#interrupt(step, underWay);
  }

  #interrupt(step: Step<"job">, { controller }: StepUnderWay): void {
    this.#needs.runner.stop(step.input.id, "interrupted");
    controller.abort();
  }

  async #run(run: Run, step: Step<"job">, wasBegun: boolean, listener: JobListener): Promise<JobResult> {
    const { runner } = this.#needs;
    const job = step.input;
    if (wasBegun) return isCheckJob(job) ? this.#checks.recover(job, listener) : runner.recover(job, listener);
    if (run.stop) return createBareResult("stopped");
    if (isCheckJob(job)) return this.#checks.run(job, listener, this.#signalOf(run, step));
    return runner.run(addTokenAllowance(this.#needs, run, job), listener);
  }

  #signalOf(run: Run, step: Step): AbortSignal {
    return (this.#underWay.get(keyOfStep(run, step))?.controller ?? new AbortController()).signal;
  }

  #isDue(run: Run, step: Step): boolean {
    if (this.#underWay.has(keyOfStep(run, step))) return false;
    if (step.kind === "slot") return run.stop !== null;
    const doesNothing = run.stop?.branchClosed || (run.stop && step.kind === "job");
    const needsNews = NEEDS_FRESH_CARD.includes(step.kind) || step.error !== undefined;
    return doesNothing || !needsNews || !this.#needs.store.dirty.has(run);
  }

  #begin(run: Run, step: Step, wasBegun: boolean): Task {
    this.#underWay.set(keyOfStep(run, step), { controller: new AbortController() });
    if (run.stop && step.kind !== "job") this.#stop(run, step);
    return { type: "step", run, step, wasBegun };
  }

  #stop(run: Run, step: Step): void {
    const underWay = this.#underWay.get(keyOfStep(run, step));
    if (!underWay) return;
    if (step.kind === "job") this.#needs.runner.stop(step.input.id, "stopped");
    const hasNoGrace =
      step.kind === "job" || step.kind === "fetch" || (step.error?.tries ?? 0) >= MOST_TRIES_AFTER_STOP;
    if (hasNoGrace) underWay.controller.abort();
    else underWay.deadline ??= setTimeout(() => underWay.controller.abort(), STOP_GRACE_MS).unref();
  }

  async *#try(run: Run, step: Exclude<Step, { kind: "job" }>): AsyncGenerator<Task> {
    const { store, config, secrets, closing, log } = this.#needs;
    const signal = this.#signalOf(run, step);
    const record = (change: Partial<Pick<Step, "error" | "endedAt" | "fullDisk"> & { result: unknown }>): void => {
      if (!closing.aborted) store.runs.updateStep(run.id, step, (stored) => Object.assign(stored, change));
    };
    try {
      signal.throwIfAborted();
      // Not everything that a step waits for can be interrupted. What is left behind is safe to repeat, and so to abandon.
      record({
        result: await abortable(performStep(this.#needs, run, step, signal), signal),
        endedAt: clock.now(),
        error: undefined,
      });
      return;
    } catch (cause) {
      step.fullDisk = isDiskFullError(cause) ? { worker: null } : undefined;
      const tries = Math.min((step.error?.tries ?? 0) + 1, step.fullDisk ? MOST_TRIES_COUNTED_ON_FULL_DISK : Infinity);
      const detail = signal.aborted
        ? (step.error?.detail ?? "It did not end in time.")
        : clip(secrets.redact(messageOf(cause)), 300);
      const givesUp = tries >= (PUBLISHING.includes(step.kind) ? MOST_PUBLISHING_TRIES : MOST_TRIES);
      step.error = { detail, tries, next: signal.aborted ? "stop" : givesUp ? "give-up" : "retry" };
    }
    if (closing.aborted) return;
    const { error } = step;
    log.warn({ card: cardKey(run), run: run.id, step: step.name, ...error }, "A step failed");
    record({ error, fullDisk: step.fullDisk });
    if (error.next !== "retry") return;

    yield { type: "decide", card: run };
    await delay(backoff(config, error.tries), undefined, { signal }).catch(() => {});
    if (signal.aborted) record({ error: { ...error, next: "stop" } });
    // While GitHub cannot be read the card stays dirty, so no try is used up.
    else requestRead(store, run);
  }
}

/** A background job must not compete with the checkout and the install that an agent is waiting for. */
function isAtWork(step: Step): boolean {
  if (step.kind !== "job" || step.startedAt === undefined) return false;
  return isCheckJob(step.input) || step.stage?.name === "started";
}

function keyOfStep(run: Run, step: Step): string {
  return `${run.id} ${step.name}`;
}
