import type { Job, StepEvent, StepResult } from "../model/job.ts";
import type { RepositoryRef } from "../model/repository.ts";

export type StepListener = (event: StepEvent) => void;

/**
 * Runs steps, here or on other machines. `run` and `recover` never reject: trouble is an ending. When they resolve,
 * no process of the step is left and its checkpoint is in the coordinator's clone.
 */
export interface Runner {
  run(job: Job, listener: StepListener): Promise<StepResult>;
  /** Takes up a job that an earlier process was given: its real result if it finished, else `interrupted`. */
  recover(job: Job, listener: StepListener): Promise<StepResult>;
  /** Jobs that an earlier process began on this machine and did not see to their end. */
  unfinished?(): Promise<Job[]>;
  /** Ends a step early; its promise then resolves with this ending. */
  stop(jobId: string, ending: "stopped" | "interrupted"): void;
  /** False while nothing could take this lane's jobs. */
  serves(lane: string): boolean;
  /** Interrupts the steps that cannot outlive this process, and resolves once they have their results. */
  close(): Promise<void>;
}

/** What a step needs that its job may not carry. */
export interface Supplies {
  attachment(job: Job, name: string): Promise<Uint8Array>;
}

/** A token that is valid now, for git's own use. It never reaches a lane. `rejected` is one that GitHub just refused. */
export type GitTokens = (repository: RepositoryRef, access: "read" | "write", rejected?: string) => Promise<string>;

/** The values that must never be shown or pushed. */
export interface Secrets {
  add(value: string): void;
  values(): string[];
  redact(text: string): string;
}

/** The readable log of each run. */
export interface RunLogs {
  path(runId: string): string;
  append(runId: string, text: string): void;
}
