import type { Logger } from "pino";
import { type Clock, clock as processClock } from "./clock.ts";

const CHECK_MS = 1000;
/** A `Date` header gives whole seconds, and the servers behind one address differ a little. */
const HEADER_SLACK_MS = 2000;
/** GitHub refuses a JWT that was signed by a clock which is further ahead than this. */
const HARMLESS_SKEW_MS = 30_000;

/** For how long every reply must give the same other time before it is believed. A cache's date stands still. */
const DOUBTED_FOR_MS = 10_000;

const UNITS = { day: 86_400_000, hour: 3_600_000, minute: 60_000 };

export const CLOCK_FIX = "Set the clock, and switch on the system's time synchronisation (NTP).";

/** Whose time is taken for the true one. */
export type TimeSource = "GitHub" | "the coordinator";

function formatSpan(ms: number): string {
  const [unit, size] = Object.entries(UNITS).find(([, each]) => ms >= 1.5 * each) ?? ["second", 1000];
  return (ms / size).toLocaleString("en-US", { style: "unit", unit, unitDisplay: "long", maximumFractionDigits: 0 });
}

/** Null where the machine's clock is near enough. */
export function describeSkew(skew: number, source: TimeSource = "GitHub"): string | null {
  if (Math.abs(skew) <= HARMLESS_SKEW_MS) return null;
  const distance = `${formatSpan(Math.abs(skew))} ${skew > 0 ? "ahead of" : "behind"}`;
  return `This machine's clock is ${distance} ${source}'s. Laneway goes by ${source}'s time instead.`;
}

/** Keeps the clock of a server or a worker at its source's time, and logs what happens to the machine's. */
export class ClockKeeper {
  readonly #timer = setInterval(() => this.#report(), CHECK_MS).unref();
  #reportedSkew = 0;
  #reportedSleep: number;
  #isClosed = false;
  /** How far the replies have lately been ahead of the clock, and since when by `performance.now()`. */
  #doubted: { offset: number; since: number } | null = null;
  /** Whether the source has answered yet. */
  isConfirmed = false;

  constructor(
    private readonly source: TimeSource,
    private readonly log: Pick<Logger, "info" | "warn">,
    private readonly clock: Clock = processClock,
  ) {
    clock.set(clock.machine());
    this.#reportedSleep = clock.slept();
  }

  /** Takes a reply's `Date` header, which was written at some moment of the `tookMs` that its request took. */
  takeDate(header: string | null, tookMs: number): void {
    const date = Date.parse(header ?? "");
    if (Number.isNaN(date) || this.#isClosed) return;
    const fits = (time: number): boolean => time >= date && time <= date + tookMs + HEADER_SLACK_MS;
    const [now, machine] = [this.clock.now(), this.clock.machine()];
    const isPlausible = !this.isConfirmed || fits(now) || fits(machine) || Math.abs(date - now) <= HEADER_SLACK_MS;
    if (!isPlausible && !this.#hasPersisted(date - now)) return;
    this.#doubted = null;
    this.isConfirmed = true;
    if (fits(now)) return;
    // The machine's clock is the more exact, where it is right. Otherwise later replies make up the lost fraction.
    this.clock.set(fits(machine) ? machine : date);
    this.#report();
  }

  close(): void {
    this.#isClosed = true;
    clearInterval(this.#timer);
    this.clock.set(null);
  }

  /** A date that neither clock bears out may be a cache's or a proxy's, so one reply is not enough. */
  #hasPersisted(offset: number): boolean {
    const first = this.#doubted;
    if (first && Math.abs(offset - first.offset) <= HEADER_SLACK_MS)
      return performance.now() - first.since >= DOUBTED_FOR_MS;
    this.#doubted = { offset, since: performance.now() };
    return false;
  }

  #report(): void {
    const slept = this.clock.slept() - this.#reportedSleep;
    this.#reportedSleep += slept;
    if (slept > 0) this.log.warn(`This machine slept for ${formatSpan(slept)}. No time limit or budget counts that.`);

    const skew = this.clock.skew();
    const problem = describeSkew(skew, this.source);
    if (Math.abs(skew - this.#reportedSkew) <= HARMLESS_SKEW_MS) return;
    this.#reportedSkew = problem ? skew : 0;
    if (problem) this.log.warn(`${problem} ${CLOCK_FIX}`);
    else this.log.info(`This machine's clock agrees with ${this.source}'s again.`);
  }
}
