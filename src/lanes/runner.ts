import { setMaxListeners } from "node:events";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { createBareResult, type Job, type JobResult } from "../board/model/job.ts";
import { messageOf } from "../errors.ts";
import { pruneConversations } from "./agents/conversations.ts";
import { learnSecrets } from "./agents/known-secrets.ts";
import type { Lane } from "./agents/lane.ts";
import { SpareGateway } from "./gateway/process.ts";
import { digestGrants, type JobEnvironment } from "./host/grants.ts";
import { createContext, getJobsFolder, type JobContext, type JobListener, type RunnerServices } from "./job/context.ts";
import { UnsavedWorkError } from "./job/disk.ts";
import { Journal, listUnfinishedJobs, pruneJournals } from "./job/journal.ts";
import { recoverJob } from "./job/recover.ts";
import { runJob } from "./job/run.ts";
import { SparePool } from "./spares/pool.ts";
import { RunTerms } from "./terms.ts";

/** Runs that share a login start this far apart: refreshing it together can sign them all out. */
const STAGGER_MS = 3000;
const PRUNE_EVERY_MS = 60 * 60 * 1000;
const STOP_DETAILS = { stopped: "It was told to stop.", interrupted: "Laneway interrupted this step." };

/**
 * Runs jobs, here or on other machines. Trouble is an ending, so `run` and `recover` reject only with an
 * `UnsavedWorkError`. When they resolve, no process of the job is left and its checkpoint is in the coordinator's clone.
 */
export interface Runner {
  run(job: Job, listener: JobListener): Promise<JobResult>;
  /** Takes up a job that an earlier process was given: its real result if it finished, else `interrupted`. */
  recover(job: Job, listener: JobListener): Promise<JobResult>;
  /** Jobs that an earlier process began on this machine and did not see to their end. */
  unfinished?(): Promise<Job[]>;
  /** Lists an ended job among those again, since the store that could not take its result may be lost. */
  markUnfinished?(jobId: string): void;
  /** Ends a job early; its promise then resolves with this ending. */
  stop(jobId: string, ending: "stopped" | "interrupted"): void;
  /** False while nothing could take this lane's jobs. */
  serves(lane: string): boolean;
  /** Where this lane's jobs could run now. */
  environments(lane: string): JobEnvironment[];
  /** Interrupts the jobs that cannot outlive this process, and resolves once they have their results. */
  close(): Promise<void>;
}

/** Runs jobs on this machine. */
export class LocalRunner implements Runner {
  readonly spares: SparePool;
  readonly #services: RunnerServices;
  readonly #terms: RunTerms;
  readonly #live = new Map<string, { result: Promise<JobResult>; stopper: AbortController }>();
  readonly #nextStarts = new Map<string, number>();
  readonly #pruning: NodeJS.Timeout;
  readonly #shutdown = new AbortController();

  constructor(services: RunnerServices) {
    this.#services = { ...services, spareGateway: new SpareGateway(services.env) };
    setMaxListeners(0, this.#shutdown.signal);
    this.#terms = new RunTerms(this.#services);
    this.spares = new SparePool(this.#services);
    learnSecrets(services.config, services.env, services.secrets);
    // The first pruning waits an interval, so that recovery at start-up finds every journal.
    this.#pruning = setInterval(() => {
      pruneJournals(getJobsFolder(services.config), (jobId) => this.#live.has(jobId)).catch(() => undefined);
      pruneConversations(services.config).catch(() => undefined);
    }, PRUNE_EVERY_MS).unref();
  }

  async run(job: Job, listener: JobListener): Promise<JobResult> {
    if (this.#shutdown.signal.aborted) return createBareResult("interrupted", "Laneway was shutting down.");
    return this.#begin(job, listener, (context) =>
      runJob(context, this.spares, (lane, signal) => this.#stagger(lane, signal)),
    );
  }

  recover(job: Job, listener: JobListener): Promise<JobResult> {
    return this.#begin(job, listener, recoverJob);
  }

  unfinished(): Promise<Job[]> {
    return listUnfinishedJobs(getJobsFolder(this.#services.config));
  }

  markUnfinished(jobId: string): void {
    const journal = new Journal(join(getJobsFolder(this.#services.config), jobId));
    if (journal.load()) journal.record({ phase: "ended" });
  }

  stop(jobId: string, ending: "stopped" | "interrupted"): void {
    this.#live.get(jobId)?.stopper.abort({ ending, detail: STOP_DETAILS[ending] });
  }

  serves(lane: string): boolean {
    return Object.hasOwn(this.#services.config.lanes, lane);
  }

  environments(): JobEnvironment[] {
    return [{ digest: digestGrants(this.#services.config) }];
  }

  async close(): Promise<void> {
    this.#shutdown.abort();
    clearInterval(this.#pruning);
    this.#services.spareGateway?.close();
    for (const jobId of this.#live.keys()) this.stop(jobId, "interrupted");
    await Promise.allSettled([this.spares.close(), ...[...this.#live.values()].map(({ result }) => result)]);
  }

  #begin(job: Job, listener: JobListener, drive: (context: JobContext) => Promise<JobResult>): Promise<JobResult> {
    const running = this.#live.get(job.id);
    if (running) return running.result;
    const terms = this.#terms.get(job);
    const { config, env, secrets } = terms;
    // A copied file or a login may have changed since the last job.
    learnSecrets(config, env, secrets);

    const stopper = new AbortController();
    const result = drive({ ...createContext(terms, job, listener, stopper.signal), closing: this.#shutdown.signal })
      .then((ended) => this.#terms.qualify(job, terms, ended))
      .catch((error) => {
        if (error instanceof UnsavedWorkError) throw error;
        return createBareResult("interrupted", secrets.redact(messageOf(error)));
      })
      .finally(() => this.#live.delete(job.id));
    this.#live.set(job.id, { result, stopper });
    return result;
  }

  async #stagger(lane: Lane, signal: AbortSignal): Promise<void> {
    if (lane.billing !== "subscription" || lane.agent.login === null) return;
    const now = performance.now();
    const startAt = Math.max(now, this.#nextStarts.get(lane.name) ?? 0);
    this.#nextStarts.set(lane.name, startAt + STAGGER_MS);
    await sleep(startAt - now, undefined, { signal }).catch(() => undefined);
  }
}
