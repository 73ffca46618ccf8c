import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import type { Card } from "../board/model/card.ts";
import { workspaceFolder } from "../board/model/job.ts";
import type { RetentionReason } from "../board/model/retention.ts";
import { clock } from "../clock.ts";
import { describeSkew } from "../clock-keeper.ts";
import type { OperatorConfig } from "../config/operator.ts";
import {
  type CleanupNeeds,
  hastenCleanup,
  inspectWorkspaces,
  reclaim,
  type WorkspaceFinding,
} from "../coordinator/cleanup.ts";
import { formatMoment } from "../reports/figures.ts";
import { cardNamer, reference } from "../reports/names.ts";
import { listSpares, type SpareEntry } from "../reports/workspaces.ts";
import type { Store } from "../store/index.ts";
import { tryLockingDataFolder } from "../store/lock.ts";
import { findServerTime, readSavedClock } from "../store/saved-clock.ts";
import { filesIn, localWorkspaces } from "./workspace-folder.ts";

/** How long a running server gets to reclaim what is due. */
const SERVER_PATIENCE_MS = 30_000;

export interface Swept {
  /** Null for a spare, and for a folder that no card records. */
  card: string | null;
  /** Inside the data folder, unless it is the operator's own. */
  folder: string;
  /** Null where it was not measured. */
  bytes: number | null;
  stay: RetentionReason | { code: SpareEntry["kind"]; repository: string; until: number } | null;
  reclaimed: boolean;
}

/** Only the holder of the data folder deletes, so that no removal can meet a run that is starting. */
export async function sweepWorkspaces(store: Store, config: OperatorConfig, dryRun: boolean): Promise<Swept[]> {
  await confirmTime(config);
  const needs = { store, config, workspaces: localWorkspaces(config) };
  const release = dryRun ? null : tryLockingDataFolder(config.dataDir);
  const deadline = performance.now() + SERVER_PATIENCE_MS;
  const swept: Swept[] = [];
  try {
    for (const card of store.cards.withWorkspaces().flatMap((id) => store.cards.get(id) ?? [])) {
      let findings = await (release ? reclaim(needs, card) : inspectWorkspaces(needs, card));
      if (!release && !dryRun) findings = await askServer(store, card, findings, deadline);
      swept.push(...findings.map((finding) => describe(needs, card, finding)));
    }
    return [...swept, ...(await sweepSpares(needs, release !== null)), ...(await unrecorded(config, swept))];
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

async function askServer(
  store: Store,
  card: Card,
  findings: WorkspaceFinding[],
  deadline: number,
): Promise<WorkspaceFinding[]> {
  const due = findings.filter(({ stay }) => stay === null);
  if (due.length === 0) return findings;
  const askedAt = clock.now();
  const refusal = (): RetentionReason | null => {
    const state = store.cards.get(card)?.state;
    const overdue = state?.kind === "closed" ? state.overdue : null;
    return overdue && overdue.at >= askedAt ? overdue.blocker : null;
  };
  const remains = (finding: WorkspaceFinding): boolean => isRecorded(store, card, finding);

  hastenCleanup(store, card);
  while (due.some(remains) && !refusal() && performance.now() < deadline) await delay(100);
  return findings.map((finding) => ({ ...finding, stay: finding.stay ?? (remains(finding) ? refusal() : null) }));
}

function isRecorded(store: Store, card: Card, { workspace }: WorkspaceFinding): boolean {
  return (
    store.cards
      .get(card)
      ?.retention.workspaces.some(({ kind, key }) => kind === workspace.kind && key === workspace.key) ?? false
  );
}

function describe({ store, config }: CleanupNeeds, card: Card, finding: WorkspaceFinding): Swept {
  const { workspace, state, stay } = finding;
  return {
    card: reference(cardNamer(store)(card)),
    folder: workspace.kind === "dir" ? (config.lanes[workspace.key]?.dir ?? workspace.key) : workspaceFolder(workspace),
    bytes: state?.bytes ?? null,
    stay,
    reclaimed: stay === null && !isRecorded(store, card, finding),
  };
}

/** Folders that no card records, as after the store was lost. Nothing says what they hold, so they stay. */
async function unrecorded({ dataDir }: OperatorConfig, recorded: Swept[]): Promise<Swept[]> {
  const namesIn = (folder: string): Promise<string[]> => readdir(join(dataDir, folder)).catch(() => []);
  const known = new Set(recorded.map(({ folder }) => folder));
  const stay: RetentionReason = {
    code: "undeletable",
    detail: "no card records it. If no run is using it, remove it by hand",
  };
  const swept: Swept[] = [];
  for (const repository of await namesIn("workspaces")) {
    const folders = (await namesIn(`workspaces/${repository}`)).map((key) => `workspaces/${repository}/${key}`);
    for (const folder of folders.filter((each) => !known.has(each))) {
      const files = await filesIn(join(dataDir, folder)).catch(() => null);
      const bytes = files?.reduce((sum, file) => sum + file.bytes, 0) ?? null;
      swept.push({ card: null, folder, bytes, stay, reclaimed: false });
    }
  }
  return swept;
}
