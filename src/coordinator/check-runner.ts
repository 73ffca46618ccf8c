import { hasSlot } from "../board/admit.ts";
import { type CheckJob, createBareResult, isCheckJob, type JobResult } from "../board/model/job.ts";
import { EVERY_LANE, isActive } from "../board/model/pause.ts";
import { runningJobs } from "../board/model/run.ts";
import { clock } from "../clock.ts";
import type { JobListener } from "../lanes/index.ts";
import { abortable } from "../locks.ts";
import { hasDiskRoom } from "../worktrees/index.ts";
import { addKeptChecks, findKeptChecks, keepChecks, keyOfCheck } from "./kept-checks.ts";
import type { Needs } from "./services.ts";

export type CheckRunnerNeeds = Needs<"runner" | "workspaces" | "logs" | "closing">;

interface LiveJob {
  job: CheckJob;
  result: Promise<JobResult>;
  /** How many steps are waiting for its results. */
  waiting: number;
}

/**
 * Runs checks so that none runs twice: a job takes what results are kept, waits for those that another job is measuring,
 * and runs the rest. A background job measures ahead, for a later step to find, and only in a slot that no run wants.
 */
export class CheckRunner {
  readonly #needs: CheckRunnerNeeds;
  readonly #live = new Map<string, LiveJob>();
  /** The background jobs of each run that have had their one try. */
  readonly #tried = new Map<string, Set<string>>();

  constructor(needs: CheckRunnerNeeds) {
    this.#needs = needs;
  }

  /** `signal` ends the wait for another job. The runner stops this job's own checks. */
  async run(job: CheckJob, listener: JobListener, signal: AbortSignal): Promise<JobResult> {
    const startedAt = performance.now();
    const earlier = job.work.alone
      ? this.#listLive().filter((live) => live.job.repository.id === job.repository.id)
      : [];
    const findNext = (): LiveJob | undefined => earlier.pop() ?? this.#findMeasuring(job);
    for (let other = findNext(); other; other = findNext()) {
      listener({ type: "started" });
      other.waiting += 1;
      await abortable(other.result, signal).catch(() => {});
      other.waiting -= 1;
      if (signal.aborted)
        return createBareResult(this.#needs.store.runs.get(job.runId)?.stop ? "stopped" : "interrupted");
    }
    const waited = (performance.now() - startedAt) / 1000;
    const kept = findKeptChecks(this.#needs, job);
    const rest = this.#withoutKept(job);
    const result =
      rest.work.checks.length === 0
        ? createBareResult("completed")
        : await this.#follow(rest, this.#needs.runner.run(rest, listener));
    return addKeptChecks(this.#needs, job, { ...result, seconds: result.seconds + waited }, kept);
  }

  async recover(job: CheckJob, listener: JobListener): Promise<JobResult> {
    const measured = await this.#follow(job, this.#needs.runner.recover(job, listener));
    const result = addKeptChecks(this.#needs, job, measured, findKeptChecks(this.#needs, job));
    // A result that the job was to reuse may have expired while Laneway was down.
    const isShort = result.ending === "completed" && result.checks.length < job.work.checks.length;
    return isShort ? { ...result, ending: "interrupted" } : result;
  }

  /** Resolves when the job has ended, or at once with false if it is needless or there is no room for it. */
  async runInBackground(job: CheckJob): Promise<boolean> {
    const { runner, workspaces, config, closing } = this.#needs;
    const hasDisk = await hasDiskRoom(workspaces, config);
    const tried = this.#tried.get(job.runId) ?? new Set();
    if (!hasDisk || closing.aborted || tried.has(job.id) || !this.#isWanted(job)) return false;
    if (!this.#hasRoom(job, this.#listBackground())) return false;

    this.#tried.set(job.runId, tried.add(job.id));
    await this.#follow(
      job,
      runner.run(job, () => {}),
    );
    return true;
  }

  /** Stops the background jobs whose slots runs have taken, or whose runs have got past any need for them. */
  stopSurplus(): void {
    const { store, runner } = this.#needs;
    const staying: CheckJob[] = [];
    for (const job of this.#listBackground()) {
      const run = store.runs.get(job.runId);
      if (run?.slots && !run.stop && this.#hasRoom(job, staying)) staying.push(job);
      else runner.stop(job.id, "stopped");
    }
  }

  forget(runId: string): void {
    this.#tried.delete(runId);
  }

  #follow(job: CheckJob, running: Promise<JobResult>): Promise<JobResult> {
    const result = running
      .then((ended) => {
        keepChecks(this.#needs, job, ended);
        return ended;
      })
      .finally(() => this.#live.delete(job.id));
    this.#live.set(job.id, { job, result, waiting: 0 });
    return result;
  }

  #withoutKept(job: CheckJob): CheckJob {
    const kept = findKeptChecks(this.#needs, job).map(({ result }) => result.name);
    return { ...job, work: { ...job.work, checks: job.work.checks.filter(({ name }) => !kept.includes(name)) } };
  }

  #findMeasuring(job: CheckJob): LiveJob | undefined {
    if (job.work.reuseSince === undefined) return undefined;
    const wanted = listKeys(this.#withoutKept(job));
    return this.#listLive().find((live) => listKeys(live.job).some((key) => wanted.includes(key)));
  }

  #isWanted(job: CheckJob): boolean {
    const run = this.#needs.store.runs.get(job.runId);
    const running = run && !run.stop ? runningJobs(run) : [];
    if (running.length === 0 || running.some(({ input }) => isCheckJob(input) && input.work.alone)) return false;
    return this.#withoutKept(job).work.checks.length > 0 && !this.#findMeasuring(job);
  }

  #listLive(): LiveJob[] {
    return [...this.#live.values()];
  }

  /** One that a step is waiting for has that step's slot, and is in nobody's way. */
  #listBackground(): CheckJob[] {
    return this.#listLive().flatMap(({ job, waiting }) => (job.background && waiting === 0 ? [job] : []));
  }

  #hasRoom({ lane }: CheckJob, others: CheckJob[]): boolean {
    const { store, runner, config } = this.#needs;
    const slots = [...store.runs.slots(), ...others.map((job) => ({ lanes: [job.lane] }))];
    const isPaused = store.pauses.all().some((pause) => pause.lane === EVERY_LANE && isActive(pause, clock.now()));
    const isBacklogged = "isBacklogged" in runner && runner.isBacklogged(lane);
    return !isPaused && !isBacklogged && hasSlot(lane, slots, config);
  }
}

function listKeys(job: CheckJob): string[] {
  return job.work.checks.map((check) => keyOfCheck(job, check));
}
