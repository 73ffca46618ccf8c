import { setTimeout } from "node:timers/promises";
import type { Logger } from "pino";
import { z } from "zod";
import { createBareResult, type Job, type JobResult, jobResultSchema, jobSchema } from "../../board/model/job.ts";
import { retryUntilRoom } from "../../disk.ts";
import { messageOf } from "../../errors.ts";
import { type LocalRunner, UnsavedWorkError } from "../../lanes/index.ts";
import type { Secrets } from "../../secrets.ts";
import type { ClaimReply, RemoteStopReason } from "../shared/protocol.ts";
import type { RecordFolder } from "../shared/storage.ts";
import type { CardPruner } from "./card-pruner.ts";
import { isGone, isRetryable, type JobClient } from "./client.ts";
import type { CommitTransfer } from "./commits.ts";
import { UpdateSender } from "./updates.ts";
import type { WorktreeCache } from "./worktree-cache.ts";

const POLL_RETRY_MS = 500;

/** On disk from the claim until the coordinator has the result, so that a restarted worker can still report. */
export const jobRecordSchema = z.object({ job: jobSchema, claim: z.string(), result: jobResultSchema.nullable() });

type JobRecord = z.infer<typeof jobRecordSchema>;

export interface WorkerServices {
  dataDir: string;
  runner: LocalRunner;
  commits: CommitTransfer;
  worktrees: WorktreeCache;
  cards: CardPruner;
  records: RecordFolder<JobRecord>;
  secrets: Secrets;
  log: Logger;
}

/** One claimed job on a worker: bring in its start, run it as the coordinator would, and send back what it made. */
export class ClaimedJob {
  readonly job: Job;
  readonly client: JobClient;
  readonly updates: UpdateSender;
  /** True until the lane has ended. */
  working = true;
  ending: RemoteStopReason | null = null;
  readonly #services: WorkerServices;
  readonly #stopping = new AbortController();
  #isRecovering = false;
  #uploaded: string | null = null;

  constructor(job: Job, client: JobClient, services: WorkerServices) {
    this.job = job;
    this.client = client;
    this.#services = services;
    this.updates = new UpdateSender({
      upload: (commit): Promise<boolean> => this.#tryUpload(commit),
      send: (update): Promise<void> => client.sendUpdate(update),
      onError: (error): void => this.#handleSendError(error),
    });
  }

  /** Aborted by a stop, which must not wait for a coordinator that is away. */
  get signal(): AbortSignal {
    return this.#stopping.signal;
  }

  stop(ending: RemoteStopReason): void {
    this.ending ??= ending;
    this.#stopping.abort();
    if (this.working) this.#services.runner.stop(this.job.id, ending);
  }

  run(claimed: ClaimReply): Promise<void> {
    const { cards, commits, runner } = this.#services;
    return this.#complete(async () => {
      this.#record(null);
      cards.record(this.job);
      await commits.download(claimed, this.client, this.signal);
      return this.ending === null
        ? runner.run(this.job, (event) => this.updates.emit(event))
        : createBareResult(this.ending);
    });
  }

  /** Takes up a job that an earlier process of this worker had. */
  recover({ result }: JobRecord): Promise<void> {
    this.#isRecovering = true;
    return this.#complete(async () => result ?? this.#services.runner.recover(this.job, () => {}));
  }

  async #complete(work: () => Promise<JobResult>): Promise<void> {
    const done = new AbortController();
    void this.#watchForStop(done.signal);
    await this.#work(work)
      .then((result) => this.#report(result))
      .finally(() => done.abort());
  }

  /** Goes on after a stop, since the coordinator waits for a stopped job's files only while it hears from it. */
  async #watchForStop(done: AbortSignal): Promise<void> {
    let reason: RemoteStopReason | null = null;
    while (!done.aborted) {
      try {
        reason = await this.client.pollStop(reason, done);
        // A recovered job has lost its lock as a matter of course, and an interruption would only cut its saving short.
        if (reason === "stopped" || (reason !== null && !this.#isRecovering)) this.stop(reason);
      } catch (error) {
        if (isGone(error)) return this.stop("interrupted");
        await setTimeout(POLL_RETRY_MS);
      }
    }
  }

  /** Returns once the coordinator has the result, or wants none, or this worker is shutting down. */
  async #report(result: JobResult): Promise<void> {
    const { records, log } = this.#services;
    try {
      await this.updates.finish();
      await this.client.report(await this.#uploadFinalCheckpoint(result));
    } catch (error) {
      if (isRetryable(error)) return log.warn({ job: this.job.id }, "Keeping a result to report at the next start");
      log.warn({ err: error, job: this.job.id }, "The coordinator did not take a result");
    }
    records.delete(this.job.id);
  }

  async #work(work: () => Promise<JobResult>): Promise<JobResult> {
    const result = await this.#services.worktrees.use(this.job, work).catch((error: unknown) => {
      // Its record stays, so the next start saves the work and reports it.
      if (error instanceof UnsavedWorkError) throw error;
      if (this.ending !== null) return createBareResult(this.ending);
      return createBareResult("interrupted", `The worker could not start the step: ${this.#describe(error)}`);
    });
    this.working = false;
    try {
      this.#record(result);
    } catch (error) {
      this.#services.log.warn({ err: error, job: this.job.id }, "Could not save a result before reporting it");
    }
    return result;
  }

  /** Work that cannot leave this machine must not pass for finished. */
  async #uploadFinalCheckpoint(result: JobResult): Promise<JobResult> {
    const { checkpoint } = result;
    const { signal } = this.client;
    const onFull = (): void => this.updates.emit({ type: "disk", isFull: true });
    try {
      if (checkpoint !== null)
        await retryUntilRoom(() => this.#upload(checkpoint), { folder: this.#services.dataDir, signal, onFull });
      return result;
    } catch (error) {
      if (isGone(error) || signal.aborted) throw error;
      const detail = `The step's files are still on the worker, which could not send them: ${this.#describe(error)}`;
      return { ...result, ending: "interrupted", detail, checkpoint: null };
    }
  }

  async #tryUpload(commit: string): Promise<boolean> {
    try {
      await this.#upload(commit);
      return true;
    } catch (error) {
      this.#handleSendError(error);
      return false;
    }
  }

  async #upload(commit: string): Promise<void> {
    if (commit === this.#uploaded) return;
    await this.#services.commits.upload(this.job, commit, this.client);
    this.#uploaded = commit;
    this.#services.worktrees.recordUpload(this.job, commit);
  }

  #handleSendError(error: unknown): void {
    if (isGone(error)) this.stop("interrupted");
    else this.#services.log.warn({ err: error, job: this.job.id }, "Could not send a step's progress");
  }

  #record(result: JobResult | null): void {
    this.#services.records.save(this.job.id, { job: this.job, claim: this.client.fencingToken, result });
  }

  #describe(error: unknown): string {
    return this.#services.secrets.redact(messageOf(error));
  }
}
