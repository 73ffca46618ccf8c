import { randomUUID } from "node:crypto";
import { setMaxListeners } from "node:events";
import type { Job } from "../../board/model/job.ts";
import type { RepositoryRef } from "../../board/model/repository.ts";
import type { WorkerProfile } from "../shared/protocol.ts";
import { ClaimedJob, type WorkerServices } from "./claimed-job.ts";
import { type CoordinatorClient, isGone, JobClient } from "./client.ts";
import { formatWorkspaceKey } from "./worktree-cache.ts";

/** A worker that cannot claim a job gives up its lock after this long, and the coordinator queues it again. */
const CLAIM_TIMEOUT_MS = 15_000;

/** How long a worker that is shutting down keeps trying to report. The rest waits for its next start. */
const LAST_REPORTS_MS = 20_000;

/** The jobs that this worker has. It also stands in for what a local runner gets from the coordinator. */
export class ClaimedJobs {
  readonly #coordinator: CoordinatorClient;
  readonly #worker: WorkerProfile;
  readonly #jobs = new Map<ClaimedJob, Promise<void>>();
  readonly #reporting = new AbortController();
  #isClosing = false;

  constructor(coordinator: CoordinatorClient, worker: WorkerProfile) {
    this.#coordinator = coordinator;
    this.#worker = worker;
    setMaxListeners(0, this.#reporting.signal);
  }

  async fetchGitToken(repository: RepositoryRef, access: "read" | "write", rejected?: string): Promise<string> {
    const claimed = this.#find((job) => job.repository.id === repository.id);
    if (claimed === undefined || access === "write") throw new Error("A worker may only read, and only during a step.");
    return claimed.client.fetchGitToken(claimed.signal, rejected);
  }

  async downloadAttachment({ id }: Job, name: string): Promise<Uint8Array> {
    const claimed = this.#find((job) => job.id === id);
    if (claimed === undefined) throw new Error("A worker gets attachments only during their step.");
    return claimed.client.downloadAttachment(name, claimed.signal);
  }

  appendLog(runId: string, text: string): void {
    this.#find((job) => job.runId === runId)?.updates.write(text);
  }

  /** Asks the coordinator for the job that BullMQ delivered, runs it and reports it. */
  async run(jobId: string, services: WorkerServices): Promise<void> {
    if (this.#isClosing) return;
    // BullMQ's own token would not do as a fence: it passes from a job to the next one in the same slot.
    const client = new JobClient(this.#coordinator, jobId, randomUUID(), this.#reporting.signal);
    const reply = await client.claim(this.#worker, AbortSignal.timeout(CLAIM_TIMEOUT_MS)).catch((error: unknown) => {
      if (!isGone(error)) services.log.warn({ err: error, job: jobId }, "Could not claim a job");
    });
    if (!reply) return;

    this.#evict(reply.job);
    const claimed = new ClaimedJob(reply.job, client, services);
    if (this.#isClosing) claimed.stop("interrupted");
    services.log.info({ job: jobId, lane: reply.job.lane }, "Starting a step");
    await this.#track(claimed, () => claimed.run(reply), services);
  }

  /** Reports the jobs that an earlier process of this worker left. */
  recover(services: WorkerServices): void {
    for (const record of services.records.values()) {
      const client = new JobClient(this.#coordinator, record.job.id, record.claim, this.#reporting.signal);
      const claimed = new ClaimedJob(record.job, client, services);
      void this.#track(claimed, () => claimed.recover(record), services);
    }
  }

  /** Interrupts every step, and sends what they made if the coordinator can be reached. */
  async close(): Promise<void> {
    this.#isClosing = true;
    for (const claimed of this.#jobs.keys()) claimed.stop("interrupted");
    AbortSignal.timeout(LAST_REPORTS_MS).addEventListener("abort", () => this.#reporting.abort());
    while (this.#jobs.size > 0) await Promise.all(this.#jobs.values());
  }

  #track(claimed: ClaimedJob, work: () => Promise<void>, { log }: WorkerServices): Promise<void> {
    const done = Promise.resolve()
      .then(work)
      .catch((error: unknown) => log.error({ err: error, job: claimed.job.id }, "Could not finish a step"))
      .finally(() => this.#jobs.delete(claimed));
    this.#jobs.set(claimed, done);
    return done;
  }

  /** A new job for a workspace of Laneway's own means that the coordinator has given up on the one that is in it. */
  #evict({ workspace }: Job): void {
    if (workspace.kind === "dir") return;
    for (const claimed of this.#jobs.keys()) {
      if (formatWorkspaceKey(claimed.job.workspace) === formatWorkspaceKey(workspace)) claimed.stop("interrupted");
    }
  }

  /** Of the steps at work, prefers one that is not being stopped. */
  #find(matches: (job: Job) => boolean): ClaimedJob | undefined {
    const working = [...this.#jobs.keys()].filter((claimed) => claimed.working && matches(claimed.job));
    return working.findLast((claimed) => claimed.ending === null) ?? working.at(-1);
  }
}
