import type { Probot } from "probot";
import type { Notice } from "./board/model/notice.ts";
import { clock } from "./clock.ts";
import { ClockKeeper } from "./clock-keeper.ts";
import type { Environment } from "./config/environment.ts";
import type { OperatorConfig } from "./config/operator.ts";
import { Coordinator } from "./coordinator/loop.ts";
import { startDashboard } from "./dashboard/index.ts";
import { type Fault, FaultError } from "./faults.ts";
import { connectGitHub } from "./github/index.ts";
import { inBatches } from "./handlers/batches.ts";
import { listen } from "./handlers/index.ts";
import { createSandbox, enableLimits, type JobAttachments, LocalRunner, RunLogs } from "./lanes/index.ts";
import type { ServerFault } from "./reports/health.ts";
import { Secrets } from "./secrets.ts";
import { LiveSettings } from "./settings.ts";
import { HeldStore } from "./store/held-store.ts";
import { openStore, type Store } from "./store/index.ts";
import { holdDataFolder } from "./store/lock.ts";
import { keepSavingClock } from "./store/saved-clock.ts";
import { createWorktrees } from "./worktrees/index.ts";

export interface Settings {
  config: OperatorConfig;
  environment: Environment;
  /** The file that `config` was read from. With it, Laneway follows changes to that file and to `.env`. */
  configFile?: string;
}

export interface Laneway {
  /** With its token. Null where the dashboard is switched off. */
  dashboardUrl: string | null;
  /** What keeps cards from moving. Empty when all is well. */
  faults(): ServerFault[];
  /** Resolves if it has had to close itself, because its store or its lock was taken from it. */
  failed: Promise<Error>;
  /** Saves the work of local runs, and lets go of the data folder. */
  close(): Promise<void>;
}

/** The Probot app function. It only wires the folders together. */
export default async function laneway(app: Probot, settings: Settings): Promise<Laneway> {
  const { environment, configFile } = settings;
  let fail: (fault: Fault) => void = () => {};
  const lost = new Promise<Fault>((resolve) => {
    fail = resolve;
  });
  const closers: (() => unknown)[] = [holdDataFolder(settings.config.dataDir, fail)];
  let closing: Promise<void> | undefined;
  function close(): Promise<void> {
    closing ??= closeInTurn(closers.toReversed());
    return closing;
  }

  try {
    const { log } = app;
    const { privateKey, webhookSecret, projectsToken, redisUrl } = environment;
    const secrets = new Secrets();
    const live = new LiveSettings({
      config: settings.config,
      variables: environment.variables,
      file: configFile,
      runsLanes: !redisUrl,
      secrets,
      log,
    });
    const { config, variables } = live;
    const clockKeeper = new ClockKeeper("GitHub", log);
    closers.push(() => clockKeeper.close());
    const store = openStore(config.dataDir, { holdsLock: true });
    const heldStore = new HeldStore(store, fail);
    closers.push(() => heldStore.close());
    store.check();
    for (const secret of [privateKey, webhookSecret, projectsToken, redisUrl, variables.LANEWAY_WORKER_TOKEN])
      if (secret) secrets.add(secret);
    const logs = new RunLogs(config.dataDir, secrets);
    const supplies = readAttachmentsFrom(store);

    const writeHistory = store.writeLog.bind(store);
    const onDate = clockKeeper.takeDate.bind(clockKeeper);
    const github = await connectGitHub({ probot: app, config, secrets, projectsToken, writeHistory, onDate });
    closers.push(() => github.close(), keepSavingClock(config.dataDir, environment.apiUrl));
    const gitTokens = github.gitTokens.bind(github);
    const worktrees = createWorktrees({ config, tokens: gitTokens, secrets });
    const { clones, workspaces, bundles } = worktrees;

    const workerToken = variables.LANEWAY_WORKER_TOKEN;
    const fleet = redisUrl
      ? await (await import("./fleet/index.ts")).startFleet({
          config,
          redisUrl,
          workerToken,
          bundles,
          gitTokens,
          baseBranch: (job) => store.runs.get(job.runId)?.inputs.base ?? null,
          isReclaimed: (card) => store.reclaimed.at(card) !== null,
          supplies,
          logs,
          secrets,
          log,
        })
      : null;
    if (fleet === null) enableLimits(config);
    const runner =
      fleet ??
      new LocalRunner({
        config,
        env: variables,
        workspaces,
        secrets,
        logs,
        supplies,
        sandbox: await createSandbox({ config, hidden: [...environment.secretFiles, ...live.files] }),
      });

    const coordinator = new Coordinator({ config, store, github, ...worktrees, runner, logs, secrets, log });
    closers.push(() => coordinator.close());
    await coordinator.start();
    live.follow((change) => coordinator.takeSettings(change));
    closers.push(() => live.close());
    const record = inBatches<Notice>((notices) => coordinator.takeNotices(notices));
    listen(app, { selfLogin: github.self.login, record });
    let fatal: ServerFault | undefined;
    const faults = (): ServerFault[] => (fatal ? [fatal] : coordinator.faults);

    const dashboard = config.dashboard.enabled
      ? await startDashboard({
          config,
          store,
          logs,
          clones,
          workspaces,
          spares: () => workspaces.spares.listAll(),
          allowances: () => github.allowances(),
          unreachableSince: () => github.unreachableSince(),
          workers: () => fleet?.workers() ?? [],
          faults,
        })
      : null;
    if (dashboard) closers.push(dashboard.close);
    const failed = lost.then(async (fault) => {
      fatal = { ...fault, since: clock.now() };
      await close();
      const error = new FaultError(fault);
      log.fatal({ fault: fault.cause }, error.message);
      return error;
    });
    return { dashboardUrl: dashboard?.url ?? null, faults, failed, close };
  } catch (error) {
    await close();
    throw error;
  }
}

async function closeInTurn(closers: (() => unknown)[]): Promise<void> {
  for (const closer of closers) await closer();
}

function readAttachmentsFrom(store: Store): JobAttachments {
  return {
    async attachment(job, name): Promise<Uint8Array> {
      const bytes = store.runs.attachment(job.runId, name);
      if (!bytes) throw new Error(`Run ${job.runId} has no attachment ${name}.`);
      return bytes;
    },
  };
}
