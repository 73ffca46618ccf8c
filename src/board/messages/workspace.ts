import type { Card } from "../model/card.ts";
import type { Handoff } from "../model/handoff.ts";
import { type WorkspaceRef, workspaceFolder } from "../model/job.ts";
import type { Catalogue } from "./catalogue.ts";
import { join, type Markdown } from "./markdown.ts";

const DAY_MS = 86_400_000;
const NAMED_IGNORED_FILES = 20;

export function describeWorkspace(workspace: WorkspaceRef, retentionMs: number): Handoff["workspace"] {
  if (workspace.kind === "dir") return { kind: "dir" };
  const keptDaysAfterClose = Math.round((retentionMs / DAY_MS) * 100) / 100;
  return { kind: workspace.kind, folder: workspaceFolder(workspace), worker: workspace.worker, keptDaysAfterClose };
}

/** Where the work is. `card` is `owner/name#number`. */
export function whereKept(
  workspace: Handoff["workspace"],
  lane: string,
  card: string,
  words: Catalogue,
): Markdown | null {
  if (workspace.kind === "dir") return words.comments.keptInOperatorsFolder(lane);
  return workspace.folder
    ? words.comments.keptAt(workspace.folder, workspace.worker, `laneway workspace path ${card}`)
    : null;
}

/** Where a card's work is, and when it goes. */
export function workspaceNotice(
  card: Card,
  repository: string,
  retentionMs: number,
  removalDate: number | null,
  words: Catalogue,
): Markdown | null {
  const latest =
    card.workspaces.findLast((workspace) => workspace.key.endsWith(`-${card.lastRun?.lane}`)) ?? card.workspaces.at(-1);
  if (!latest) return null;
  const workspace = describeWorkspace(latest, retentionMs);
  const where = whereKept(workspace, latest.key, `${repository}#${card.issue}`, words);
  if (workspace.keptDaysAfterClose === undefined) return where;
  if (card.keep) return join([where, words.comments.pinned], " ");

  const temporary = card.workspaces.some(({ kind }) => kind === "temporary");
  const ignored = card.ignoredFiles?.slice(0, NAMED_IGNORED_FILES) ?? [];
  const unnamed = (card.ignoredFiles?.length ?? 0) - ignored.length;
  return join(
    [
      where,
      removalDate === null
        ? words.comments.removedAfter(workspace.keptDaysAfterClose, temporary)
        : words.comments.removedOn(removalDate, temporary),
      ignored.length > 0 && words.comments.ignoredFilesGo(unnamed > 0 ? [...ignored, `… +${unnamed}`] : ignored),
    ],
    " ",
  );
}
