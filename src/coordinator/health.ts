import { statSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { clock } from "../clock.ts";
import { messageOf } from "../errors.ts";
import type { Fault } from "../faults.ts";
import { listFaults, publishFaults, type ServerFault } from "../reports/health.ts";
import type { Needs } from "./services.ts";

const LOOK_EVERY_MS = 500;
/** The loop turns twice a second, but a turn may have to delete a large spare first. */
export const STALLED_AFTER_MS = 60_000;
/** The store is read for damage again and again, at about this pace: a store of 100 MB every 17 minutes. */
const CHECKED_BYTES_PER_MS = 100;
const SHORTEST_CHECK_GAP_MS = 5000;

const STALLED: Fault = {
  cause: "stalled",
  why: "Laneway has not been able to look for work for over a minute.",
  next: 'Look for "Unexpected fault" in the server\'s log, and restart Laneway.',
};

/** Knows whether cards can move. It looks on a timer of its own, so asking costs nothing and needs no turn of the loop. */
export class HealthMonitor {
  readonly #needs: Needs<"closing">;
  #faults: ServerFault[] = [];
  #sinceTurn = clock.startStopwatch();

  constructor(needs: Needs<"closing">) {
    this.#needs = needs;
  }

  get faults(): ServerFault[] {
    return this.#faults;
  }

  start(): void {
    publishFaults(this.#needs.config.dataDir, []);
    this.recordTurn();
    this.#look();
    const timer = setInterval(() => this.#look(), LOOK_EVERY_MS).unref();
    this.#needs.closing.addEventListener("abort", () => clearInterval(timer));
    void this.#keepCheckingStore();
  }

  recordTurn(): void {
    this.#sinceTurn = clock.startStopwatch();
  }

  /** Each fault is logged when it begins and when it ends. */
  #look(): void {
    const { store, config, log } = this.#needs;
    store.retryWriting();
    const found = listFaults(store, config);
    if (found.length === 0 && this.#sinceTurn() > STALLED_AFTER_MS) found.push(STALLED);
    else if (found.length > 0) this.recordTurn();

    const before = new Map(this.#faults.map(({ cause, since }) => [cause, since]));
    this.#faults = found.map((fault) => ({ ...fault, since: before.get(fault.cause) ?? clock.now() }));
    const begun = found.filter(({ cause }) => !before.has(cause));
    if (begun.length > 0 || found.length !== before.size) publishFaults(config.dataDir, found);
    for (const { cause, why, next } of begun) log.error({ fault: cause }, `${why} ${next}`);
    if (before.size > 0 && found.length === 0) log.info("Cards can move again");
  }

  async #keepCheckingStore(): Promise<void> {
    const { store, log, closing: signal } = this.#needs;
    let gap = SHORTEST_CHECK_GAP_MS;
    while (await sleep(gap, true, { signal, ref: false }).catch(() => false)) {
      try {
        gap = Math.max(SHORTEST_CHECK_GAP_MS, statSync(store.file).size / CHECKED_BYTES_PER_MS);
        await store.checkInBackground(signal);
      } catch (error) {
        if (!signal.aborted) log.warn({ problem: messageOf(error) }, "Could not check the store for damage");
      }
    }
  }
}
