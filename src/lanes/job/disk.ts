import type { JobEvent, JobResult } from "../../board/model/job.ts";
import type { OperatorConfig } from "../../config/operator.ts";
import { describeFullDisk, isDiskFull, isDiskFullError, retryUntilRoom } from "../../disk.ts";
import { FaultError } from "../../faults.ts";
import type { JobLog } from "./logs.ts";

const LOOK_EVERY_MS = 250;
const COMPLAINT = /ENOSPC|No space left on device/i;
/** The endings that a program has when it cannot write. */
const FAILURES: (JobResult["ending"] | undefined)[] = ["failed", "setup-failed", "misconfigured", "interrupted"];

/** Laneway is closing while the disk has no room for a job's work. The job has no result until it is recovered. */
export class UnsavedWorkError extends Error {}

/** One job's dealings with a full disk, which is never the lane's fault nor the card's. */
export class JobDisk {
  /** Whether the job is waiting for room, or gave up on it. */
  isLackingRoom = false;
  #wasFull = false;

  constructor(
    private readonly config: OperatorConfig,
    private readonly log: JobLog,
    private readonly emit: (event: JobEvent) => void,
  ) {}

  /** Notes whether the disk is full at any time during the work. By its end, a program may have cleaned up. */
  async watch<T>(work: () => Promise<T>): Promise<T> {
    const timer = setInterval(() => {
      this.#wasFull ||= isDiskFull(this.config.dataDir);
    }, LOOK_EVERY_MS);
    try {
      return await work();
    } catch (error) {
      this.#wasFull ||= isDiskFullError(error);
      throw error;
    } finally {
      clearInterval(timer);
    }
  }

  /** A program's own words are not enough: tests print anything, and its `/tmp` may be another disk. */
  explains({ ending, checks = [], detail, logTail }: Partial<JobResult>): boolean {
    const { dataDir, minFreeDiskMb } = this.config;
    if (!FAILURES.includes(ending) && !checks.some(({ status }) => status === "failed")) return false;
    const complains = COMPLAINT.test(`${detail} ${logTail}`);
    return this.#wasFull || isDiskFull(dataDir, complains ? minFreeDiskMb : 0);
  }

  /** The card says that the disk is full from the first failure until the work is done. */
  async retry<T>(work: (isRetry: boolean) => Promise<T>, signal: AbortSignal): Promise<T> {
    const { dataDir: folder } = this.config;
    const onFull = (): void => {
      const { why } = describeFullDisk(folder, "has no room for this step's files");
      if (!this.isLackingRoom) this.log.note(`${why} Laneway waits for room.`);
      this.isLackingRoom = true;
      // Each time, since the store may have had no room for the last.
      this.emit({ type: "disk", isFull: true });
    };
    const result = await retryUntilRoom(work, { folder, signal, onFull });
    if (this.isLackingRoom) this.emit({ type: "disk", isFull: false });
    this.isLackingRoom = false;
    return result;
  }

  /** Resolves when there is room for a new run, or `signal` aborts. */
  async waitForRoom(signal: AbortSignal): Promise<void> {
    const requireRoom = async (): Promise<void> => {
      const { dataDir, minFreeDiskMb } = this.config;
      if (isDiskFull(dataDir, minFreeDiskMb)) throw new FaultError(describeFullDisk(dataDir));
    };
    await this.retry(requireRoom, signal).catch(() => {});
  }
}
