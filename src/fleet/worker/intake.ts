import { type Job as Delivery, WaitingError, Worker } from "bullmq";
import type { Redis } from "ioredis";
import PQueue from "p-queue";
import type { Logger } from "pino";
import { z } from "zod";
import { jobSchema } from "../../board/model/job.ts";
import { queueName } from "../placement.ts";
import { QUEUE_OPTIONS, type Ticket } from "../redis.ts";

const ticketSchema: z.ZodType<Ticket> = z.object({ jobId: jobSchema.shape.id });

export interface IntakeOptions {
  connection: Redis;
  worker: string;
  lane: string;
  concurrency: number;
  take(jobId: string): Promise<void>;
  onLockLost(jobId: string): void;
  log: Logger;
}

export interface Intake {
  pause(): Promise<void>;
  close(): Promise<void>;
}

/** Takes one lane's tickets, from its shared queue and from this worker's own, which share the lane's slots. */
export function openIntake({ connection, worker, lane, concurrency, take, onLockLost, log }: IntakeOptions): Intake {
  const slots = new PQueue({ concurrency });
  const jobIds = new Map<string | undefined, string>();
  const shared = listen(queueName(lane), takeShared);
  const own = listen(queueName(lane, worker), takeInTurn);
  let open = true;

  function listen(queue: string, processor: (delivery: Delivery, token?: string) => Promise<void>): Worker {
    return new Worker(queue, processor, { connection, concurrency, ...QUEUE_OPTIONS })
      .on("error", (error) => log.debug({ err: error }, "A call to Redis failed"))
      .on("lockRenewalFailed", (ids) => {
        for (const jobId of ids.flatMap((id) => jobIds.get(id) ?? [])) onLockLost(jobId);
      });
  }

  async function takeInTurn(delivery: Delivery): Promise<void> {
    const { jobId } = ticketSchema.parse(delivery.data);
    jobIds.set(delivery.id, jobId);
    try {
      await slots.add(() => take(jobId));
    } finally {
      jobIds.delete(delivery.id);
      resumeIfFree();
    }
  }

  /** When this worker's own jobs have filled the slots, a shared one goes back for another worker. */
  async function takeShared(delivery: Delivery, token?: string): Promise<void> {
    if (open && hasRoom()) return takeInTurn(delivery);
    await shared.pause(true);
    try {
      await delivery.moveToWait(token);
    } finally {
      resumeIfFree();
    }
    throw new WaitingError();
  }

  function hasRoom(): boolean {
    return slots.pending + slots.size < concurrency;
  }

  function resumeIfFree(): void {
    if (open && hasRoom() && shared.isPaused()) void shared.resume();
  }

  return {
    async pause(): Promise<void> {
      open = false;
      await Promise.all([shared.pause(true), own.pause(true)]);
    },
    async close(): Promise<void> {
      await Promise.all([shared.close(true), own.close(true)]);
    },
  };
}
