import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { randomStream } from "./random.js";

const MINUTE_MS = 60_000;
const YEAR_MS = 365 * 24 * 60 * MINUTE_MS;
const SKEWS = [0, 5 * MINUTE_MS, -5 * MINUTE_MS, YEAR_MS, -YEAR_MS];
const SKEW_FILE = "clock-skew";

/** The environment that lets the clock of a service in this folder be moved. */
export function movableClock(folder) {
  const preload = pathToFileURL(join(import.meta.dirname, "../rig/jumping-clock.js"));
  return { NODE_OPTIONS: `--import ${preload}`, CLOCK_SKEW_FILE: join(folder, SKEW_FILE) };
}

/**
 * Moves the clock of the server or of a worker every few seconds until `over`, and gives how often. A clock stays as
 * it was set through its service's restarts, and through the checks at the end.
 */
export async function jumpClocks(site, { seed }, over) {
  const random = randomStream(seed, "clocks");
  const skews = new Map();
  let jumps = 0;
  while (await delay(random.between(1000, 6000), true, { signal: over }).catch(() => false)) {
    const { folder } = random.pick([site.app, ...site.workers]);
    skews.set(folder, random.pick(SKEWS.filter((skew) => skew !== (skews.get(folder) ?? 0))));
    writeFileSync(join(folder, SKEW_FILE), `${skews.get(folder)}`);
    jumps += 1;
  }
  return jumps;
}

/** A sentence for each handoff whose run took less than no time, or longer than the whole suite. */
export async function listFalseDurations(cards, longestSeconds) {
  const breaches = [];
  for (const card of cards) {
    for (const { runId, usage } of await card.handoffs())
      if (usage.seconds < 0 || usage.seconds > longestSeconds)
        breaches.push(`${card.name}: run ${runId} took ${usage.seconds} s`);
  }
  return breaches;
}
