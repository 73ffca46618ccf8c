import { setTimeout } from "node:timers/promises";
import { Queue, Worker } from "bullmq";
import type { Redis } from "ioredis";
import type { Logger } from "pino";
import type { Job } from "../../board/model/job.ts";
import { queueFor } from "../placement.ts";
import { QUEUE_OPTIONS, type Ticket, ticketId } from "../redis.ts";
import type { TicketState } from "./verdict.ts";

/** A Redis that answers more slowly than this is treated as away. */
const PATIENCE_MS = 2000;

/** The queues, as the coordinator uses them. A write may be lost, since the next review makes it good. */
export interface Tickets {
  isConnected(): boolean;
  add(job: Job): void;
  remove(job: Job): void;
  state(job: Job): Promise<TicketState>;
  close(): Promise<void>;
}

export function createTickets(connection: Redis, log: Logger): Tickets {
  const opened = new Map<string, { queue: Queue<Ticket>; stallChecker: Worker }>();

  function isConnected(): boolean {
    return connection.status === "ready";
  }

  function note(error: unknown): void {
    log.debug({ err: error }, "A call to Redis failed");
  }

  function queueOf(job: Job): Queue<Ticket> {
    const name = queueFor(job);
    const known = opened.get(name);
    if (known !== undefined) return known.queue;

    const queue = new Queue<Ticket>(name, { connection, prefix: QUEUE_OPTIONS.prefix }).on("error", note);
    // BullMQ finds stalls from its workers, and the one that died may have been the last. This one takes no jobs.
    const stallChecker = new Worker(name, null, { connection, ...QUEUE_OPTIONS, autorun: false }).on("error", note);
    stallChecker.startStalledCheckTimer().catch(note);
    opened.set(name, { queue, stallChecker });
    return queue;
  }

  async function readState(job: Job): Promise<TicketState> {
    const state = await queueOf(job).getJobState(ticketId(job.id));
    if (state === "active") return "active";
    return state === "unknown" ? "missing" : "queued";
  }

  return {
    isConnected,
    add(job: Job): void {
      if (!isConnected()) return;
      const options = { jobId: ticketId(job.id), removeOnComplete: true, removeOnFail: true };
      queueOf(job).add("step", { jobId: job.id }, options).catch(note);
    },
    remove(job: Job): void {
      if (isConnected()) queueOf(job).remove(ticketId(job.id)).catch(note);
    },
    async state(job: Job): Promise<TicketState> {
      if (!isConnected()) return "unknown";
      const late = setTimeout<TicketState>(PATIENCE_MS, "unknown", { ref: false });
      return Promise.race([readState(job).catch(() => late), late]);
    },
    async close(): Promise<void> {
      const closings = [...opened.values()].flatMap(({ queue, stallChecker }) => [
        queue.close(),
        stallChecker.close(true),
      ]);
      await Promise.allSettled(closings);
      connection.disconnect();
    },
  };
}
