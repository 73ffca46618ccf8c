import { EventEmitter, once } from "node:events";
import { z } from "zod";
import { commitSchema, createBareResult, type Job, type JobResult, jobResultSchema } from "../../board/model/job.ts";
import { UNKNOWN_USAGE, usageSchema } from "../../board/model/usage.ts";
import { clock } from "../../clock.ts";
import { isDiskFullError } from "../../disk.ts";
import type { JobListener, RunLogs } from "../../lanes/index.ts";
import {
  type JobUpdate,
  listRequiredWorkers,
  PROTOCOL_VERSION,
  type RemoteStopReason,
  STOP_POLL_MS,
  stopReasonSchema,
  type WorkerProfile,
} from "../shared/protocol.ts";
import type { RecordFolder } from "../shared/storage.ts";

/** A job that was told to end is given up once its worker has made no request for this long. */
const REPORT_TIMEOUT_MS = { stopped: 3 * STOP_POLL_MS, interrupted: 15_000 };

/** A person's stop waits this long at most for a worker that keeps answering, as when its upload keeps failing. */
const LONGEST_STOP_MS = 60_000;

/** A worker that was on another protocol may hold a finished result, which it can report only once it is upgraded. */
const UPGRADE_WAIT_MS = 60 * 60_000;

/** Who may report a job, and what they have reported. It is on disk, so that a restart neither repeats nor loses it. */
export const fenceSchema = z.object({
  /** The fencing token. */
  id: z.string(),
  worker: z.string(),
  protocol: z.int().default(1),
  claimedAt: z.number(),
  heardAt: z.number(),
  /** The number of the last update that was passed on. */
  updates: z.int().default(0),
  checkpoint: commitSchema.nullable().default(null),
  usage: usageSchema.default(UNKNOWN_USAGE),
  seconds: z.number().default(0),
  ending: stopReasonSchema.nullable().default(null),
  result: jobResultSchema.nullable().default(null),
});

export type Fence = z.infer<typeof fenceSchema>;

interface RemoteJobOptions {
  fences: RecordFolder<Fence>;
  logs: RunLogs;
  listener: JobListener;
  onResult(result: JobResult): void;
}

/** One job, from its place in a queue to its result. Its claim and its result are on disk before a worker is answered. */
export class RemoteJob {
  readonly job: Job;
  readonly #options: RemoteJobOptions;
  readonly #events = new EventEmitter();
  readonly #openedAt = performance.now();
  #fence: Fence | null;
  #lastRequestAt = performance.now();
  #stoppedAt = Number.POSITIVE_INFINITY;
  #hasExplainedWait = false;
  #lacksRoom = false;

  /** With a `fence`, the listener is told what an earlier process had heard. */
  constructor(job: Job, fence: Fence | null, options: RemoteJobOptions) {
    this.job = job;
    this.#fence = fence;
    this.#options = options;
    if (fence) options.listener({ type: "started", worker: fence.worker });
    if (fence?.checkpoint) options.listener({ type: "checkpoint", commit: fence.checkpoint });
  }

  get worker(): string | undefined {
    return this.#fence?.worker;
  }

  get unclaimedMs(): number {
    return this.#fence === null ? performance.now() - this.#openedAt : 0;
  }

  /** A worker that has a job asks every two seconds whether to stop it. */
  get isSilent(): boolean {
    return performance.now() - this.#lastRequestAt > REPORT_TIMEOUT_MS.stopped;
  }

  /** BullMQ delivers at least once, and anyone who reaches Redis can add an id. Only the first fit worker gets the job. */
  claim(fencingToken: string, { name, lanes }: WorkerProfile): void {
    const isFit = lanes.includes(this.job.lane) && listRequiredWorkers(this.job).every((worker) => worker === name);
    if (this.#fence !== null || !isFit) return;
    const times = { claimedAt: clock.now(), heardAt: clock.now() };
    this.#save(fenceSchema.parse({ id: fencingToken, worker: name, protocol: PROTOCOL_VERSION, ...times }));
  }

  /** Whether a request with this token may go on. */
  accept(fencingToken: string): boolean {
    if (this.#fence?.id !== fencingToken) return false;
    this.#fence.protocol = PROTOCOL_VERSION;
    this.#lastRequestAt = performance.now();
    return true;
  }

  applyUpdate({ number, log, events }: JobUpdate): void {
    if (this.#fence === null || number <= this.#fence.updates) return;
    const fence = { ...this.#fence, updates: number, heardAt: clock.now() };
    for (const event of events) {
      if (event.type === "checkpoint") fence.checkpoint = event.commit;
      if (event.type !== "progress") continue;
      fence.usage = event.progress.usage;
      fence.seconds = event.progress.seconds ?? 0;
    }
    if (fence.checkpoint === this.#fence.checkpoint) this.#fence = fence;
    else this.#save(fence);

    if (log !== "") this.#options.logs.append(this.job.runId, log, this.job);
    for (const event of events) {
      this.#options.listener(
        event.type === "started" || event.type === "disk" ? { ...event, worker: fence.worker } : event,
      );
    }
  }

  /** Says whether the coordinator had room for the checkpoint that the worker has just offered. */
  noteRoom(hadRoom: boolean): void {
    if (!hadRoom || this.#lacksRoom) this.#options.listener({ type: "disk", isFull: !hadRoom });
    this.#lacksRoom = !hadRoom;
  }

  /** A person's stop outranks an interruption, which would be followed by another job. */
  stop(ending: RemoteStopReason): void {
    if (ending === "stopped") this.#stoppedAt = Math.min(this.#stoppedAt, performance.now());
    if (this.#fence === null) this.#options.onResult(createBareResult(ending));
    else if (this.#fence.ending !== "stopped" && this.#fence.ending !== ending) {
      this.#fence.ending = ending;
      this.#events.emit("stop");
      try {
        this.#save(this.#fence);
      } catch (error) {
        // A full disk must not keep a lane at work. After a restart, its run asks for the stop again.
        if (!isDiskFullError(error)) throw error;
      }
    }
  }

  /** Ends a job that no worker has claimed, and that none ever will. */
  withdraw(detail: string): void {
    this.#options.onResult(createBareResult(this.job.work.kind === "agent" ? "misconfigured" : "interrupted", detail));
  }

  async waitForStop(known: RemoteStopReason | null): Promise<RemoteStopReason | null> {
    if (this.#fence?.ending === known) {
      await once(this.#events, "stop", { signal: AbortSignal.timeout(STOP_POLL_MS) }).catch(() => {});
    }
    return this.#fence?.ending ?? null;
  }

  /** Says why a job waits, where that is for one worker which is not among the live ones. */
  noteMissingWorker(workers: WorkerProfile[]): void {
    const { lane } = this.job;
    const name = this.worker ?? listRequiredWorkers(this.job)[0];
    if (name === undefined || workers.some((worker) => worker.name === name && worker.lanes.includes(lane))) return;
    if (this.#fence === null) {
      this.#explainWait(`Waiting for worker ${name}, which has this step's files, to take lane ${lane}`);
    } else if (this.#fence.protocol !== PROTOCOL_VERSION && this.#fence.ending !== "stopped") {
      if (performance.now() - this.#openedAt < UPGRADE_WAIT_MS) this.#lastRequestAt = performance.now();
      this.#explainWait(`Waiting for worker ${name}, which has this step, to be upgraded`);
    }
  }

  /** Ends a job that was told to end and has not reported in time, with all that had reached the coordinator. */
  giveUpIfOverdue(): void {
    if (!this.#fence?.ending) return;
    const deadline = this.#lastRequestAt + REPORT_TIMEOUT_MS[this.#fence.ending];
    if (performance.now() < Math.min(deadline, this.#stoppedAt + LONGEST_STOP_MS)) return;
    const detail = `Worker ${this.worker} was lost before the step ended.`;
    this.report(createBareResult("interrupted", detail));
    this.#options.logs.append(this.job.runId, `[laneway] ${detail}\n`, this.job);
  }

  report(reported: JobResult): void {
    if (this.#fence === null) return;
    const result = completeResult(this.job, this.#fence, reported);
    this.#save({ ...this.#fence, heardAt: clock.now(), result });
    this.#options.onResult(result);
  }

  #explainWait(activity: string): void {
    if (this.#hasExplainedWait) return;
    this.#hasExplainedWait = true;
    const progress = { activity, activeAt: clock.now(), checklist: [], usage: this.#fence?.usage ?? UNKNOWN_USAGE };
    this.#options.logs.append(this.job.runId, `[laneway] ${activity}\n`, this.job);
    this.#options.listener({ type: "progress", progress });
  }

  #save(fence: Fence): void {
    this.#options.fences.save(this.job.id, fence);
    this.#fence = fence;
  }
}

/** Adds what only the coordinator still knows to a result. */
function completeResult(job: Job, fence: Fence, result: JobResult): JobResult {
  // A person's stop always holds, even if it crossed with the result.
  const ended = { ...result, ending: fence.ending === "stopped" ? fence.ending : result.ending, worker: fence.worker };
  if (result.ending !== "interrupted") return ended;
  const hasUsage = Object.values(result.usage).some((amount) => amount !== null);
  return {
    ...ended,
    seconds: result.seconds || fence.seconds || Math.max(0, fence.heardAt - fence.claimedAt) / 1000,
    checkpoint: result.checkpoint ?? (job.disposable ? null : (fence.checkpoint ?? job.start?.checkpoint ?? null)),
    usage: hasUsage ? result.usage : fence.usage,
    conversation: result.conversation ?? (job.work.kind === "agent" ? job.work.resume : null),
  };
}
