import { Queue, Worker } from "bullmq";
import type { Redis } from "ioredis";
import type { Logger } from "pino";
import { z } from "zod";
import type { Job } from "../../board/model/job.ts";
import { clock } from "../../clock.ts";
import { ConfigError } from "../../config/problems.ts";
import { listRequiredWorkers, type WorkerProfile } from "../shared/protocol.ts";
import { formatQueueName, limitWait, parseConnectionName, QUEUE_OPTIONS, WORKERS_QUEUE } from "../shared/redis.ts";

/** Redis keeps a frozen or unplugged worker's connection, so one that is idle for three polls counts as gone. */
const LONGEST_IDLE_MS = 3 * QUEUE_OPTIONS.drainDelay * 1000;

const connectionsSchema = z.array(z.object({ rawname: z.string(), db: z.coerce.number(), idle: z.coerce.number() }));

type ListedWorker = WorkerProfile & { seenAt: number };

/** BullMQ, as the coordinator uses it. A write may be lost, since each job's state is read again every second. */
export class JobQueue {
  readonly #connection: Redis;
  readonly #logError: (error: unknown) => void;
  readonly #queues = new Map<string, Queue>();
  readonly #stallCheckers = new Map<string, Worker>();
  readonly #departed = new Set<string>();
  #workers: ListedWorker[] = [];

  constructor(connection: Redis, log: Logger) {
    this.#connection = connection;
    this.#logError = (error): void => log.debug({ err: error }, "A call to Redis failed");
  }

  async add(job: Job): Promise<void> {
    const options = { jobId: formatId(job), removeOnComplete: true, removeOnFail: true };
    await this.#call(() => this.#openQueueFor(job).add("step", { jobId: job.id }, options));
  }

  async remove(job: Job): Promise<void> {
    await this.#call(() => this.#openQueueFor(job).remove(formatId(job)));
  }

  /** A job is `active` while a worker has its lock, and `unknown` if Redis lacks it. Undefined while Redis is down. */
  readState(job: Job): Promise<string | undefined> {
    return this.#call(() => this.#openQueueFor(job).getJobState(formatId(job)));
  }

  /** The live workers as of the last refresh. While Redis is down, these are the last known, and take no lane. */
  listWorkers(): ListedWorker[] {
    const workers = this.#workers.filter(({ id }) => !this.#departed.has(id));
    if (this.#connection.status !== "ready") return workers.map((worker) => ({ ...worker, lanes: [] }));
    return workers.filter(({ seenAt }) => clock.now() - seenAt < LONGEST_IDLE_MS);
  }

  /** A worker that says it is leaving counts as gone at once, though Redis may list its connection a little longer. */
  setDeparted(workerId: string, hasLeft: boolean): void {
    if (hasLeft) this.#departed.add(workerId);
    else this.#departed.delete(workerId);
  }

  async refreshWorkers(): Promise<void> {
    this.#workers = (await this.#call(() => this.#readWorkers())) ?? this.#workers;
    for (const id of this.#departed) if (!this.#workers.some((worker) => worker.id === id)) this.#departed.delete(id);
  }

  async checkWorkersAreListed(): Promise<void> {
    this.#workers = await this.#readWorkers().catch((cause: unknown) => {
      const fix = "Allow the command CLIENT LIST for this user, or use a server that has it.";
      throw new ConfigError(`REDIS_URL: Redis does not list its clients, so no worker can be found. ${fix}`, { cause });
    });
  }

  async close(): Promise<void> {
    const queues = [...this.#queues.values()].map((queue) => queue.close());
    const stallCheckers = [...this.#stallCheckers.values()].map((checker) => checker.close(true));
    await limitWait(Promise.allSettled([...queues, ...stallCheckers]));
    this.#connection.disconnect();
  }

  async #readWorkers(): Promise<ListedWorker[]> {
    const connections = connectionsSchema.parse(await this.#openQueue(WORKERS_QUEUE).getWorkers());
    return connections.flatMap(({ rawname, db, idle }) => {
      const profile = parseConnectionName(rawname);
      // BullMQ lists the whole server, whose other databases may be other coordinators'.
      const isLive = db === this.#connection.options.db && idle * 1000 < LONGEST_IDLE_MS;
      return profile && isLive ? { ...profile, seenAt: clock.now() - idle * 1000 } : [];
    });
  }

  async #call<Reply>(call: () => Promise<Reply>): Promise<Reply | undefined> {
    if (this.#connection.status !== "ready") return undefined;
    return limitWait(call()).catch((error: unknown) => void this.#logError(error));
  }

  #openQueueFor(job: Job): Queue {
    const name = formatQueueName(job.lane, listRequiredWorkers(job)[0]);
    if (!this.#stallCheckers.has(name)) {
      // BullMQ finds stalls from its workers, and the one that died may have been the last. This one takes no jobs.
      const checker = new Worker(name, null, { connection: this.#connection, ...QUEUE_OPTIONS, autorun: false });
      checker.on("error", this.#logError).startStalledCheckTimer().catch(this.#logError);
      this.#stallCheckers.set(name, checker);
    }
    return this.#openQueue(name);
  }

  #openQueue(name: string): Queue {
    const options = { connection: this.#connection, prefix: QUEUE_OPTIONS.prefix };
    const queue = this.#queues.get(name) ?? new Queue(name, options).on("error", this.#logError);
    this.#queues.set(name, queue);
    return queue;
  }
}

/** BullMQ refuses an id that reads as a number. */
function formatId(job: Job): string {
  return `job-${job.id}`;
}
