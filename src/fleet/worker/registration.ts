import { randomBytes } from "node:crypto";
import { hostname } from "node:os";
import { Worker } from "bullmq";
import type { Redis } from "ioredis";
import type { Logger } from "pino";
import { ConfigError } from "../../config/problems.ts";
import { type Fault, FaultError } from "../../faults.ts";
import { PROTOCOL_VERSION, type WorkerProfile, workerNameSchema, workerProfileSchema } from "../shared/protocol.ts";
import { formatWorkerName, limitWait, QUEUE_OPTIONS, WORKERS_QUEUE } from "../shared/redis.ts";
import { RecordFolder } from "../shared/storage.ts";
import { type CoordinatorClient, CoordinatorError } from "./client.ts";
import type { LaneConsumer } from "./consumer.ts";

const REJOIN_MS = 5000;
const RETRY_MS = 500;

const FIXES: Record<number, string> = {
  401: "LANEWAY_WORKER_TOKEN: The coordinator has a different one. Set the same token on both.",
  404:
    `LANEWAY_COORDINATOR_URL: Nothing at this address speaks this worker's protocol, ${PROTOCOL_VERSION}. ` +
    "Upgrade Laneway on the coordinator, so that both run one release, or write the address of its `workers` port.",
};

/** The name stays with the data folder, since so do the workspaces that cards know by that name. */
export function loadIdentity(dataDir: string, chosenName: string | undefined): Omit<WorkerProfile, "lanes"> {
  const records = new RecordFolder(dataDir, "identity", workerProfileSchema.omit({ lanes: true }));
  const saved = records.get("worker");
  const id = saved?.id ?? randomBytes(8).toString("hex");
  const host = /\w[\w-]{0,40}/.exec(hostname())?.[0] ?? "worker";
  const name = workerNameSchema.safeParse(chosenName ?? saved?.name ?? `${host}-${id.slice(0, 4)}`);
  if (!name.success) throw new ConfigError(`--name: ${name.error.issues[0]?.message}`);
  records.save("worker", { id, name: name.data });
  return { id, name: name.data };
}

interface WorkerRegistrationOptions {
  connection: Redis;
  coordinator: CoordinatorClient;
  worker: WorkerProfile;
  consumers: ReadonlyMap<string, LaneConsumer>;
  log: Logger;
  /** What keeps this machine from running jobs. */
  findFault(): Fault | null;
  /** Called when such a fault begins. */
  onFault(): void;
}

/** Keeps this worker on BullMQ's list, and taking jobs, while it can run them and the coordinator accepts it. */
export class WorkerRegistration {
  readonly #options: WorkerRegistrationOptions;
  #listing: Worker | null = null;
  #problem: string | null = null;
  #timer?: NodeJS.Timeout;
  #isClosed = false;

  constructor(options: WorkerRegistrationOptions) {
    this.#options = options;
  }

  /** Rejects if the coordinator turns this worker away. One that is not up yet is no reason not to start. */
  async check(): Promise<void> {
    await this.#options.coordinator.join(this.#options.worker).catch((error: unknown) => {
      if (error instanceof CoordinatorError && error.status < 500) throw new ConfigError(explain(error));
    });
  }

  /** Tries to join, now and then every few seconds. */
  async start(): Promise<void> {
    await this.#join().catch((error: unknown) => this.#suspend(error));
    clearTimeout(this.#timer);
    if (!this.#isClosed) this.#timer = setTimeout(() => this.start(), this.#problem === null ? REJOIN_MS : RETRY_MS);
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    clearTimeout(this.#timer);
    await this.#unlist();
  }

  async #join(): Promise<void> {
    const { connection, coordinator, worker, consumers, log, findFault } = this.#options;
    const fault = findFault();
    if (fault) throw new FaultError(fault);
    await coordinator.join(worker);
    if (this.#isClosed) return;
    for (const lane of worker.lanes) consumers.get(lane)?.resume();
    // The name carries the worker's lanes and grants, so it is listed anew when those change.
    const name = formatWorkerName(worker);
    const outdated = this.#listing;
    if (outdated?.opts.name === name) return;
    if (this.#problem !== null) log.info("Reached the coordinator, and taking jobs");
    this.#problem = null;

    const options = { connection, ...QUEUE_OPTIONS, name, skipStalledCheck: true };
    this.#listing = new Worker(WORKERS_QUEUE, async () => {}, options);
    this.#listing.on("error", (error) => log.debug({ err: error }, "A call to Redis failed"));
    await limitWait(this.#listing.waitUntilReady());
    if (outdated) await limitWait(outdated.close(true));
    // Now the coordinator can find this worker, and any other that took its name at the same moment.
    await coordinator.join(worker);
  }

  async #suspend(error: unknown): Promise<void> {
    const reason = explain(error);
    const { log, onFault } = this.#options;
    if (reason !== this.#problem && error instanceof FaultError) {
      log.error({ fault: error.fault.cause }, `This worker takes no new jobs. ${reason}`);
      onFault();
    } else if (reason !== this.#problem) log.warn({ reason }, "Cannot reach the coordinator; still trying");
    this.#problem = reason;
    await this.#unlist();
  }

  async #unlist(): Promise<void> {
    const closed = this.#listing?.close(true);
    this.#listing = null;
    await limitWait(
      Promise.allSettled([closed, ...[...this.#options.consumers.values()].map((consumer) => consumer.pause())]),
    );
  }
}

function explain(error: unknown): string {
  if (error instanceof FaultError) return error.message;
  if (error instanceof CoordinatorError) return FIXES[error.status] ?? error.message;
  return String(error instanceof Error ? (error.cause ?? error) : error);
}
