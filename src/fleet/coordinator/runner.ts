import type { Server } from "node:http";
import { setTimeout } from "node:timers/promises";
import type { Logger } from "pino";
import { createBareResult, type Job, type JobResult } from "../../board/model/job.ts";
import { clock } from "../../clock.ts";
import type { OperatorConfig } from "../../config/operator.ts";
import { isDiskFullError } from "../../disk.ts";
import { describeUnknownLane, type JobEnvironment, type JobListener, type RunLogs } from "../../lanes/index.ts";
import { listRequiredWorkers, type RemoteStopReason } from "../shared/protocol.ts";
import { RecordFolder } from "../shared/storage.ts";
import type { JobQueue } from "./queue.ts";
import { type Fence, fenceSchema, RemoteJob } from "./remote-job.ts";

/** How often BullMQ is asked about jobs and workers. Nothing that goes well waits for this. */
const POLL_MS = 1000;
const CLAIM_MS = 1000;
const PRUNE_MS = 60 * 60_000;

/** For this long after a start, a claimed job that nobody has asked about may still be recovered. */
const RECOVERY_MS = 5 * 60_000;

/** A result is kept in case the process dies before storing it. That takes moments, so a day is ample. */
const FENCE_KEPT_MS = 24 * 60 * 60_000;

export interface RemoteRunnerOptions {
  config: OperatorConfig;
  logs: RunLogs;
  log: Logger;
}

export interface WorkerStatus {
  name: string;
  lanes: string[];
  running: number;
  seenAt: number;
}

/** Runs jobs on workers. BullMQ says who has a job and who is alive; `routes.ts` takes in what the workers send. */
export class RemoteRunner {
  readonly #options: RemoteRunnerOptions;
  readonly #queue: JobQueue;
  readonly #server: Server;
  readonly #fences: RecordFolder<Fence>;
  readonly #jobs = new Map<string, RemoteJob>();
  readonly #startedAt = performance.now();
  #isClosed = false;

  constructor(options: RemoteRunnerOptions, queue: JobQueue, server: Server) {
    this.#options = options;
    this.#queue = queue;
    this.#server = server;
    this.#fences = new RecordFolder(options.config.dataDir, "claims", fenceSchema);
    void this.#repeat(POLL_MS, () => queue.refreshWorkers());
    void this.#repeat(POLL_MS, () => Promise.all([...this.#jobs.values()].map((remote) => this.#poll(remote))));
    void this.#repeat(PRUNE_MS, () => this.#pruneFences());
  }

  /** The port that workers reach, which the system chooses if the config says 0. */
  get port(): number {
    const address = this.#server.address();
    return typeof address === "object" && address !== null ? address.port : this.#options.config.workers.port;
  }

  /** Never rejects: trouble is an ending. A job that a worker has already claimed is not queued again. */
  run(job: Job, listener: JobListener): Promise<JobResult> {
    return this.#follow(job, listener).catch((error: unknown) => {
      this.#options.log.error({ err: error, job: job.id }, "Could not hand a job to the workers");
      return createBareResult("interrupted", "The step could not be handed to a worker. Laneway's log has the cause.");
    });
  }

  /** Takes up a job where an earlier process left it: queued, running or finished. */
  recover(job: Job, listener: JobListener): Promise<JobResult> {
    return this.run(job, listener);
  }

  stop(jobId: string, ending: RemoteStopReason): void {
    this.#jobs.get(jobId)?.stop(ending);
  }

  serves(lane: string): boolean {
    return this.#queue.listWorkers().some(({ lanes }) => lanes.includes(lane));
  }

  environments(lane: string): JobEnvironment[] {
    return this.#queue
      .listWorkers()
      .flatMap(({ name, lanes, grants }) => (grants && lanes.includes(lane) ? [{ worker: name, digest: grants }] : []));
  }

  /** Whether the lane's workers are full: a free one claims a job at once. */
  isBacklogged(lane: string): boolean {
    return [...this.#jobs.values()].some((remote) => remote.job.lane === lane && remote.unclaimedMs > CLAIM_MS);
  }

  workers(): WorkerStatus[] {
    const jobs = [...this.#jobs.values()];
    return this.#queue
      .listWorkers()
      .map(({ name, lanes, seenAt }) => ({
        name,
        lanes,
        running: jobs.filter((job) => job.worker === name).length,
        seenAt,
      }))
      .sort((left, right) => left.name.localeCompare(right.name));
  }

  /** Leaves the jobs with their workers, for the next process to recover. */
  async close(): Promise<void> {
    if (this.#isClosed) return;
    this.#isClosed = true;
    // The connections go first, so that no worker hears that its job has ended.
    this.#server.close().closeAllConnections();
    this.#jobs.clear();
    await this.#queue.close();
  }

  findJob(jobId: string): RemoteJob | undefined {
    return this.#jobs.get(jobId);
  }

  awaitsRecovery(jobId: string): boolean {
    if (this.#jobs.has(jobId) || performance.now() - this.#startedAt > RECOVERY_MS) return false;
    return this.#fences.get(jobId)?.result === null;
  }

  async #follow(job: Job, listener: JobListener): Promise<JobResult> {
    const fence = this.#fences.get(job.id);
    if (fence?.result) return fence.result;
    const required = listRequiredWorkers(job);
    if (required.length > 1) {
      const cause = `The step needs folders that are on different workers: ${required.join(", ")}.`;
      return createBareResult("setup-failed", `${cause} Give the lanes that are not in worktrees to one worker.`);
    }

    return new Promise((resolve) => {
      const onResult = (result: JobResult): void => {
        this.#jobs.delete(job.id);
        void this.#queue.remove(job);
        resolve(result);
      };
      const { logs } = this.#options;
      this.#jobs.set(job.id, new RemoteJob(job, fence, { fences: this.#fences, logs, listener, onResult }));
      if (fence === null) void this.#queue.add(job);
    });
  }

  /**
   * A job that Redis has lost is queued again. One whose worker has lost the lock is interrupted only if that worker is
   * silent too, since a lock also goes when Redis restarts, or when its clock or the worker's jumps.
   */
  async #poll(remote: RemoteJob): Promise<void> {
    const { job, worker } = remote;
    const state = await this.#queue.readState(job);
    // A state that was read before a claim says nothing about its lock.
    if (this.#jobs.get(job.id) !== remote || remote.worker !== worker) return;

    if (worker === undefined && state === "unknown") void this.#queue.add(job);
    const hasLostLock = worker !== undefined && state !== undefined && state !== "active";
    if (hasLostLock && remote.isSilent) remote.stop("interrupted");
    const { config } = this.#options;
    if (worker === undefined && !Object.hasOwn(config.lanes, job.lane) && !this.serves(job.lane)) {
      remote.withdraw(describeUnknownLane(job.lane, config));
    }
    remote.noteMissingWorker(this.#queue.listWorkers());
    remote.giveUpIfOverdue();
  }

  #pruneFences(): void {
    for (const jobId of this.#fences.keys().filter((key) => !this.#jobs.has(key))) {
      if (clock.now() - (this.#fences.get(jobId)?.heardAt ?? 0) > FENCE_KEPT_MS) this.#fences.delete(jobId);
    }
  }

  async #repeat(periodMs: number, work: () => unknown): Promise<void> {
    while (await setTimeout(periodMs, true, { ref: false })) {
      if (this.#isClosed) return;
      try {
        await work();
      } catch (error) {
        // The health monitor logs a full disk once, where this would repeat it every second.
        if (!isDiskFullError(error)) this.#options.log.error({ err: error }, "Could not check on the workers' jobs");
      }
    }
  }
}
