import type { Logger } from "pino";
import type { Spare } from "../../board/model/spare.ts";
import { clock } from "../../clock.ts";
import { grantsFor, type OperatorConfig } from "../../config/operator.ts";
import { messageOf } from "../../errors.ts";
import { abortable, Locks } from "../../locks.ts";
import { canShareInstalls, hasDiskRoom, hashSettings, type OpenWorkspace } from "../../worktrees/index.ts";
import { knowsBaseHosts } from "../job/base-hosts.ts";
import { fixSettings, type JobContext, type RunnerServices } from "../job/context.ts";
import type { WorkspaceSupply } from "../job/run.ts";
import { PrepareError } from "../job/shell.ts";
import { type BuildOrder, buildSpare, type SpareSource, tryBase } from "./build.ts";
import { Inventory } from "./inventory.ts";
import { chooseKept, chooseNextToMake, isPreparation, isSpare, type StockLevel } from "./stock.ts";

const TIDY_EVERY_MS = 10 * 60 * 1000;
/** After a failure, nothing is made in the background for this long, unless the base or the settings change. */
const RETRY_AFTER_MS = 60 * 60 * 1000;

/** What the pool knows of one repository beyond what is on disk. */
interface RepositoryState {
  source?: SpareSource;
  /** The size of one spare. */
  bytes: number;
  failure?: { settings: string; commit: string; at: number; error: unknown };
  /** The jobs that wait for a build, and are shown its output. */
  waiting: Set<JobContext>;
  isRefillQueued: boolean;
}

export function findStockLevel(config: OperatorConfig, { repository, install }: SpareSource): StockLevel {
  const spares = grantsFor(config, repository.fullName).spares ?? (install.prepare ? 1 : 0);
  return { isShared: install.prepare !== null && canShareInstalls(config), spares };
}

/** Hands jobs workspaces that are checked out and prepared already, and makes more in the background. */
export class SparePool implements WorkspaceSupply {
  readonly #services: RunnerServices;
  readonly #inventory: Inventory;
  readonly #locks = new Locks();
  readonly #states = new Map<number, RepositoryState>();
  readonly #pending = new Set<Promise<unknown>>();
  readonly #closing = new AbortController();
  #background: { timer: NodeJS.Timeout; log: Logger } | null = null;

  constructor(services: RunnerServices) {
    this.#services = services;
    this.#inventory = new Inventory(services.workspaces.spares, services.config);
  }

  /** Only the process that holds the data folder may call this. Until then nothing happens in the background. */
  async start(log: Logger): Promise<void> {
    const tidyAll = async (): Promise<void> => {
      const ids = await this.#services.workspaces.spares.listRepositories().catch(() => []);
      for (const id of ids) this.#inBackground(id, () => this.#tidy(id));
    };
    this.#background = { timer: setInterval(tidyAll, TIDY_EVERY_MS).unref(), log };
    await tidyAll();
  }

  /** Opens the job's workspace. A new one is a spare, or a copy of the preparation, where there can be one. */
  async open(context: JobContext): Promise<OpenWorkspace> {
    const { job, workspaces, stopped, log } = context;
    const spare = await this.#obtain(context).catch((error: unknown) => {
      if (error instanceof PrepareError || stopped.aborted) throw error;
      log.note(`No prepared workspace is available, so this one is set up from scratch: ${messageOf(error)}`);
      return null;
    });
    if (spare === null) return workspaces.open(job, stopped);
    log.note(`This workspace was prepared ahead, from commit ${spare.commit.slice(0, 7)}.`);
    return workspaces.open(job, stopped, spare).finally(() => this.#inventory.release(spare.folder));
  }

  /** A worker may get its first job of a repository when a lane has already changed the code. */
  async learnBaseHosts(context: JobContext): Promise<void> {
    const { job, log, stopped } = context;
    const { install, repository } = job;
    const commit = install?.hostsFrom ?? install?.bases[0];
    if (!install || !commit) return;
    const learn = async (): Promise<void> => {
      if (await knowsBaseHosts(context, commit)) return;
      log.note(`Commit ${commit.slice(0, 7)} of the base is installed first, to see which hosts the install uses.`);
      const failure = await this.#inventory.lend(repository.id, (draft) =>
        tryBase(context, { install, commit }, draft),
      );
      if (failure) throw new Error(failure.detail);
    };
    await this.#locks.hold(`hosts ${repository.id}`, learn, stopped).catch((error: unknown) => {
      if (!stopped.aborted) log.note(`The base could not be installed, so hosts may be missing: ${messageOf(error)}`);
    });
  }

  /** Says what a repository's spares are to be made from, and makes those that are missing. */
  keepReady(source: SpareSource): void {
    this.#stateOf(source.repository.id).source = source;
    this.refill(source.repository.id);
  }

  refill(repositoryId: number): void {
    const state = this.#states.get(repositoryId);
    if (!state?.source || state.isRefillQueued || this.#background === null) return;
    state.isRefillQueued = true;
    this.#inBackground(repositoryId, async () => {
      state.isRefillQueued = false;
      await this.#makeMissing(state).finally(() => this.#tidy(repositoryId));
    });
  }

  /** Removes spares, and then preparations, for as long as the disk is below its floor. */
  async giveWay(): Promise<void> {
    const removing = this.#locks.hold("give way", async () => {
      if (await this.#hasRoom(0)) return;
      const { spares } = this.#services.workspaces;
      for (const id of await spares.listRepositories()) await this.#inventory.removeUnfinished(id);
      const all = await spares.listAll();
      for (const { repositoryId, folder, bytes } of [...all.filter(isSpare), ...all.filter(isPreparation).reverse()]) {
        if (await this.#hasRoom(0)) return;
        this.#stateOf(repositoryId).bytes = bytes;
        await this.#inventory.discard(repositoryId, async (listed) => listed.filter((each) => each.folder === folder));
      }
    });
    // Whoever asks goes on to measure the disk. The next tidying reports what cannot be removed.
    await removing.catch(() => undefined);
  }

  async close(): Promise<void> {
    this.#closing.abort({ ending: "interrupted", detail: "Laneway was shutting down." });
    clearInterval(this.#background?.timer);
    await Promise.allSettled(this.#pending);
  }

  async #obtain(context: JobContext): Promise<Spare | null> {
    const { job, config, workspaces, stopped } = context;
    const { repository, install, start } = job;
    // A spare was made with the repository's secrets, and may hold them.
    if (!install || !start || job.untrusted) return null;
    const source = { repository, install };
    const { isShared, spares } = findStockLevel(config, source);
    const state = this.#stateOf(repository.id);
    if (!isShared && spares === 0) {
      // Or a `prepare` that the repository has removed would go on being renewed.
      delete state.source;
      return null;
    }
    if (!(await workspaces.isNew(job.workspace))) return null;

    // A run's first job has only just fetched the base. Its later ones may be hours behind.
    if (install.bases.length > 0 && !(job.disposable && state.source)) state.source = source;
    const files = start.checkpoint ?? start.commit;
    const ready = await this.#inventory.take(source, files);
    if (ready || !isShared) return ready;

    if (!(await this.#isPrepared(source, files))) await this.#awaitPreparation(context, source, files);
    return this.#inventory.takeOrCopy(source, files, stopped);
  }

  async #isPrepared(source: SpareSource, files: string): Promise<boolean> {
    return (await this.#inventory.list(source, files)).fitting.some(isPreparation);
  }

  /** Nothing is built for inputs that only a branch has. Its workspace installs those for itself. */
  async #awaitPreparation(context: JobContext, source: SpareSource, files: string): Promise<void> {
    const { repository, install } = source;
    const fits = (commit: string): Promise<boolean> => this.#inventory.fits(source, commit, files);
    const commit = install.bases[(await Promise.all(install.bases.map(fits))).indexOf(true)];
    if (commit === undefined) return;

    const state = this.#stateOf(repository.id);
    const earlier = state.failure;
    const buildOnce = async (): Promise<void> => {
      if (context.stopped.aborted || (await this.#isPrepared(source, files))) return;
      // Those who waited for a build share its failure. A job that comes later tries again.
      const failure = state.failure === earlier ? undefined : state.failure;
      if (failure?.settings === this.#hash(source) && (await fits(failure.commit))) throw failure.error;
      await this.#make({ ...source, commit, kind: "preparation" });
    };
    context.log.note(`Waiting for commit ${commit.slice(0, 7)} to be prepared, once for all cards.`);
    state.waiting.add(context);
    const building = this.#track(this.#locks.hold(`build ${repository.id}`, buildOnce));
    await abortable(building, context.stopped).finally(() => state.waiting.delete(context));
  }

  async #makeMissing(state: RepositoryState): Promise<void> {
    const makeNext = async (): Promise<void> => {
      const order = await this.#chooseOrder(state);
      if (order) await this.#make(order);
    };
    for (let order = await this.#chooseOrder(state); order !== null; order = await this.#chooseOrder(state)) {
      const key = `build ${order.repository.id}`;
      if (this.#isCopy(order)) await this.#make(order);
      // One install at a time runs for nobody, so that a server with many repositories has room for its cards.
      else await this.#locks.hold("background", () => this.#locks.hold(key, makeNext));
    }
  }

  async #chooseOrder(state: RepositoryState): Promise<BuildOrder | null> {
    const { source, failure } = state;
    const commit = source?.install.bases[0];
    if (!source || !commit || this.#closing.signal.aborted) return null;
    const failedAt = failure?.commit === commit && failure.settings === this.#hash(source) ? failure.at : 0;
    if (clock.now() - failedAt < RETRY_AFTER_MS) return null;

    const stock = await this.#inventory.list(source, commit);
    const kind = chooseNextToMake(stock, findStockLevel(this.#services.config, source), clock.now());
    state.bytes = stock.fitting[0]?.bytes ?? state.bytes;
    // With room for one only, it would have to give way as soon as a card wrote anything.
    return kind !== null && (await this.#hasRoom(2 * state.bytes)) ? { ...source, commit, kind } : null;
  }

  #isCopy(order: BuildOrder): boolean {
    return order.kind === "spare" && findStockLevel(this.#services.config, order).isShared;
  }

  async #make(order: BuildOrder): Promise<void> {
    const { repository, commit } = order;
    const state = this.#stateOf(repository.id);
    const signal = AbortSignal.any([this.#closing.signal]);
    const append = (runId: string, text: string): void => {
      const readers = new Set([runId, ...[...state.waiting].map(({ job }) => job.runId)]);
      for (const reader of readers) this.#services.logs.append(reader, text);
    };
    const services = { ...fixSettings(this.#services), logs: { append } };
    try {
      if (this.#isCopy(order)) await this.#inventory.addCopy(order, commit, signal);
      else await this.#inventory.add(repository.id, (draft) => buildSpare(services, order, draft, signal));
    } catch (error) {
      const settings = hashSettings(services.config, repository, order.install);
      state.failure = { settings, commit, at: clock.now(), error };
      throw error;
    }
  }

  async #tidy(repositoryId: number): Promise<void> {
    await this.#inventory.removeUnfinished(repositoryId);
    await this.#inventory.discard(repositoryId, async (listed) => {
      const { source } = this.#stateOf(repositoryId);
      const commit = source?.install.bases[0];
      if (!source || !commit) return listed.filter((spare) => spare.expiresAt <= clock.now());
      const kept = chooseKept(
        await this.#inventory.list(source, commit),
        findStockLevel(this.#services.config, source),
      );
      return listed.filter(({ folder }) => !kept.some((each) => each.folder === folder));
    });
  }

  #hash({ repository, install }: SpareSource): string {
    return hashSettings(this.#services.config, repository, install);
  }

  #hasRoom(bytes: number): Promise<boolean> {
    return hasDiskRoom(this.#services.workspaces, this.#services.config, bytes);
  }

  #stateOf(repositoryId: number): RepositoryState {
    const state = this.#states.get(repositoryId) ?? { bytes: 0, waiting: new Set(), isRefillQueued: false };
    this.#states.set(repositoryId, state);
    return state;
  }

  #inBackground(repositoryId: number, work: () => Promise<void>): void {
    const { signal } = this.#closing;
    if (signal.aborted) return;
    this.#track(this.#locks.hold(`refill ${repositoryId}`, work)).catch((error: unknown) => {
      const repository = this.#stateOf(repositoryId).source?.repository.fullName ?? repositoryId;
      const output = error instanceof PrepareError ? error.logTail : undefined;
      const problem = this.#services.secrets.redact(messageOf(error));
      if (!signal.aborted)
        this.#background?.log.warn({ repository, problem, output }, "Could not prepare a spare workspace");
    });
  }

  #track<T>(work: Promise<T>): Promise<T> {
    const forget = (): boolean => this.#pending.delete(work);
    this.#pending.add(work);
    work.then(forget, forget);
    return work;
  }
}
