import { PRIORITIES, type Priority } from "../../board/model/effect.ts";
import { clock } from "../../clock.ts";
import type { OperatorConfig } from "../../config/operator.ts";
import type { ApiResource, RateLimit } from "./rate-limit.ts";

const MINUTE_MS = 60_000;
const HOUR_MS = 60 * MINUTE_MS;

/** How much of the hour's allowance may be gone before a write waits. What is left is kept for handoffs. */
const HOURLY_SHARE: Record<Priority, number> = { handoff: 1, reply: 0.85, state: 0.7, progress: 0.5 };

export type WriteLimits = Pick<
  OperatorConfig["github"],
  "writeGap" | "writesPerMinute" | "writesPerHour" | "windowDivisor"
>;

/** Where one caller's count of writes is kept between starts. */
export interface WriteHistory {
  /** When each write since then was sent, oldest first. */
  list(since: number): number[];
  /** Forgets those from before `since`. */
  add(at: number, since: number): void;
}

interface Waiting {
  priority: Priority;
  resource: ApiResource;
  start(): void;
  cancel(reason: unknown): void;
}

function rank(priority: Priority): number {
  return PRIORITIES.indexOf(priority);
}

function toMonotonic(time: number): number {
  return performance.now() + time - clock.now();
}

/** Sends one caller's writes one at a time, the most urgent first, within GitHub's limits on creating content. */
export class WriteQueue {
  readonly #waiting: Waiting[] = [];
  /** When each recent write ended, oldest first, by the monotonic clock. GitHub counted it no later than that. */
  #sent: number[];
  #busy = false;
  #timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly pace: WriteLimits,
    private readonly limits: RateLimit,
    private readonly closed: AbortSignal,
    private readonly history?: WriteHistory,
  ) {
    const earlier = history?.list(this.#findWindowStart(HOUR_MS, clock.now())) ?? [];
    this.#sent = earlier.map((at) => toMonotonic(Math.min(at, clock.now())));
    closed.addEventListener("abort", () => this.#advance());
  }

  async add<T>(priority: Priority, resource: ApiResource, send: () => Promise<T>): Promise<T> {
    await new Promise<void>((start, cancel) => {
      const ahead = this.#waiting.findLastIndex((other) => rank(other.priority) <= rank(priority));
      this.#waiting.splice(ahead + 1, 0, { priority, resource, start, cancel });
      this.#advance();
    });
    try {
      // Counted before it is sent, since GitHub counts one whose sender is killed.
      this.history?.add(clock.now(), this.#findWindowStart(HOUR_MS, clock.now()));
      return await send();
    } finally {
      this.#sent = [...this.#sent.slice(-this.pace.writesPerHour), performance.now()];
      this.#busy = false;
      this.#advance();
    }
  }

  /** The wait for room in the allowance, counting the writes that would go first. The gap is no part of it. */
  delay(priority: Priority, resource: ApiResource = "rest"): number {
    const ahead = this.#waiting.filter((other) => rank(other.priority) <= rank(priority)).length;
    return Math.max(0, Math.ceil(this.#roomAt({ priority, resource }, ahead + Number(this.#busy)) - performance.now()));
  }

  usage(): { writesLastMinute: number; writesLastHour: number } {
    return { writesLastMinute: this.#sentWithin(MINUTE_MS), writesLastHour: this.#sentWithin(HOUR_MS) };
  }

  #findWindowStart(window: number, now: number): number {
    return now - window / this.pace.windowDivisor;
  }

  #sentWithin(window: number): number {
    const start = this.#findWindowStart(window, performance.now());
    return this.#sent.filter((at) => at > start).length;
  }

  #roomAt({ priority, resource }: Pick<Waiting, "priority" | "resource">, ahead: number): number {
    const hourly = Math.max(1, Math.floor(this.pace.writesPerHour * HOURLY_SHARE[priority]));
    return Math.max(
      toMonotonic(this.limits.writableAt(resource)),
      this.#windowOpensAt(MINUTE_MS, this.pace.writesPerMinute - ahead),
      this.#windowOpensAt(HOUR_MS, hourly - ahead),
    );
  }

  /** When fewer than `allowed` of the writes sent so far will lie inside the window. */
  #windowOpensAt(window: number, allowed: number): number {
    const lastToLeave = allowed > 0 ? this.#sent.at(-allowed) : performance.now();
    return (lastToLeave ?? -Infinity) + window / this.pace.windowDivisor;
  }

  #advance(): void {
    clearTimeout(this.#timer);
    if (this.closed.aborted) {
      for (const waiting of this.#waiting.splice(0)) waiting.cancel(this.closed.reason);
    }
    if (this.#waiting.length === 0 || this.#busy) return;
    // The first in line for each API, as one API's writes may pass those that wait for the other's allowance.
    const firsts = [...new Set(this.#waiting.map(({ resource }) => resource))].flatMap(
      (resource) => this.#waiting.find((waiting) => waiting.resource === resource) ?? [],
    );
    const gapEndsAt = (this.#sent.at(-1) ?? -Infinity) + this.pace.writeGap;
    const waits = firsts.map((waiting) => Math.max(gapEndsAt, this.#roomAt(waiting, 0)) - performance.now());
    const next = firsts[waits.findIndex((wait) => wait <= 0)];
    if (!next) {
      this.#timer = setTimeout(() => this.#advance(), Math.ceil(Math.min(...waits)));
      return;
    }
    this.#busy = true;
    this.#waiting.splice(this.#waiting.indexOf(next), 1);
    next.start();
  }
}
