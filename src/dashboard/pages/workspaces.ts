import { setTimeout as sleep } from "node:timers/promises";
import { html } from "hono/html";
import { clock } from "../../clock.ts";
import { messageOf } from "../../errors.ts";
import { formatBytes, formatDay, formatNumber, UNKNOWN } from "../../reports/figures.ts";
import {
  describeStay,
  listUsage,
  type Measurements,
  measureWorkspaces,
  UNRECORDED,
  type WorkspaceUsage,
} from "../../reports/workspace-usage.ts";
import { listSpares, type SpareEntry, type WorkspaceEntry } from "../../reports/workspaces.ts";
import { type Content, cardLink, columnBadge, empty, heading, panel, table, when } from "./parts.ts";
import type { Page } from "./shell.ts";
import type { Sources } from "./sources.ts";

const MOST_WORKSPACES = 200;
/** Measuring reads every folder, and an open page asks again every few seconds. */
const MEASURE_EVERY_MS = 2 * 60_000;
/** Past this, the page is shown with the sizes that it had, and gets the new ones at a later update. */
const MEASURE_WAIT_MS = 1000;

export function workspacesPages(sources: Sources): (now: number) => Promise<Page> {
  let measurements: Measurements | null = null;
  let note = (_now: number): Content => "The sizes are being measured.";
  let measureAt = 0;

  async function measure(startedAt: number): Promise<void> {
    measureAt = Number.POSITIVE_INFINITY;
    try {
      measurements = await measureWorkspaces(sources);
      note = (now): Content => html`The sizes were measured ${when(startedAt, now)}.`;
    } catch (error) {
      note = (): Content => `The sizes could not be measured: ${messageOf(error)}`;
    }
    measureAt = clock.now() + MEASURE_EVERY_MS;
  }

  return async (now) => {
    if (now >= measureAt) await Promise.race([measure(now), sleep(MEASURE_WAIT_MS, null, { ref: false })]);
    const lead = html`The next to be removed comes first. Comment <code>/lane keep</code> on a card to keep its workspace.
      ${note(now)}`;
    const body = html`${heading("Workspaces", lead)}
      ${showWorkspaces(await listUsage(sources, measurements))}
      ${showUnrecorded(measurements?.unrecorded ?? [])}
      ${showSpares(listSpares(sources.store, await sources.spares()), now)}`;
    return { title: "Workspaces", section: "Workspaces", body };
  };
}

function showWorkspaces(workspaces: WorkspaceUsage[]): Content {
  if (workspaces.length === 0) return html`<div class="panel">${empty("No card has a workspace.")}</div>`;
  const rows = workspaces
    .slice(0, MOST_WORKSPACES)
    .map((workspace) => [
      cardLink(workspace),
      columnBadge(workspace.column),
      workspace.bytes === null ? UNKNOWN : formatBytes(workspace.bytes),
      workspace.stay ? `stays: ${describeStay(workspace.stay)}` : "due",
      workspace.kind,
      html`<code>${workspace.folder}</code>`,
    ]);
  const hidden = workspaces.length - rows.length;
  const total = formatBytes(workspaces.reduce((sum, { bytes }) => sum + (bytes ?? 0), 0));
  const head = ["Card", "Column", "Size", "Removal", "Kind", "Folder"];
  return html`<div class="panel">${table("Workspaces", head, rows)}</div>
    <p class="more">${hidden > 0 && html`There are ${formatNumber(hidden)} more, which <code>laneway gc --dry-run</code> lists.`}
      ${workspaces.some(({ bytes }) => bytes !== null) && `Together they take ${total} on this machine.`}</p>`;
}

function showUnrecorded(folders: Measurements["unrecorded"]): Content {
  const rows = folders
    .slice(0, MOST_WORKSPACES)
    .map(({ folder, bytes }) => [
      html`<code>${folder}</code>`,
      formatBytes(bytes),
      `stays: ${describeStay(UNRECORDED)}`,
    ]);
  return rows.length > 0 && panel("Other folders", table("Other folders", ["Folder", "Size", "Removal"], rows));
}

function showSpares(spares: SpareEntry[], now: number): Content {
  const rows = spares.map(({ repository, kind, commit, bytes, expiresAt, folder }) => [
    repository,
    kind,
    html`<code>${commit.slice(0, 7)}</code>`,
    formatBytes(bytes),
    when(expiresAt, now),
    html`<code>${folder}</code>`,
  ]);
  const head = ["Repository", "Kind", "Made from", "Size", "Expires", "Folder"];
  return rows.length === 0 ? "" : panel("Prepared ahead", table("Prepared ahead", head, rows));
}

export function removalOf({ kind, kept, removalAt }: WorkspaceEntry, now: number): Content {
  if (kind === "dir") return "never: the folder is yours";
  if (kept) return "never: it is pinned";
  if (removalAt === null) return "no date yet";
  return html`${formatDay(removalAt)}, ${removalAt > now ? when(removalAt, now) : html`which has passed. <a href="/workspaces">Workspaces</a> says why it stays`}`;
}
