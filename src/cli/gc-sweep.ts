import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import type { RetentionReason } from "../board/model/retention.ts";
import { clock } from "../clock.ts";
import { describeSkew } from "../clock-keeper.ts";
import type { OperatorConfig } from "../config/operator.ts";
import { type CleanupNeeds, hastenCleanup, reclaim } from "../coordinator/cleanup.ts";
import { pruneRepository } from "../coordinator/prune.ts";
import { RunLogs } from "../lanes/job/logs.ts";
import { formatMoment } from "../reports/figures.ts";
import { reference } from "../reports/names.ts";
import {
  listUsage,
  measureWorkspaces,
  type Stay,
  UNRECORDED,
  type WorkspaceUsage,
} from "../reports/workspace-usage.ts";
import { listSpares } from "../reports/workspaces.ts";
import { Secrets } from "../secrets.ts";
import type { Store } from "../store/index.ts";
import { tryLockingDataFolder } from "../store/lock.ts";
import { findServerTime, readSavedClock } from "../store/saved-clock.ts";
import { localWorktrees } from "./workspace-folder.ts";

/** How long a running server gets to reclaim what is due. */
const SERVER_PATIENCE_MS = 30_000;

export interface Swept {
  /** Null for a spare, and for a folder that no card records. */
  card: string | null;
  /** Inside the data folder, unless it is the operator's own. */
  folder: string;
  /** Null where it was not measured. */
  bytes: number | null;
  stay: Stay | null;
  reclaimed: boolean;
}

/** Only the holder of the data folder deletes, so that no removal can meet a run that is starting. */
export async function sweepWorkspaces(store: Store, config: OperatorConfig, dryRun: boolean): Promise<Swept[]> {
  await confirmTime(config);
  const needs = { store, config, ...localWorktrees(config), logs: new RunLogs(config.dataDir, new Secrets()) };
  const release = dryRun ? null : tryLockingDataFolder(config.dataDir);
  const swept: Swept[] = [];
  try {
    const measurements = await measureWorkspaces(needs);
    const deadline = performance.now() + SERVER_PATIENCE_MS;
    for (const usage of await listUsage(needs, measurements)) {
      const isDue = !dryRun && (usage.stay === null || usage.stay.code === "undeletable");
      const stay = isDue ? await (release ? reclaimHere(needs, usage) : askServer(store, usage, deadline)) : usage.stay;
      const { folder, bytes } = usage;
      swept.push({
        card: reference(usage),
        folder,
        bytes,
        stay,
        reclaimed: stay === null && !isRecorded(store, usage),
      });
    }
    for (const repository of release ? store.repositories.all() : [])
      await pruneRepository(needs, repository, store.reclaimed.candidates());
    const unrecorded = measurements.unrecorded.map((each) => ({
      card: null,
      ...each,
      stay: UNRECORDED,
      reclaimed: false,
    }));
    return [...swept, ...(await sweepSpares(needs, release !== null)), ...unrecorded];
  } finally {
    release?.();
  }
}

/** With no server to give the time, the machine's word is not enough to delete by. */
async function confirmTime({ dataDir }: OperatorConfig): Promise<void> {
  const saved = readSavedClock(dataDir);
  if (!saved || findServerTime(saved) !== null) return;
  (await import("../proxy.ts")).useProxyVariables();
  const time = await (await import("../setup/server.ts")).readGitHubTime(saved.apiUrl);
  clock.set(time ?? saved.at);
  const problem =
    time === null
      ? `GitHub did not confirm the date, so only what was due when Laneway last ran (${formatMoment(saved.at)}) is deleted.`
      : describeSkew(clock.skew());
  if (problem) console.error(problem);
}

async function sweepSpares({ store, config, workspaces }: CleanupNeeds, mayDelete: boolean): Promise<Swept[]> {
  const swept: Swept[] = [];
  for (const { kind, repository, folder, bytes, expiresAt } of listSpares(store, await workspaces.spares.listAll())) {
    const stay = expiresAt > clock.now() ? { code: kind, repository, until: expiresAt } : null;
    const reclaimed = stay === null && mayDelete;
    if (reclaimed) await workspaces.spares.remove(join(config.dataDir, folder));
    swept.push({ card: null, folder, bytes, stay, reclaimed });
  }
  return swept;
}

async function reclaimHere(needs: CleanupNeeds, usage: WorkspaceUsage): Promise<RetentionReason | null> {
  const card = needs.store.cards.get(usage);
  const findings = card ? await reclaim(needs, card) : [];
  return findings.find(({ workspace }) => workspace.key === usage.workspace.key)?.stay ?? null;
}

async function askServer(store: Store, usage: WorkspaceUsage, deadline: number): Promise<RetentionReason | null> {
  const askedAt = clock.now();
  const refusal = (): RetentionReason | null => {
    const state = store.cards.get(usage)?.state;
    const overdue = state?.kind === "closed" ? state.overdue : null;
    return overdue && overdue.at >= askedAt ? overdue.blocker : null;
  };

  hastenCleanup(store, usage);
  while (isRecorded(store, usage) && !refusal() && performance.now() < deadline) await delay(100);
  return isRecorded(store, usage) ? refusal() : null;
}

function isRecorded(store: Store, usage: WorkspaceUsage): boolean {
  const recorded = store.cards.get(usage)?.retention.workspaces ?? [];
  return recorded.some(({ kind, key }) => kind === usage.workspace.kind && key === usage.workspace.key);
}
