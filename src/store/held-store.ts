import { chmodSync, renameSync, rmSync } from "node:fs";
import { messageOf } from "../errors.ts";
import type { Fault } from "../faults.ts";
import { HeldFile, WATCH_EVERY_MS } from "./held-file.ts";
import { JOURNAL_ENDINGS, nameCopy, type Store } from "./index.ts";

/**
 * Watches the files of a server's store. Once one is deleted or replaced, commands no longer see what the server sees,
 * so it has to stop. It can still read all that it had, and writes that out first.
 */
export class HeldStore {
  readonly #store: Store;
  readonly #main: HeldFile;
  readonly #journals: HeldFile[];
  readonly #timer: NodeJS.Timeout;
  #fault: Fault | null = null;

  /** The fault that `onLost` gets says where the records are once `close` has resolved. */
  constructor(store: Store, onLost: (fault: Fault) => void) {
    this.#store = store;
    this.#main = new HeldFile(store.file);
    this.#journals = JOURNAL_ENDINGS.map((ending) => new HeldFile(store.file + ending));
    this.#timer = setInterval(() => {
      const fault = this.#look();
      if (fault) onLost(fault);
    }, WATCH_EVERY_MS).unref();
  }

  async close(): Promise<void> {
    const fault = this.#fault ?? this.#look();
    clearInterval(this.#timer);
    if (fault) fault.next = await this.#writeOut();
    else this.#store.close();
  }

  #look(): Fault | null {
    const lost = [this.#main, ...this.#journals].find(({ state }) => state !== "held");
    if (!lost) return null;
    clearInterval(this.#timer);
    const why = `${lost.path} was ${lost.state} while Laneway was running, so Laneway has stopped.`;
    // SQLite would apply them to whichever file has the store's name, and so damage it.
    if (lost === this.#main) for (const { path, state } of this.#journals) if (state === "held") rmSync(path);
    this.#fault = { cause: "store-lost", why, next: "Start it again." };
    return this.#fault;
  }

  /** Gives the operator's next step. */
  async #writeOut(): Promise<string> {
    const { file } = this.#store;
    const copy = nameCopy(file, "replaced");
    try {
      await this.#store.backup(copy).finally(() => this.#store.close());
      chmodSync(copy, 0o600);
      if (this.#main.state === "replaced")
        return `Start it again to use the new file. The records that it had until now are in ${copy}.`;
      for (const { path } of this.#journals) rmSync(path, { force: true });
      renameSync(copy, file);
      return `It has written ${file} again, and nothing is lost. Start it again.`;
    } catch (error) {
      return `Its records could not be written out (${messageOf(error)}). Restore a backup if you have one, and start it again.`;
    }
  }
}
