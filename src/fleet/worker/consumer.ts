import { type Job as HandoffDetails, type Processor, WaitingError, Worker } from "bullmq";
import type { Redis } from "ioredis";
import PQueue from "p-queue";
import type { Logger } from "pino";
import { z } from "zod";
import { jobSchema } from "../../board/model/job.ts";
import { formatQueueName, QUEUE_OPTIONS } from "../shared/redis.ts";

/** All that Redis knows of a job. */
const deliverySchema = z.object({ jobId: jobSchema.shape.id });

interface LaneConsumerOptions {
  connection: Redis;
  worker: string;
  lane: string;
  concurrency: number;
  /** BullMQ renews the job's lock until this resolves. */
  run(jobId: string): Promise<void>;
  log: Logger;
}

/** Takes one lane's jobs, from its shared queue and from this worker's own, which share the lane's slots. */
export class LaneConsumer {
  readonly #options: LaneConsumerOptions;
  readonly #slots: PQueue;
  #shared: Worker;
  #own: Worker;
  #isPaused = true;

  constructor(options: LaneConsumerOptions) {
    this.#options = options;
    this.#slots = new PQueue({ concurrency: options.concurrency }).on("next", () => this.#resumeShared());
    [this.#shared, this.#own] = this.#consumeBoth();
  }

  resume(): void {
    this.#isPaused = false;
    void this.#own.resume();
    this.#resumeShared();
  }

  /** A full BullMQ worker sees a new limit only when a job ends. So it is replaced, and closes after its last job. */
  resize(concurrency: number): void {
    if (concurrency === this.#slots.concurrency) return;
    this.#slots.concurrency = concurrency;
    void Promise.allSettled([this.#shared.close(), this.#own.close()]);
    [this.#shared, this.#own] = this.#consumeBoth();
    if (!this.#isPaused) this.resume();
  }

  /** Takes no more jobs, and keeps the locks of those that it has. */
  async pause(): Promise<void> {
    this.#isPaused = true;
    await Promise.all([this.#shared.pause(true), this.#own.pause(true)]);
  }

  async close(): Promise<void> {
    await Promise.all([this.#shared.close(true), this.#own.close(true)]);
  }

  #consumeBoth(): [shared: Worker, own: Worker] {
    const { lane, worker } = this.#options;
    return [
      this.#consume(formatQueueName(lane), (job) => this.#runShared(job)),
      this.#consume(formatQueueName(lane, worker), (job) => this.#run(job)),
    ];
  }

  #consume(queue: string, processor: Processor): Worker {
    const { connection, log } = this.#options;
    const { concurrency } = this.#slots;
    const worker = new Worker(queue, processor, { connection, concurrency, ...QUEUE_OPTIONS, autorun: false });
    return worker.on("error", (error) => log.debug({ err: error }, "A call to Redis failed"));
  }

  async #run(delivery: HandoffDetails): Promise<void> {
    const { jobId } = deliverySchema.parse(delivery.data);
    await this.#slots.add(() => this.#options.run(jobId));
  }

  /** When this worker's own jobs have filled the slots, a shared one goes back for another worker. */
  async #runShared(delivery: HandoffDetails): Promise<void> {
    if (this.#hasFreeSlot()) return this.#run(delivery);
    await this.#shared.pause(true);
    await delivery.moveToWait(delivery.token).finally(() => this.#resumeShared());
    throw new WaitingError();
  }

  #hasFreeSlot(): boolean {
    return !this.#isPaused && this.#slots.pending + this.#slots.size < this.#slots.concurrency;
  }

  #resumeShared(): void {
    if (this.#hasFreeSlot()) void this.#shared.resume();
  }
}
