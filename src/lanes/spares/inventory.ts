import { basename } from "node:path";
import type { Spare } from "../../board/model/spare.ts";
import { clock } from "../../clock.ts";
import type { OperatorConfig } from "../../config/operator.ts";
import { Locks } from "../../locks.ts";
import { hashSettings, type Spares } from "../../worktrees/index.ts";
import { endBuild, type SpareSource } from "./build.ts";
import { isPreparation, isSpare, type Stock } from "./stock.ts";

/**
 * The spares and preparations on disk, shared among jobs: no two take one spare, and nothing is removed while it is
 * made, copied or taken. `files` is the commit whose inputs are asked for.
 */
export class Inventory {
  readonly #locks = new Locks();
  /** The names of the folders that are being made, taken or removed. */
  readonly #busy = new Set<string>();

  constructor(
    private readonly spares: Spares,
    private readonly config: OperatorConfig,
  ) {}

  async list(source: SpareSource, files: string): Promise<Stock> {
    const settings = hashSettings(this.config, source.repository, source.install);
    const stock: Stock = { fitting: [], others: [] };
    for (const spare of await this.spares.list(source.repository.id)) {
      if (spare.settings !== settings || spare.expiresAt <= clock.now()) continue;
      stock[(await this.fits(source, spare.commit, files)) ? "fitting" : "others"].push(spare);
    }
    return stock;
  }

  async fits({ repository, install }: SpareSource, commit: string, files: string): Promise<boolean> {
    return install.prepare === null || this.spares.haveSameInputs(repository.id, commit, files, install.inputs);
  }

  /** Waits for no copy and no build. The caller must `release` what it gets. */
  take(source: SpareSource, files: string): Promise<Spare | null> {
    return this.#locks.hold(`list ${source.repository.id}`, async () => {
      const spare = (await this.list(source, files)).fitting.find(isSpare) ?? null;
      if (spare) await this.#withdraw(spare);
      return spare;
    });
  }

  /** The copy that is under way may give a spare. If not, the caller gets a copy of its own to `release`. */
  takeOrCopy(source: SpareSource, files: string, signal: AbortSignal): Promise<Spare | null> {
    const obtain = async (): Promise<Spare | null> =>
      (await this.take(source, files)) ?? this.#copy(source, files, signal);
    return this.#locks.hold(`copy ${source.repository.id}`, obtain, signal);
  }

  /** Removes whatever a workspace has left of it. */
  release(folder: string): Promise<void> {
    // What cannot be removed now is unfinished, and goes with the next tidying.
    const forget = (): void => void this.#busy.delete(basename(folder));
    return this.spares.remove(folder).then(forget, forget);
  }

  async add(repositoryId: number, make: (draft: string) => Promise<Spare>): Promise<void> {
    await this.#publish(await this.#draft(repositoryId, make));
  }

  /** Lends a folder in which to make a workspace that nobody keeps. */
  async lend<T>(repositoryId: number, use: (draft: string) => Promise<T>): Promise<T> {
    return this.#draft(repositoryId, (draft) => use(draft).finally(() => this.release(draft)));
  }

  addCopy(source: SpareSource, files: string, signal: AbortSignal): Promise<void> {
    return this.#locks.hold(`copy ${source.repository.id}`, async () => {
      const copy = await this.#copy(source, files, signal);
      if (copy) await this.#publish(copy);
    });
  }

  async discard(repositoryId: number, choose: (listed: Spare[]) => Promise<Spare[]>): Promise<void> {
    const withdraw = async (): Promise<Spare[]> => {
      const chosen = await choose(await this.spares.list(repositoryId));
      for (const spare of chosen) await this.#withdraw(spare);
      return chosen;
    };
    const holdList = (): Promise<Spare[]> => this.#locks.hold(`list ${repositoryId}`, withdraw);
    for (const { folder } of await this.#locks.hold(`copy ${repositoryId}`, holdList)) await this.release(folder);
  }

  async removeUnfinished(repositoryId: number): Promise<void> {
    const wereBusy = new Set(this.#busy);
    const folders = await this.spares.listUnfinished(repositoryId);
    const isIdle = (name: string): boolean => !wereBusy.has(name) && !this.#busy.has(name);
    for (const folder of folders.filter((each) => isIdle(basename(each)))) {
      await endBuild(folder);
      await this.spares.remove(folder);
    }
  }

  /** A preparation with other inputs still saves a checkout and most downloads. */
  async #copy(source: SpareSource, files: string, signal: AbortSignal): Promise<Spare | null> {
    const { fitting, others } = await this.list(source, files);
    const preparation = [...fitting, ...others].find(isPreparation);
    if (!preparation) return null;
    return this.#draft(source.repository.id, (draft) => this.spares.copy(preparation, draft, signal));
  }

  async #draft<T>(repositoryId: number, make: (draft: string) => Promise<T>): Promise<T> {
    const draft = await this.spares.nameDraft(repositoryId);
    this.#busy.add(basename(draft));
    try {
      return await make(draft);
    } catch (error) {
      await this.release(draft);
      throw error;
    }
  }

  #publish(draft: Spare): Promise<void> {
    return this.spares.publish(draft).finally(() => this.#busy.delete(basename(draft.folder)));
  }

  #withdraw({ folder }: Spare): Promise<void> {
    this.#busy.add(basename(folder));
    return this.spares.withdraw(folder);
  }
}
