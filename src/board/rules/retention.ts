import { type DecisionContext, getCatalogue, postNote } from "../decision/context.ts";
import { explain } from "../messages/reason.ts";
import { workspaceNotice } from "../messages/workspace.ts";
import { type Card, isAtRest } from "../model/card.ts";
import type { WorkspaceRef } from "../model/job.ts";
import type { RetentionReason } from "../model/retention.ts";
import { listJobs, type Run } from "../model/run.ts";
import { paragraphs } from "../text/markdown.ts";

/** Looking means reading every file, so a workspace that is kept past its date is looked at this seldom. */
const LOOK_AGAIN_MS = 60 * 60_000;

/** An earlier release kept logs for good, and its closing comments gave no date for them. */
const UPGRADE_NOTICE_MS = 90 * 24 * 60 * 60_000;

/** When the card's workspaces may be reclaimed; null while it is open or pinned. */
export function removalDate({ state, retention }: Card, retentionMs: number): number | null {
  if (state.kind !== "closed" || retention.pinned) return null;
  return state.archivedAt ?? state.at + retentionMs;
}

/** When `logRetention` starts to count. An issue that was only asked about is never closed. */
export function findLogPeriodStart({ state }: Card, runs: Run[], reclaimedAt: number): number {
  if (runs.some(({ planVersion }) => planVersion === 1)) return reclaimedAt + UPGRADE_NOTICE_MS;
  // A closed card can still be asked about.
  return state.kind === "closed" ? Math.max(state.at, ...runs.map(({ endedAt }) => endedAt ?? 0)) : reclaimedAt;
}

/** Records each lasting workspace as soon as a job names it, so that the status can say where the work is. */
export function recordWorkspaces({ card, run }: DecisionContext): void {
  for (const { input, result, worker } of run ? listJobs(run) : []) {
    if (input.disposable) continue;
    const holder = result?.worker ?? worker;
    const workspace = { ...input.workspace, ...(holder && { worker: holder }) };
    card.retention.workspaces = [
      ...card.retention.workspaces.filter(({ key, kind }) => key !== workspace.key || kind !== workspace.kind),
      workspace,
    ];
  }
}

export function archiveWithProjectItem({ card, snapshot, now }: DecisionContext): void {
  const archived = snapshot.project?.reachable === true && snapshot.project.item?.archived === true;
  if (archived && card.state.kind === "closed" && !card.retention.pinned) card.state.archivedAt ??= now;
}

/** Tells people the date on which a closed card's workspace goes, once it is known what would go with it. */
export function announceRemoval(context: DecisionContext): void {
  const { card, config, repository } = context;
  const { state } = card;
  if (state.kind !== "closed" || state.ignoredFiles === null || card.retention.workspaces.length === 0) return;
  const words = getCatalogue(context);
  const date = removalDate(card, config.retention);
  const notice = workspaceNotice(card, repository.fullName, config.retention, date, words);
  const branches = state.branches.length > 0 && words.comments.branchesGo(state.branches, date);
  const hasWorktree = card.retention.workspaces.some(({ kind }) => kind === "worktree");
  const checkpoints = hasWorktree && date !== null && words.comments.checkpointsGo(date);
  const logs = date !== null && words.comments.logsGo(Math.max(date, state.at + config.logRetention));
  const { why } = explain(card.reason, words);
  postNote(context, `closing:${state.at}`, paragraphs(why, notice, checkpoints, logs, branches));
}

export interface WorkspaceFacts {
  card: Card;
  workspace: WorkspaceRef;
  /** The names of unfinished cards that wait on this one, or did. */
  neededBy: string[];
  /** It holds files that GitHub does not have. */
  unpushed: boolean;
}

/** Null where the workspace may be deleted now. */
export function findRetentionReason(
  { card, workspace, neededBy, unpushed }: WorkspaceFacts,
  retentionMs: number,
  now: number,
): RetentionReason | null {
  if (workspace.worker !== undefined) return { code: "on-worker", worker: workspace.worker };
  if (workspace.kind === "dir") return { code: "operators-own" };
  if (card.retention.pinned) return { code: "pinned" };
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
export function nextCleanupAt(card: Card, retentionMs: number): number | null {
  const { state } = card;
  const { workspaces } = card.retention;
  if (state.kind !== "closed" || card.runId !== null) return null;
  if (state.ignoredFiles === null && workspaces.length > 0) return 0;
  const date = removalDate(card, retentionMs);
  if (date === null || !(workspaces.some(isOwn) || state.branches.length > 0)) return null;
  return state.overdue && state.overdue.at >= date ? state.overdue.at + LOOK_AGAIN_MS : date;
}

/** Whether the card's date has come, and nothing is left of it here but its checkpoints and records. */
export function isReclaimable(card: Card, retentionMs: number, now: number): boolean {
  if (!isAtRest(card)) return false;
  const date = removalDate(card, retentionMs);
  // An issue that was only asked about is never closed, and has no work.
  if (date === null) return card.lastRun === null && card.retention.workspaces.length === 0;
  return date <= now && nextCleanupAt(card, retentionMs) === null;
}

/** What a card has in the clone, with the commits that may have to outlast it. */
export interface Leftovers {
  issue: number;
  branches: string[];
  /** What a run would go on from, if the card were reopened. */
  needed: string[];
  /** One for each workspace. A worker deletes its copy of the files, so this may be the only one. */
  lastCheckpoints: string[];
  safeCommits: string[];
}

/** False after the store was lost or restored. It then cannot tell which checkpoint holds a card's only work. */
export function knowsLastRun({ lastRun }: Card, runs: Run[]): boolean {
  return runs.some(({ endedAt, conclusion }) => conclusion !== null && endedAt === (lastRun?.endedAt ?? endedAt));
}

export function describeLeftovers({ issue, branch, pullRequest, work, retention }: Card, runs: Run[]): Leftovers {
  const lastByWorkspace = new Map<string, string>();
  for (const { input, result, checkpoint } of runs.flatMap(listJobs)) {
    const commit = result?.checkpoint ?? checkpoint;
    if (commit && !input.disposable) lastByWorkspace.set(input.workspace.key, commit);
  }
  const unpublished = work.unpublished?.checkpoint ? [work.unpublished.checkpoint] : [];
  const own = [...runs.map(({ inputs }) => inputs.branch), ...retention.branches.map(({ name }) => name)];
  return {
    issue,
    branches: [...new Set(own)].filter((name) => name !== branch.base),
    needed: pullRequest?.mergeCommit ? [] : [...unpublished, ...work.race.map(({ commit }) => commit)],
    lastCheckpoints: [...lastByWorkspace.values(), ...unpublished],
    safeCommits: retention.safeCommits,
  };
}
