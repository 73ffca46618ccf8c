import { uptime } from "node:os";

const TICK_MS = 1000;
/** A longer gap between ticks means that Laneway was not running. */
const LONGEST_TICK_MS = 2000;
/** After a gap this long, connections are dead: the machine slept. */
const SLEEP_MS = 60_000;

/**
 * The time that Laneway goes by. The machine's clock can be wrong and can jump, so once this one has been set it
 * counts on from there by monotonic clocks alone. Until then it is the machine's.
 */
export class Clock {
  /** What to add to `performance.now()` for the date. */
  #origin: number | null = null;
  /** `uptime` does not jump either, and on every system it counts through sleep. */
  #tick = { monotonic: performance.now(), uptime: 0 };
  #awakeMs = 0;
  #sleptMs = 0;
  #timer: NodeJS.Timeout | undefined;

  /** The date, for all that is stored, shown, or compared with GitHub's timestamps. */
  now(): number {
    return this.#origin === null ? Date.now() : Math.round(this.#origin + performance.now());
  }

  /** Null goes back to the machine's clock. */
  set(time: number | null): void {
    this.#advance();
    this.#origin = time === null ? null : time - performance.now();
  }

  /** The date by the machine's clock, which is what files are dated by. */
  machine(): number {
    return Date.now();
  }

  /** How far the machine's clock is ahead. Negative where it is behind. */
  skew(): number {
    return this.#origin === null ? 0 : this.machine() - this.now();
  }

  /** The date that both clocks have reached, for a deletion that a person was told the date of. */
  earliest(): number {
    return Math.min(this.machine(), this.now());
  }

  /** Starts a stopwatch. It gives the milliseconds since, leaving out any for which Laneway was frozen or asleep. */
  startStopwatch(): () => number {
    this.#advance();
    const start = this.#awakeMs;
    return (): number => {
      this.#advance();
      return Math.round(this.#awakeMs - start);
    };
  }

  /** How long the machine has slept in all. It is for comparing with an earlier answer. */
  slept(): number {
    this.#advance();
    return this.#sleptMs;
  }

  #advance(): void {
    const tick = { monotonic: performance.now(), uptime: uptime() * 1000 };
    const counted = tick.monotonic - this.#tick.monotonic;
    const passed = tick.uptime - this.#tick.uptime;
    this.#tick = tick;
    this.#awakeMs += Math.min(counted, LONGEST_TICK_MS);
    if (!this.#timer) this.#timer = setInterval(() => this.#advance(), TICK_MS).unref();
    else if (passed > SLEEP_MS) {
      this.#sleptMs += passed;
      if (this.#origin !== null) this.#origin += passed - counted;
    }
  }
}

export const clock: Clock = new Clock();
