import type { Card } from "../model/card.ts";
import type { Handoff } from "../model/handoff.ts";
import { type WorkspaceRef, workspaceFolder } from "../model/job.ts";
import type { CleanupBlocker } from "../model/retention.ts";
import { join, type Markdown } from "../text/markdown.ts";
import type { Catalogue } from "./catalogue.ts";

const DAY_MS = 86_400_000;
const NAMED_IGNORED_FILES = 20;
const NAMED_DEPENDANTS = 10;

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

/** The one that the card's last run used, or after a race the picked lane's. */
export function latestWorkspace(workspaces: WorkspaceRef[], lane: string | undefined): WorkspaceRef | undefined {
  return (
    workspaces.findLast(({ key }) => !key.includes("-race-") || key.endsWith(`-race-${lane}`)) ?? workspaces.at(-1)
  );
}

/** Where a card's work is, and when it goes. */
export function workspaceNotice(
  card: Card,
  repository: string,
  retentionMs: number,
  removalDate: number | null,
  words: Catalogue,
): Markdown | null {
  const latest = latestWorkspace(card.retention.workspaces, card.lastRun?.lane);
  if (!latest) return null;
  const workspace = describeWorkspace(latest, retentionMs);
  const where = whereKept(workspace, latest.key, `${repository}#${card.issue}`, words);
  if (workspace.keptDaysAfterClose === undefined) return where;
  const temporary = card.retention.workspaces.some(({ kind }) => kind === "temporary");
  if (latest.worker && !temporary) return join([where, words.comments.leftToWorker], " ");
  if (card.retention.pinned) return join([where, words.comments.pinned], " ");
  const { overdue, ignoredFiles } = card.state.kind === "closed" ? card.state : {};
  if (overdue && removalDate !== null)
    return join([where, words.comments.overdue(removalDate, blockerText(overdue.blocker, words))], " ");

  const ignored = ignoredFiles?.slice(0, NAMED_IGNORED_FILES) ?? [];
  const unnamed = (ignoredFiles?.length ?? 0) - ignored.length;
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

/** The detail of a refusal names paths on the operator's machine, so it stays off GitHub. */
function blockerText(blocker: CleanupBlocker, { comments }: Catalogue): Markdown {
  if (blocker.code === "needed") return comments.stillNeeded(blocker.by.slice(0, NAMED_DEPENDANTS));
  return blocker.code === "unpushed" ? comments.holdsUnpushed : comments.undeletable;
}
