import type { Card } from "../model/card.ts";
import type { WorkspaceRef } from "../model/job.ts";
import type { Stay } from "../model/stay.ts";
import { removalDate } from "./lifetime.ts";

/** Looking means reading every file, so a workspace that is kept past its date is looked at this seldom. */
const LOOK_AGAIN_MS = 60 * 60_000;

export interface Holding {
  card: Card;
  workspace: WorkspaceRef;
  /** The names of unfinished cards that wait on this one, or did. */
  neededBy: string[];
  /** It holds files that GitHub does not have. */
  unpushed: boolean;
}

/** Null where the workspace may be deleted now. */
export function whyItStays(
  { card, workspace, neededBy, unpushed }: Holding,
  retentionMs: number,
  now: number,
): Stay | null {
  if (workspace.worker !== undefined) return { code: "on-worker", worker: workspace.worker };
  if (workspace.kind === "dir") return { code: "operators-own" };
  if (card.keep) return { code: "pinned" };
  const until = removalDate(card, retentionMs);
  if (until === null || card.runId !== null) return { code: "open" };
  if (now < until) return { code: "retained", until };
  if (neededBy.length > 0) return { code: "needed", by: neededBy };
  return unpushed ? { code: "unpushed" } : null;
}

/** Whether it lies in this machine's data folder. */
export function isOwn({ kind, worker }: WorkspaceRef): boolean {
  return kind !== "dir" && worker === undefined;
}

/** When the card's workspaces next need a look: as soon as it is closed, on their date, and then now and again. */
export function nextLook(card: Card, retentionMs: number): number | null {
  if (card.closedAt === null || card.runId !== null || card.workspaces.length === 0) return null;
  if (card.ignoredFiles === null) return 0;
  const date = removalDate(card, retentionMs);
  if (date === null || !card.workspaces.some(isOwn)) return null;
  return card.overdue && card.overdue.at >= date ? card.overdue.at + LOOK_AGAIN_MS : date;
}
