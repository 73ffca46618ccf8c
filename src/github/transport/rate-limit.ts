import { setTimeout as sleep } from "node:timers/promises";
import { clock } from "../../clock.ts";
import { type GitHubReply, getNumericHeader, getServerTime } from "./request.ts";

/** GitHub asks for at least a minute's wait after a limit that names no time, and for longer ones if it recurs. */
const FIRST_BACKOFF_MS = 60_000;
const LONGEST_BACKOFF_MS = 15 * 60_000;

/**
 * The share of an hourly allowance at which each kind of reading stops. The rest is for orders and handoffs.
 * The feeds go on the longest, since without webhooks they are how an order arrives.
 */
const RESERVES = { background: 0.2, feeds: 0.05 };

/** Each has an hourly allowance of its own. */
export type ApiResource = "rest" | "graphql";

/** What a refusal puts a stop to: all requests, or only those that create content. */
export type LimitScope = "requests" | "content";

interface HourlyAllowance {
  limit: number;
  remaining: number;
  resetsAt: number;
}

/** What GitHub's replies have said about one caller's rate limits. */
export class RateLimit {
  readonly #hourly: Partial<Record<ApiResource, HourlyAllowance>> = {};
  /** The secondary limits, which REST and GraphQL share. */
  readonly #pauses = {
    requests: { until: 0, backoff: FIRST_BACKOFF_MS },
    content: { until: 0, backoff: FIRST_BACKOFF_MS },
  };

  constructor(
    private readonly windowDivisor: number,
    private readonly closed: AbortSignal,
  ) {}

  report(): { remaining: Record<ApiResource, number | null>; pausedUntil: number | null } {
    const { rest, graphql } = this.#hourly;
    const until = Math.max(this.writableAt("rest"), this.writableAt("graphql"));
    return {
      remaining: { rest: rest?.remaining ?? null, graphql: graphql?.remaining ?? null },
      pausedUntil: until > clock.now() ? until : null,
    };
  }

  hasRoomFor(reading: keyof typeof RESERVES, resource: ApiResource): boolean {
    const hourly = this.#hourly[resource];
    return !hourly || hourly.resetsAt <= clock.now() || hourly.remaining > hourly.limit * RESERVES[reading];
  }

  /** When an allowance that is used up comes back. Otherwise a time in the past. */
  exhaustedUntil(resource: ApiResource): number {
    const hourly = this.#hourly[resource];
    return hourly?.remaining === 0 ? hourly.resetsAt : 0;
  }

  writableAt(resource: ApiResource): number {
    return Math.max(this.#readableAt(resource), this.#pauses.content.until);
  }

  /** Resolves once requests may be sent. */
  async wait(resource: ApiResource): Promise<void> {
    this.closed.throwIfAborted();
    while (this.#readableAt(resource) > clock.now()) {
      await sleep(this.#readableAt(resource) - clock.now(), null, { signal: this.closed });
    }
  }

  record(reply: GitHubReply, resource: ApiResource, write: boolean, limited: LimitScope | null): void {
    const [limit, remaining, reset] = ["limit", "remaining", "reset"].map((name) =>
      getNumericHeader(reply, `x-ratelimit-${name}`),
    );
    const now = clock.now();
    const resetsAt = reset ? now + reset * 1000 - getServerTime(reply) : 0;
    if (typeof remaining === "number") this.#hourly[resource] = { limit: limit ?? 0, remaining, resetsAt };

    if (limited) this.#pause(limited, getNumericHeader(reply, "retry-after"), remaining === 0 && resetsAt > 0);
    else {
      const { requests, content } = this.#pauses;
      if (requests.until <= now) requests.backoff = FIRST_BACKOFF_MS;
      if (write) content.backoff = FIRST_BACKOFF_MS;
    }
  }

  #pause(scope: LimitScope, retryAfterSeconds: number | null, waitsForReset: boolean): void {
    const pause = this.#pauses[scope];
    const now = clock.now();
    if (retryAfterSeconds !== null) pause.until = Math.max(pause.until, now + retryAfterSeconds * 1000);
    // Requests that were already on their way meet the same limit, not a further one.
    else if (!waitsForReset && pause.until <= now) {
      pause.until = now + pause.backoff / this.windowDivisor;
      pause.backoff = Math.min(pause.backoff * 2, LONGEST_BACKOFF_MS);
    }
  }

  #readableAt(resource: ApiResource): number {
    return Math.max(this.exhaustedUntil(resource), this.#pauses.requests.until);
  }
}
