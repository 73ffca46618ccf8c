import { join } from "node:path";
import type { Job, JobEvent } from "../../board/model/job.ts";
import { clock } from "../../clock.ts";
import { type Grants, grantsFor, type OperatorConfig } from "../../config/operator.ts";
import { messageOf } from "../../errors.ts";
import { redactAll, type Secrets } from "../../secrets.ts";
import type { OpenWorkspace, Workspaces } from "../../worktrees/index.ts";
import type { EndReason } from "../agents/endings.ts";
import { Gateway } from "../gateway/gateway.ts";
import type { SpareGateway } from "../gateway/process.ts";
import { ProcessTree } from "../process/process-tree.ts";
import type { Sandbox } from "../sandbox/policy.ts";
import { JobDisk } from "./disk.ts";
import { Journal } from "./journal.ts";
import { JobLog, type RunLogs } from "./logs.ts";
import { restrictGrants } from "./untrusted.ts";

/** How long a job that is told to stop has for ending its programs and saving its work. */
const SAVE_SECONDS = 10;

export type JobListener = (event: JobEvent) => void;

/** What a job needs that is too large for its JSON. */
export interface JobAttachments {
  attachment(job: Job, name: string): Promise<Uint8Array>;
}

export interface RunnerServices {
  config: OperatorConfig;
  env: NodeJS.ProcessEnv;
  workspaces: Workspaces;
  sandbox: Sandbox;
  secrets: Secrets;
  logs: Pick<RunLogs, "append">;
  supplies: JobAttachments;
  spareGateway?: SpareGateway;
}

/** The files of one job, under `steps/JOBID` in the data folder. All but the journal go when it ends. */
export type JobPaths = Record<
  "files" | "wrapper" | "output" | "result" | "inputs" | "settings" | "home" | "temp",
  string
>;

/** One job, with all that belongs to it while it runs. */
export interface JobContext extends RunnerServices {
  job: Job;
  grants: Grants;
  paths: JobPaths;
  journal: Journal;
  processes: ProcessTree;
  /** It starts when a program first needs it. */
  gateway: Gateway;
  log: JobLog;
  /** Aborts when the job is told to stop, with an `EndReason` as its reason. */
  stopped: AbortSignal;
  /** Aborts some seconds later, and ends whatever is still saving the job's work. */
  overdue: AbortSignal;
  /** For how many milliseconds this process has been at work on the job. */
  elapsed(): number;
  /** Aborts when Laneway shuts down. Nothing else ends the wait for room to save the job's work, not even a stop. */
  closing: AbortSignal;
  disk: JobDisk;
  emit(event: JobEvent): void;
}

export interface OpenJob extends JobContext {
  workspace: OpenWorkspace;
}

/** The same services with the settings as they are now, which no reload will change. */
export function fixSettings(services: RunnerServices): RunnerServices {
  const config = {
    ...services.config,
    // This is the machine's setting and no term of a run: lowering it must free a job that waits for room.
    get minFreeDiskMb(): number {
      return services.config.minFreeDiskMb;
    },
  };
  return { ...services, config, env: { ...services.env }, workspaces: services.workspaces.withConfig(config) };
}

export function getJobsFolder(config: OperatorConfig): string {
  return join(config.dataDir, "steps");
}

export function createContext(
  services: RunnerServices,
  job: Job,
  listener: JobListener,
  stopped: AbortSignal,
  folder: string = join(getJobsFolder(services.config), job.id),
): JobContext {
  const log = new JobLog(job, job.background ? { append(): void {} } : services.logs, services.secrets);
  const overdue = new AbortController();
  const giveUp = (): void => overdue.abort(new Error(`It took more than ${SAVE_SECONDS} seconds after the stop.`));
  stopped.addEventListener("abort", () => setTimeout(giveUp, SAVE_SECONDS * 1000).unref());

  function emit(event: JobEvent): void {
    try {
      listener(redactAll(event, services.secrets));
    } catch (error) {
      log.note(`A ${event.type} event could not be recorded: ${messageOf(error)}`);
    }
  }

  const grants = grantsFor(services.config, job.repository.fullName);
  return {
    ...services,
    job,
    grants: job.untrusted ? restrictGrants(grants, services.env) : grants,
    paths: layOutPaths(join(folder, "files")),
    journal: new Journal(folder),
    processes: new ProcessTree(folder),
    gateway: new Gateway(join(folder, "files", "gateway"), services, (problem) => log.note(problem)),
    log,
    stopped,
    overdue: overdue.signal,
    closing: stopped,
    disk: new JobDisk(services.config, log, emit),
    elapsed: clock.startStopwatch(),
    emit,
  };
}

function layOutPaths(files: string): JobPaths {
  return {
    files,
    // The name on disk is what a job of an earlier release is recovered by.
    wrapper: join(files, "keeper"),
    output: join(files, "output"),
    result: join(files, "output", "result.json"),
    inputs: join(files, "inputs"),
    settings: join(files, "settings"),
    home: join(files, "home"),
    temp: join(files, "tmp"),
  };
}

export function getStopReason(context: JobContext): EndReason | null {
  return context.stopped.aborted ? context.stopped.reason : null;
}
