import { randomUUID } from "node:crypto";
import { setMaxListeners } from "node:events";
import { setTimeout } from "node:timers/promises";
import type { Job, StepResult } from "../../board/model/job.ts";
import type { RepositoryRef } from "../../board/model/repository.ts";
import type { CheckIn, EarlyEnding, Profile } from "../protocol.ts";
import { Errand, type ErrandTools } from "./errand.ts";
import { isGone, JobLink, type Link } from "./link.ts";
import { workspaceKey } from "./shelf.ts";

/** A worker that cannot reach the coordinator lets go of a ticket after this long, so that BullMQ shows it. */
const TICKET_PATIENCE_MS = 15_000;

/** How long a worker that is shutting down keeps trying to report. The rest waits for its next start. */
const LAST_REPORTS_MS = 20_000;

/** The jobs that this worker holds. It also stands in for what a local runner gets from the coordinator. */
export class Errands {
  readonly #link: Link;
  readonly #worker: Profile;
  readonly #held = new Map<Errand, Promise<void>>();
  readonly #claiming = new Set<string>();
  readonly #cut = new AbortController();
  #closing = false;

  constructor(link: Link, worker: Profile) {
    this.#link = link;
    this.#worker = worker;
    setMaxListeners(0, this.#cut.signal);
  }

  async gitToken(repository: RepositoryRef, access: "read" | "write"): Promise<string> {
    const errand = this.#find(({ job }) => job.repository.id === repository.id);
    if (errand === undefined || access === "write") throw new Error("A worker may only read, and only during a step.");
    return errand.link.token(errand.signal);
  }

  async attachment(job: Job, name: string): Promise<Uint8Array> {
    const errand = this.#find((each) => each.job.id === job.id);
    if (errand === undefined) throw new Error("A worker gets attachments only during their step.");
    return errand.link.attachment(name, errand.signal);
  }

  appendLog(runId: string, text: string): void {
    this.#find(({ job }) => job.runId === runId)?.relay.write(text);
  }

  list(): CheckIn["jobs"] {
    const held = [...this.#held.keys()].map(({ job, ending }) => ({ id: job.id, stopping: ending !== null }));
    // The coordinator may already have granted a claim whose answer is on its way.
    return [...held, ...[...this.#claiming].map((id) => ({ id, stopping: false }))];
  }

  stop(jobId: string, ending: EarlyEnding): void {
    for (const errand of this.#held.keys()) if (errand.job.id === jobId) errand.stop(ending);
  }

  /** Asks the coordinator what a ticket stands for, and runs that. It resolves when the ticket may be let go. */
  async take(jobId: string, tools: ErrandTools): Promise<void> {
    if (this.#closing) return;
    const claim = randomUUID();
    const link = new JobLink(this.#link, jobId, claim, this.#cut.signal);
    this.#claiming.add(jobId);
    const brief = await link.claim(this.#worker, AbortSignal.timeout(TICKET_PATIENCE_MS)).catch((error: unknown) => {
      if (!isGone(error)) tools.log.warn({ err: error, job: jobId }, "Could not claim a job");
      return null;
    });
    this.#claiming.delete(jobId);
    if (brief === null) return;

    this.#evict(brief.job);
    const errand = new Errand(brief.job, claim, link, tools);
    if (this.#closing) errand.stop("interrupted");
    tools.log.info({ job: jobId, lane: brief.job.lane }, "Starting a step");
    const result = errand.run(brief);
    const delivered = this.#hold(errand, result, tools);
    await result;
    await Promise.race([delivered, setTimeout(TICKET_PATIENCE_MS, null, { ref: false })]);
  }

  /** Reports the jobs that an earlier process of this worker left. */
  recover(tools: ErrandTools): void {
    for (const record of tools.records.keys().flatMap((key) => tools.records.get(key) ?? [])) {
      const link = new JobLink(this.#link, record.job.id, record.claim, this.#cut.signal);
      const errand = new Errand(record.job, record.claim, link, tools);
      void this.#hold(errand, errand.recover(record), tools);
    }
  }

  /** Interrupts every step, and sends what they made if the coordinator can be reached. */
  async close(): Promise<void> {
    this.#closing = true;
    for (const errand of this.#held.keys()) errand.stop("interrupted");
    AbortSignal.timeout(LAST_REPORTS_MS).addEventListener("abort", () => this.#cut.abort());
    while (this.#held.size > 0) await Promise.all(this.#held.values());
  }

  #hold(errand: Errand, result: Promise<StepResult>, { log }: ErrandTools): Promise<void> {
    const delivered = result
      .then((ended) => errand.deliver(ended))
      .catch((error: unknown) => log.error({ err: error, job: errand.job.id }, "Could not finish a step"))
      .finally(() => this.#held.delete(errand));
    this.#held.set(errand, delivered);
    return delivered;
  }

  /** A new job for a workspace of Laneway's own means that the coordinator has given up on the one that is in it. */
  #evict({ workspace }: Job): void {
    if (workspace.kind === "dir") return;
    for (const errand of this.#held.keys()) {
      if (workspaceKey(errand.job.workspace) === workspaceKey(workspace)) errand.stop("interrupted");
    }
  }

  /** Of the steps at work, prefers one that is not being stopped. */
  #find(matches: (errand: Errand) => boolean): Errand | undefined {
    const working = [...this.#held.keys()].filter((errand) => errand.working && matches(errand));
    return working.findLast((errand) => errand.ending === null) ?? working.at(-1);
  }
}
