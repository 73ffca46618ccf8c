import { ClockKeeper } from "./clock-keeper.ts";
import { environmentSchema } from "./config/environment.ts";
import { loadOperatorConfig } from "./config/load.ts";
import { ConfigError } from "./config/problems.ts";
import { readVariables, variableProblem } from "./config/variables.ts";
import { plainMessage } from "./config/wording.ts";
import { FaultError } from "./faults.ts";
import type { ClaimedJobs } from "./fleet/worker/claimed-jobs.ts";
import { type FleetWorker, joinFleet, type LocalServices } from "./fleet/worker/worker.ts";
import { createSandbox, enableLimits, LocalRunner } from "./lanes/index.ts";
import { createLog } from "./log.ts";
import { Secrets } from "./secrets.ts";
import { LiveSettings } from "./settings.ts";
import { holdDataFolder } from "./store/lock.ts";
import { createWorktrees } from "./worktrees/index.ts";

export interface WorkerOptions {
  configFile: string;
  name?: string;
}

export interface RunningWorker extends Pick<FleetWorker, "close"> {
  /** Resolves if it has lost the lock on its data folder, and must be closed. */
  failed: Promise<Error>;
}

/** A worker is the coordinator's own run code, with tokens, attachments and the log reached over HTTP. */
export async function startWorker({ configFile, name }: WorkerOptions): Promise<RunningWorker> {
  const loaded = loadOperatorConfig(configFile);
  const source = readVariables(configFile);
  const level = environmentSchema.shape.LOG_LEVEL.safeParse(source.variables.LOG_LEVEL, { error: plainMessage });
  if (!level.success) throw new ConfigError(variableProblem(source, "LOG_LEVEL", `${level.error.issues[0]?.message}`));

  const secrets = new Secrets();
  const log = createLog({ level: level.data, hooks: { streamWrite: (line) => secrets.redact(line) } });
  const live = new LiveSettings({
    config: loaded,
    variables: source.variables,
    file: configFile,
    runsLanes: true,
    secrets,
    log,
  });
  const { config, variables } = live;

  async function createRunner(jobs: ClaimedJobs): Promise<LocalServices> {
    const tokens = jobs.fetchGitToken.bind(jobs);
    const supplies = { attachment: jobs.downloadAttachment.bind(jobs) };
    const sandbox = await createSandbox({ config, hidden: live.files });
    enableLimits(config);
    const worktrees = createWorktrees({ config, tokens, secrets });
    const { workspaces } = worktrees;
    const logs = { append: jobs.appendLog.bind(jobs) };
    const runner = new LocalRunner({ config, env: variables, workspaces, sandbox, secrets, logs, supplies });
    return { runner, ...worktrees };
  }

  let fail: (error: Error) => void = () => {};
  const failed = new Promise<Error>((resolve) => {
    fail = resolve;
  });
  const unlock = holdDataFolder(config.dataDir, (fault) => fail(new FaultError(fault)));
  const clockKeeper = new ClockKeeper("the coordinator", log);
  function release(): void {
    clockKeeper.close();
    unlock();
  }

  try {
    const worker = await joinFleet({ config, variables, name, secrets, log, clockKeeper, createRunner });
    live.follow(worker.takeSettings);
    return {
      failed,
      close(): Promise<void> {
        live.close();
        return worker.close().finally(release);
      },
    };
  } catch (error) {
    release();
    throw error;
  }
}
