import { setImmediate } from "node:timers/promises";
import type { Card } from "../board/model/card.ts";
import { listObjectIds } from "../board/model/git.ts";
import { pruneRun } from "../board/model/pruned-run.ts";
import { type CardId, cardKey, type Repository } from "../board/model/repository.ts";
import { describeLeftovers, findLogPeriodStart, isReclaimable, knowsLastRun } from "../board/rules/retention.ts";
import { clock } from "../clock.ts";
import { messageOf } from "../errors.ts";
import { getJobsFolder, removeJournals } from "../lanes/index.ts";
import { findEarliestLesson } from "../reports/lessons.ts";
import { listOpenDependents } from "../reports/workspaces.ts";
import { inSlices } from "../slices.ts";
import type { CardRelease } from "../worktrees/index.ts";
import type { CoordinatorServices, Needs } from "./services.ts";

/** How often all cards are looked at, for dates that have passed with no event. */
const SCAN_EVERY_MS = 10 * 60_000;
/** This many cards share each git command. */
const BATCH = 50;

/** The server and `laneway gc` share the pruning, so that needs nothing from GitHub. */
export type PruneNeeds = Pick<CoordinatorServices, "config" | "store" | "clonePruner" | "logs"> & {
  closing?: AbortSignal;
};

/** Deletes what finished cards leave behind: their checkpoints with their workspaces, and their logs in their time. */
export class Pruner {
  readonly #needs: Needs<"clonePruner" | "logs" | "closing">;
  readonly #noticed = new Map<string, CardId>();
  #scannedAt = performance.now();
  #underWay: Promise<void> | null = null;

  constructor(needs: Needs<"clonePruner" | "logs" | "closing">) {
    this.#needs = needs;
  }

  notice(card: Card): void {
    const { repositoryId, issue } = card;
    if (isReclaimable(card, this.#needs.config.retention, clock.earliest()))
      this.#noticed.set(cardKey(card), { repositoryId, issue });
  }

  async prune(): Promise<void> {
    if (this.#underWay) return;
    this.#underWay = this.#pruneRepositories();
    await this.#underWay.finally(() => {
      this.#underWay = null;
    });
  }

  /** Resolves once the shutdown has ended its git commands. */
  async close(): Promise<void> {
    await this.#underWay?.catch(() => {});
  }

  async #pruneRepositories(): Promise<void> {
    const { store, log, closing } = this.#needs;
    const isScan = performance.now() - this.#scannedAt >= SCAN_EVERY_MS;
    if (!isScan && this.#noticed.size === 0) return;
    if (isScan) this.#scannedAt = performance.now();
    const cards = [...this.#noticed.values(), ...(isScan ? store.reclaimed.candidates() : [])];
    this.#noticed.clear();
    for (const repository of store.repositories.all()) {
      if (!isScan && !cards.some(({ repositoryId }) => repositoryId === repository.id)) continue;
      await pruneRepository(this.#needs, repository, cards).catch((error: unknown) => {
        closing.throwIfAborted();
        log.warn({ repository: repository.fullName, problem: messageOf(error) }, "Could not prune; will try again");
      });
    }
  }
}

/** Reclaims those of the candidates that are due, and deletes whatever else of the repository's has had its time. */
export async function pruneRepository(needs: PruneNeeds, repository: Repository, candidates: CardId[]): Promise<void> {
  const { store, config, clonePruner, closing } = needs;
  const own = candidates.filter(({ repositoryId }) => repositoryId === repository.id);
  for (let start = 0; start < own.length; start += BATCH)
    await reclaimCards(needs, repository.id, own.slice(start, start + BATCH));

  await letOthersRun(needs);
  const now = clock.earliest();
  const earliestLesson = findEarliestLesson(store, repository, now);
  for (const id of store.reclaimed.unpruned(repository.id, now - config.logRetention, earliestLesson))
    await pruneRecords(needs, id);
  await clonePruner.prune(repository.id, () => listCommitsInUse(needs, repository.id), closing);
}

async function reclaimCards(needs: PruneNeeds, repositoryId: number, ids: CardId[]): Promise<void> {
  const { store, config, clonePruner, closing } = needs;
  const isCurrent = (card: Card): boolean => findReclaimable(needs, card)?.revision === card.revision;
  const cards: { card: Card; logsFrom: number }[] = [];
  const now = clock.now();
  const runIds: string[] = [];
  const releases: CardRelease[] = [];
  for (const id of ids) {
    await letOthersRun(needs);
    const card = store.reclaimed.at(id) === null ? findReclaimable(needs, id) : null;
    if (!card) continue;
    const runs = store.runs.forCard(id);
    cards.push({ card, logsFrom: findLogPeriodStart(card, runs, now) });
    runIds.push(...runs.map((run) => run.id));
    if (knowsLastRun(card, runs)) releases.push({ ...describeLeftovers(card, runs), isCurrent: () => isCurrent(card) });
  }
  if (cards.length === 0) return;

  await clonePruner.release(repositoryId, releases, closing);
  await removeJournals(getJobsFolder(config), runIds);
  await letOthersRun(needs);
  store.transaction(() => {
    for (const { card, logsFrom } of cards) if (isCurrent(card)) store.reclaimed.add(card, now, logsFrom);
  });
}

function findReclaimable({ store, config }: PruneNeeds, id: CardId): Card | null {
  const card = store.cards.get(id);
  if (!card || !isReclaimable(card, config.retention, clock.earliest()) || store.dirty.has(id)) return null;
  return listOpenDependents(store, card).length === 0 ? card : null;
}

/** The card itself stays whole: it knows which orders have been obeyed, and what has been spent. */
async function pruneRecords(needs: PruneNeeds, id: CardId): Promise<void> {
  const { store, logs } = needs;
  const isQuiet = (): boolean =>
    store.reclaimed.at(id) !== null &&
    store.cards.get(id)?.lookAgainAt === null &&
    !store.dirty.has(id) &&
    !store.outbox.has(id) &&
    store.problems.of(cardKey(id)).length === 0;

  for (const runId of store.runs.idsForCard(id)) {
    await letOthersRun(needs);
    if (!isQuiet()) return;
    const run = store.runs.get(runId);
    if (run?.prunedAt === null && run.endedAt !== null) store.runs.save(pruneRun(run, clock.now()));
    await logs.remove(runId);
  }
  await letOthersRun(needs);
  store.transaction(() => {
    if (!isQuiet()) return;
    store.outbox.forgetSent(id);
    store.cards.dropSnapshot(id);
  });
}

/** A run may come back to any commit that its card has seen, even one that a force-push has taken off every branch. */
async function listCommitsInUse({ store, closing }: PruneNeeds, repositoryId: number): Promise<string[]> {
  const commits = new Set<string>();
  function add(record: object | null): void {
    for (const commit of listObjectIds(JSON.stringify(record))) commits.add(commit);
  }
  for await (const id of inSlices(store.reclaimed.others(repositoryId))) {
    closing?.throwIfAborted();
    add(store.cards.get(id));
    for await (const runId of inSlices(store.runs.idsForCard(id))) add(store.runs.get(runId));
  }
  return [...commits];
}

async function letOthersRun({ closing }: PruneNeeds): Promise<void> {
  await setImmediate();
  closing?.throwIfAborted();
}
