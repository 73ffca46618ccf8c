import { readdir } from "node:fs/promises";
import { join } from "node:path";
import type { Card } from "../board/model/card.ts";
import type { WorkspaceRef } from "../board/model/job.ts";
import type { RetentionReason } from "../board/model/retention.ts";
import { isOwn } from "../board/rules/retention.ts";
import type { OperatorConfig } from "../config/operator.ts";
import { inSlices } from "../slices.ts";
import type { Store } from "../store/index.ts";
import { measureSize, type Workspaces } from "../worktrees/index.ts";
import { formatMoment } from "./figures.ts";
import { cardNamer } from "./names.ts";
import { findStay, listCardWorkspaces, type SpareEntry, type WorkspaceEntry } from "./workspaces.ts";

// How large each workspace is and why it stays, for `laneway gc` and the dashboard alike.

export interface UsageSources {
  store: Store;
  config: OperatorConfig;
  workspaces: Pick<Workspaces, "inspect" | "measure">;
}

/** What only the disk can tell, which is slow to find out. */
export interface Measurements {
  /** By folder. `unpushed` is looked for only where nothing else keeps the workspace. */
  workspaces: Map<string, { bytes: number; unpushed: boolean | null }>;
  /** Folders that no card records, as after the store was lost. */
  unrecorded: { folder: string; bytes: number }[];
}

export interface WorkspaceUsage extends WorkspaceEntry {
  /** Null where it is not in this data folder, or has not been measured. */
  bytes: number | null;
  /** Null where it is due. */
  stay: RetentionReason | null;
}

export type Stay = RetentionReason | { code: SpareEntry["kind"]; repository: string; until: number };

/** Nothing says what such a folder holds, so it stays. */
export const UNRECORDED: RetentionReason = {
  code: "undeletable",
  detail: "no card records it. If no run is using it, remove it by hand",
};

export async function measureWorkspaces(sources: UsageSources, signal?: AbortSignal): Promise<Measurements> {
  const { store, config, workspaces } = sources;
  const measured: Measurements["workspaces"] = new Map();
  for (const { card, workspace, entry } of await listRecorded(sources)) {
    if (!isOwn(workspace)) continue;
    signal?.throwIfAborted();
    // Inspecting takes the workspace's lock, which a live run must not wait for.
    const { bytes, unpushed } = findStay(store, config, card, workspace, false)
      ? { bytes: await workspaces.measure(workspace, signal), unpushed: null }
      : await workspaces.inspect(workspace, card.retention.safeCommits, signal);
    measured.set(entry.folder, { bytes, unpushed });
  }
  return { workspaces: measured, unrecorded: await measureUnrecorded(config, measured, signal) };
}

/** The next to be removed comes first. What the cards say is always current, however old the measurements are. */
export async function listUsage(
  sources: Omit<UsageSources, "workspaces">,
  measurements: Measurements | null,
): Promise<WorkspaceUsage[]> {
  const usage: WorkspaceUsage[] = [];
  for await (const { card, workspace, entry } of inSlices(await listRecorded(sources))) {
    const measured = isOwn(workspace) ? measurements?.workspaces.get(entry.folder) : undefined;
    const blocker = card.state.kind === "closed" ? card.state.overdue?.blocker : undefined;
    const unpushed = measured?.unpushed ?? blocker?.code === "unpushed";
    const refusal = blocker?.code === "undeletable" ? blocker : null;
    const stay = findStay(sources.store, sources.config, card, workspace, unpushed) ?? refusal;
    usage.push({ ...entry, bytes: measured?.bytes ?? null, stay });
  }
  return usage.sort((left, right) => (left.removalAt ?? Number.MAX_VALUE) - (right.removalAt ?? Number.MAX_VALUE));
}

async function listRecorded({
  store,
  config,
}: Omit<UsageSources, "workspaces">): Promise<{ card: Card; workspace: WorkspaceRef; entry: WorkspaceEntry }[]> {
  const name = cardNamer(store);
  const recorded = [];
  for await (const id of inSlices(store.cards.withWorkspaces())) {
    const card = store.cards.get(id);
    if (!card) continue;
    for (const entry of listCardWorkspaces(card, name(card), config))
      recorded.push({ card, workspace: entry.workspace, entry });
  }
  return recorded;
}

async function measureUnrecorded(
  { dataDir }: OperatorConfig,
  recorded: Measurements["workspaces"],
  signal?: AbortSignal,
): Promise<Measurements["unrecorded"]> {
  const namesIn = (folder: string): Promise<string[]> => readdir(join(dataDir, folder)).catch(() => []);
  const unrecorded = [];
  for (const repository of await namesIn("workspaces")) {
    const folders = (await namesIn(`workspaces/${repository}`)).map((key) => `workspaces/${repository}/${key}`);
    for (const folder of folders.filter((each) => !recorded.has(each)))
      unrecorded.push({ folder, bytes: await measureSize(Buffer.from(join(dataDir, folder)), signal) });
  }
  return unrecorded;
}

/** Completes "It stays:". */
export function describeStay(stay: Stay): string {
  switch (stay.code) {
    case "spare":
      return `it is a spare for ${stay.repository}, until ${formatMoment(stay.until)}`;
    case "preparation":
      return `new workspaces of ${stay.repository} are copied from it, until ${formatMoment(stay.until)}`;
    case "open":
      return "its card is open";
    case "pinned":
      return "pinned by /lane keep";
    case "retained":
      return `kept until ${formatMoment(stay.until)}`;
    case "needed":
      return `still needed by ${stay.by.join(", ")}`;
    case "unpushed":
      return "it holds unpushed work";
    case "operators-own":
      return "it is the operator's own folder";
    case "on-worker":
      return `it is on worker ${stay.worker}`;
    case "undeletable":
      return stay.detail;
  }
}
