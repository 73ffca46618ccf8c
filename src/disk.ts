import { statfsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { type Fault, FaultError } from "./faults.ts";

export const MEGABYTE = 1024 * 1024;

/** A write that fails gives back what it had taken, so a full disk is seldom at zero. */
export const FULL_BELOW_BYTES: number = MEGABYTE;
const FULL_BELOW_INODES = 16;

const POLL_MS = 250;
const FIRST_RETRY_MS = 1000;
const LONGEST_RETRY_MS = 5 * 60_000;

/** How git says it, at the end of a line. Before a closing quote, it is a file's name. */
export const NO_SPACE = /(?:No space left on device|Dis[ck] quota exceeded|Out of diskspace)[^\w'"]*$/im;

/** None where no file can be made. Null where the disk cannot be measured. */
export function measureFreeBytes(folder: string): number | null {
  try {
    const { bavail, bsize, files, ffree } = statfsSync(folder);
    return files > 0 && ffree < FULL_BELOW_INODES ? 0 : bavail * bsize;
  } catch {
    return null;
  }
}

/** Whether the folder's disk is full, or has less than `floorMb` free. */
export function isDiskFull(folder: string, floorMb = 0): boolean {
  return (measureFreeBytes(folder) ?? Number.POSITIVE_INFINITY) < Math.max(FULL_BELOW_BYTES, floorMb * MEGABYTE);
}

export function describeFullDisk(folder: string, state = "is full"): Fault {
  return {
    cause: "disk-full",
    why: `The disk that holds ${folder} ${state}.`,
    next: 'Free some space on it. A running Laneway then carries on by itself, and "laneway gc" shows what its workspaces take.',
  };
}

export function isDiskFullError(error: unknown): boolean {
  if (error instanceof FaultError) return error.fault.cause === "disk-full";
  return error instanceof Error && "code" in error && (error.code === "ENOSPC" || error.code === "EDQUOT");
}

export interface RetryOptions {
  folder: string;
  /** Ends the waiting. The last failure is then thrown. */
  signal: AbortSignal;
  /** Called after each failure for lack of room. */
  onFull?(): void;
}

/** Does work that is safe to repeat until the disk has room for it. Each try may fill the disk, so they are few. */
export async function retryUntilRoom<T>(work: (isRetry: boolean) => Promise<T>, options: RetryOptions): Promise<T> {
  for (let tries = 0; ; tries++) {
    try {
      return await work(tries > 0);
    } catch (error) {
      if (!isDiskFullError(error)) throw error;
      options.onFull?.();
      await waitForMoreRoom(Math.min(FIRST_RETRY_MS * 2 ** tries, LONGEST_RETRY_MS), options);
      if (options.signal.aborted) throw error;
    }
  }
}

/** The wait has a limit, since a quota that is raised shows in no measure. */
async function waitForMoreRoom(limitMs: number, { folder, signal }: RetryOptions): Promise<void> {
  const wanted = (measureFreeBytes(folder) ?? 0) + FULL_BELOW_BYTES;
  for (let waited = 0; waited < limitMs && (measureFreeBytes(folder) ?? 0) < wanted; waited += POLL_MS) {
    if (!(await sleep(POLL_MS, true, { signal }).catch(() => false))) return;
  }
}
