import { addSafeCommits, type Card } from "../board/model/card.ts";
import type { WorkspaceRef } from "../board/model/job.ts";
import { type CardId, cardKey } from "../board/model/repository.ts";
import { type CleanupBlocker, isCleanupBlocker, type RetentionReason } from "../board/model/retention.ts";
import { listAbandonedBranches } from "../board/rules/branches.ts";
import { isOwn, nextCleanupAt } from "../board/rules/retention.ts";
import { clock } from "../clock.ts";
import { messageOf } from "../errors.ts";
import { findStay } from "../reports/workspaces.ts";
import type { Store } from "../store/index.ts";
import type { WorkspaceState } from "../worktrees/index.ts";
import { deleteBranches } from "./branches.ts";
import type { CoordinatorServices, Needs } from "./services.ts";
import { requestRead, type Task } from "./tasks.ts";

/** The server and `laneway gc` share the reclaiming, so that needs nothing from GitHub. */
export type CleanupNeeds = Pick<CoordinatorServices, "config" | "store" | "workspaces"> & { closing?: AbortSignal };

interface WorkspaceFinding {
  workspace: WorkspaceRef;
  /** Null where it is not Laneway's to look at from here. */
  state: WorkspaceState | null;
  /** Null where nothing keeps it. */
  stay: RetentionReason | null;
}

/** Looks after the workspaces of closed cards, one card at a time, so that it never crowds out a run. */
export class Cleaner {
  readonly #needs: Needs<"workspaces" | "clones" | "github" | "closing">;
  /** `wasReread` once the card has been asked for from GitHub since it became due. */
  readonly #scheduled = new Map<string, { id: CardId; at: number; wasReread: boolean; retryAt?: number }>();
  #isBusy = false;

  constructor(needs: Needs<"workspaces" | "clones" | "github" | "closing">) {
    this.#needs = needs;
  }

  scheduleAll(): void {
    const { cards } = this.#needs.store;
    for (const card of cards.withWorkspaces().map((id) => cards.get(id))) if (card) this.schedule(card);
  }

  schedule(card: Card): Task[] {
    const { repositoryId, issue } = card;
    const key = cardKey(card);
    const at = nextCleanupAt(card, this.#needs.config.retention);
    if (at === null) this.#scheduled.delete(key);
    else if (at !== this.#scheduled.get(key)?.at)
      this.#scheduled.set(key, { id: { repositoryId, issue }, at, wasReread: false });
    return [];
  }

  async *cleanUp(): AsyncGenerator<Task> {
    const { store, config, closing, log } = this.#needs;
    if (this.#isBusy) return;
    this.#isBusy = true;
    for (const [key, entry] of this.#scheduled) {
      try {
        const isDue = entry.at <= clock.earliest() && (entry.retryAt ?? 0) <= clock.now();
        if (!closing.aborted && isDue && !store.dirty.has(entry.id)) yield await this.#visit(entry);
      } catch (error) {
        if (!closing.aborted)
          log.warn({ card: key, problem: messageOf(error) }, "Could not clean up after a card; will try again");
        entry.retryAt = clock.now() + config.sweepEvery;
      }
    }
    this.#isBusy = false;
  }

  async #visit(entry: { id: CardId; wasReread: boolean }): Promise<Task> {
    const { store, config, closing, log } = this.#needs;
    const { id, wasReread } = entry;
    const card = store.cards.get(id);
    const isDue =
      card !== null && (nextCleanupAt(card, config.retention) ?? Number.POSITIVE_INFINITY) <= clock.earliest();
    entry.wasReread = false;
    if (!isDue || card.state.kind !== "closed") return { type: "decide", card: id };

    if (card.state.ignoredFiles === null) await this.#takeStock(card);
    else if (wasReread) {
      const mayDelete = (): boolean =>
        !closing.aborted && !store.dirty.has(id) && store.cards.get(id)?.revision === card.revision;
      const findings = await reclaim(this.#needs, card, mayDelete);
      for (const { workspace, stay } of findings)
        log.info(
          { card: cardKey(id), workspace: workspace.key, stay },
          stay ? "Workspace kept" : "Workspace reclaimed",
        );
      if (!store.cards.get(id)?.retention.workspaces.some(isOwn)) await deleteBranches(this.#needs, card, mayDelete);
    } else {
      // A `/lane keep` or a reopening may have come with no webhook, so nothing goes on old news.
      entry.wasReread = true;
      return requestRead(store, id);
    }
    return { type: "decide", card: id };
  }

  /** Frees what a merged card no longer needs, and finds what its closing comment has to mention. */
  async #takeStock(card: Card): Promise<void> {
    const { store, workspaces, closing, log } = this.#needs;
    const { retention, pullRequest, revision } = card;
    const findings = await inspectWorkspaces(this.#needs, card);
    const theirs = findings.some(({ state }) => state?.unpushed) ? await this.#fetchBranchTips(card) : [];

    for (const workspace of pullRequest?.mergeCommit && !retention.pinned ? retention.workspaces.filter(isOwn) : []) {
      if (store.cards.get(card)?.revision !== revision) return;
      await workspaces.dropSetupFiles(workspace, closing).catch((error: unknown) => {
        log.warn({ card: cardKey(card), problem: messageOf(error) }, "Could not remove what set-up made");
      });
    }

    store.cards.update(card, (stored) => {
      if (stored.revision !== revision || stored.state.kind !== "closed") return;
      stored.state.ignoredFiles = [...new Set(findings.flatMap(({ state }) => state?.ignored ?? []))];
      stored.state.overdue = null;
      const deletesBranches = store.repositories.get(card.repositoryId)?.config.deleteBranches;
      stored.state.branches = deletesBranches ? listAbandonedBranches(stored) : [];
      addSafeCommits(stored, theirs);
    });
  }

  /** A person may have pushed from the workspace. A branch that cannot be fetched only means that the folder stays. */
  async #fetchBranchTips({ repositoryId, branch }: Card): Promise<string[]> {
    const { store, clones, closing } = this.#needs;
    const repository = store.repositories.get(repositoryId);
    if (!repository?.installed || branch.name === null) return [];
    const tips = await clones
      .withSignal(closing)
      .fetch(repository, [branch.name])
      .catch(() => ({}));
    return Object.values(tips).filter((tip) => typeof tip === "string");
  }
}

/** What each of the card's workspaces holds, and why it stays. */
async function inspectWorkspaces(needs: CleanupNeeds, card: Card): Promise<WorkspaceFinding[]> {
  const findings: WorkspaceFinding[] = [];
  for (const workspace of card.retention.workspaces) findings.push(await inspect(needs, card, workspace));
  return findings;
}

/** Deletes those of the card's workspaces that nothing keeps, and notes on the card what kept the others. */
export async function reclaim(
  needs: CleanupNeeds,
  card: Card,
  mayDelete: () => boolean = () => true,
): Promise<WorkspaceFinding[]> {
  const findings: WorkspaceFinding[] = [];
  for (const workspace of card.retention.workspaces) {
    const finding = await inspect(needs, card, workspace);
    // Nothing is awaited between this last look at the card and the removal, so a run cannot start in between.
    // One that starts later waits for the removal, and gets a new workspace.
    const unchanged = needs.store.cards.get(card)?.revision === card.revision && mayDelete();
    if (!unchanged) return findings;
    findings.push(finding.stay ? finding : { ...finding, stay: await remove(needs, card, workspace) });
  }

  const blocker = findings.map(({ stay }) => stay).find(isCleanupBlocker);
  needs.store.cards.update(card, ({ state }) => {
    if (state.kind === "closed") state.overdue = blocker ? { at: clock.now(), blocker } : null;
  });
  return findings;
}

/** Has the server look again at a workspace that is past its date. */
export function hastenCleanup(store: Store, id: CardId): void {
  store.cards.update(id, ({ state }) => {
    if (state.kind === "closed" && state.overdue) state.overdue.at = 0;
  });
}

async function inspect(
  { config, store, workspaces, closing }: CleanupNeeds,
  card: Card,
  workspace: WorkspaceRef,
): Promise<WorkspaceFinding> {
  const state = isOwn(workspace) ? await workspaces.inspect(workspace, card.retention.safeCommits, closing) : null;
  return { workspace, state, stay: findStay(store, config, card, workspace, state?.unpushed ?? false) };
}

async function remove(
  { store, workspaces }: CleanupNeeds,
  id: CardId,
  workspace: WorkspaceRef,
): Promise<CleanupBlocker | null> {
  try {
    await workspaces.remove(workspace);
  } catch (error) {
    return { code: "undeletable", detail: messageOf(error) };
  }
  store.cards.update(id, ({ retention }) => {
    retention.workspaces = retention.workspaces.filter(
      ({ kind, key }) => kind !== workspace.kind || key !== workspace.key,
    );
  });
  return null;
}
