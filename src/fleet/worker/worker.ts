import type { Logger } from "pino";
import type { ClockKeeper } from "../../clock-keeper.ts";
import type { OperatorConfig } from "../../config/operator.ts";
import { ConfigError } from "../../config/problems.ts";
import type { Variables } from "../../config/variables.ts";
import { describeFullDisk, isDiskFull } from "../../disk.ts";
import type { Fault } from "../../faults.ts";
import { digestGrants, type LocalRunner } from "../../lanes/index.ts";
import type { Secrets } from "../../secrets.ts";
import type { Worktrees } from "../../worktrees/index.ts";
import { checkCoordinatorUrl, checkRedisUrl, checkWorkerToken } from "../shared/credentials.ts";
import type { WorkerProfile } from "../shared/protocol.ts";
import { connectRedis, limitWait } from "../shared/redis.ts";
import { RecordFolder, TempBundles } from "../shared/storage.ts";
import { CardPruner } from "./card-pruner.ts";
import { jobRecordSchema } from "./claimed-job.ts";
import { ClaimedJobs } from "./claimed-jobs.ts";
import { CoordinatorClient } from "./client.ts";
import { CommitTransfer } from "./commits.ts";
import { LaneConsumer } from "./consumer.ts";
import { loadIdentity, WorkerRegistration } from "./registration.ts";
import { WorktreeCache } from "./worktree-cache.ts";

/** How often idle worktrees and finished cards are looked at, besides at each start. */
const PRUNE_MS = 10 * 60_000;

export interface LocalServices extends Worktrees {
  runner: LocalRunner;
}

interface FleetWorkerOptions {
  config: OperatorConfig;
  variables: Variables;
  name: string | undefined;
  secrets: Secrets;
  log: Logger;
  clockKeeper: ClockKeeper;
  /** Builds the run code of a coordinator that has no workers, with its tokens, attachments and log from `jobs`. */
  createRunner(jobs: ClaimedJobs): Promise<LocalServices>;
}

export interface FleetWorker {
  /** Follows a change to its config. */
  takeSettings(): void;
  /** Interrupts the steps that are running, and resolves once their work has left the machine or been saved on it. */
  close(): Promise<void>;
}

export async function joinFleet(options: FleetWorkerOptions): Promise<FleetWorker> {
  const { config, variables, secrets, log, clockKeeper } = options;
  const redisUrl = checkRedisUrl(variables.REDIS_URL, secrets);
  const address = checkCoordinatorUrl(variables.LANEWAY_COORDINATOR_URL);
  const token = checkWorkerToken(variables.LANEWAY_WORKER_TOKEN, secrets);
  const coordinator = new CoordinatorClient(address, token, clockKeeper);
  const identity = loadIdentity(config.dataDir, options.name);
  const worker = { ...identity, ...describeOffer(config) };
  if (worker.lanes.length === 0)
    throw new ConfigError("This worker has no lanes. Name them under `lanes` in its file.");

  const jobs = new ClaimedJobs(coordinator, worker);
  const { runner, clones, workspaces, bundles, clonePruner } = await options.createRunner(jobs);
  const worktrees = new WorktreeCache(config, workspaces, log);
  const commits = new CommitTransfer({ clones, bundles, tempBundles: new TempBundles(config.dataDir), secrets, log });
  const records = new RecordFolder(config.dataDir, "errands", jobRecordSchema);
  const cards = new CardPruner({ config, coordinator, commits, worktrees, workspaces, clonePruner, log });
  const services = { dataDir: config.dataDir, runner, commits, worktrees, cards, records, secrets, log };

  const connection = await connectRedis(redisUrl, log);
  // The coordinator queues a job again if it is not claimed.
  const run = async (jobId: string): Promise<void> => (findFault() ? undefined : jobs.run(jobId, services));
  const consumers = new Map<string, LaneConsumer>();
  const registration = new WorkerRegistration({
    connection,
    coordinator,
    worker,
    consumers,
    log,
    findFault,
    onFault: prune,
  });

  /** A removed lane keeps its consumer, which holds the locks of the jobs that are still running. */
  function syncLanes(): void {
    Object.assign(worker, describeOffer(config));
    for (const [lane, consumer] of consumers) if (!worker.lanes.includes(lane)) void consumer.pause();
    for (const [lane, { concurrency }] of Object.entries(config.lanes)) {
      const consumer = consumers.get(lane);
      if (consumer) consumer.resize(concurrency);
      else consumers.set(lane, new LaneConsumer({ connection, worker: worker.name, lane, concurrency, run, log }));
    }
  }

  function findFault(): Fault | null {
    const { dataDir, minFreeDiskMb } = config;
    if (!isDiskFull(dataDir, minFreeDiskMb)) return null;
    return describeFullDisk(dataDir, `is full, or has less than minFreeDiskMb (${minFreeDiskMb} MB) free`);
  }

  async function disconnect(): Promise<void> {
    await Promise.allSettled([
      coordinator.leave(worker),
      ...[...consumers.values()].map((consumer) => limitWait(consumer.close())),
    ]);
    connection.disconnect();
  }

  const closing = new AbortController();
  let isPruning = false;
  function prune(): void {
    // Until the coordinator has answered, nothing shows that this machine's clock is not fast.
    if (!clockKeeper.isConfirmed || isPruning) return;
    isPruning = true;
    runner.spares
      .giveWay()
      .then(() => worktrees.prune())
      .then(() => cards.prune(closing.signal))
      .catch((error: unknown) => {
        if (!closing.signal.aborted) log.warn({ err: error }, "Could not tidy the data folder");
      })
      .finally(() => {
        isPruning = false;
      });
  }

  syncLanes();
  await registration.check().catch(async (error: unknown) => {
    await disconnect();
    throw error;
  });
  jobs.recover(services);
  await runner.spares.start(log);
  await registration.start();
  prune();
  const pruning = setInterval(prune, PRUNE_MS);
  log.info({ worker: worker.name, lanes: worker.lanes }, "Waiting for jobs");

  return {
    takeSettings(): void {
      syncLanes();
      void registration.start();
    },
    async close(): Promise<void> {
      clearInterval(pruning);
      closing.abort();
      void registration.close();
      // Together, since a job that is waiting for room on the disk ends only when its runner closes.
      await Promise.all([jobs.close(), runner.close()]);
      await disconnect();
    },
  };
}

function describeOffer(config: OperatorConfig): Pick<WorkerProfile, "lanes" | "grants"> {
  return { lanes: Object.keys(config.lanes), grants: digestGrants(config) };
}
