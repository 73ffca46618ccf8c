import { rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { fillDisks } from "./disk.js";
import { deal, randomStream } from "./random.js";
import { WINDOW_DIVISOR } from "./site.js";

/** Longer than BullMQ takes to find a stall, so that the worker's steps go to others. */
const LOST_WORKER_MS = 35_000;

/** A full disk comes before the first mishap, and again after this many. */
const MISHAPS_PER_FULL_DISK = 5;

async function restart(service, signal, random) {
  await service.end(signal);
  await delay(random.between(0, 500));
  await service.start();
}

/** The lanes die with the App: each ends itself when it sees the flag. */
async function powerCut({ site }) {
  const flag = join(site.journals, "power-cut");
  await site.app.end("SIGKILL");
  await writeFile(flag, "");
  await delay(1000);
  await rm(flag);
  await site.app.start();
}

function forAWhile(faults) {
  return async ({ site, random }) => {
    site.misbehave(faults);
    await delay(random.between(1000, 3000));
    site.misbehave();
  };
}

function tightLimits(limits) {
  return forAWhile({ rateLimits: { speedUp: WINDOW_DIVISOR, ...limits } });
}

/** The cards whose latest call of the lane was on this worker, and has no handoff yet. */
async function* listCallsOn(worker, cards) {
  for (const card of cards) {
    const last = card.journal().findLast(({ event }) => event === "start");
    const handedOff = last && (await card.handoffs()).some(({ runId }) => runId === last.run);
    if (last?.detail.includes(`/${worker.name}/`) && !handedOff) yield { card, call: last.call };
  }
}

async function killWorker({ site, random, cards }) {
  const worker = random.pick(site.workers);
  await worker.end("SIGKILL");
  for await (const { card, call } of listCallsOn(worker, cards)) card.killedCalls.add(call);
  await delay(random.between(0, 500));
  await worker.start();
}

/** The machine goes, with its lanes' last files: the one loss that the design accepts. */
async function loseWorker({ site, random, cards, over }) {
  const worker = random.pick(site.workers);
  await worker.end("SIGKILL");
  for await (const { card, call } of listCallsOn(worker, cards)) card.lostCalls.add(call);
  await delay(LOST_WORKER_MS, null, { signal: over }).catch(() => {});
  await worker.start();
}

const COMMON = [
  { name: "kill -9", weight: 6, strike: ({ site, random }) => restart(site.app, "SIGKILL", random) },
  { name: "SIGTERM", weight: 1, strike: ({ site, random }) => restart(site.app, "SIGTERM", random) },
  { name: "outage", weight: 1, strike: forAWhile({ offline: true }) },
  { name: "primary limit", weight: 1, strike: tightLimits({ requestsPerHour: 5 }) },
  { name: "secondary limit", weight: 1, strike: tightLimits({ writesPerMinute: 1, status: 429 }) },
  { name: "unreadable timelines", weight: 1, strike: forAWhile({ nullEntries: ["Issue.timelineItems"] }) },
  { name: "422 for spam", weight: 1, strike: forAWhile({ spamLimit: { forMs: 1000 } }) },
  { name: "422 for abuse", weight: 1, strike: forAWhile({ spamLimit: { forMs: 1000, code: "abuse" } }) },
];

const LOCAL = [{ name: "power cut", weight: 1, strike: powerCut }];

const FLEET = [
  { name: "worker kill -9", weight: 4, strike: killWorker },
  {
    name: "worker SIGTERM",
    weight: 1,
    strike: ({ site, random }) => restart(random.pick(site.workers), "SIGTERM", random),
  },
  { name: "Redis kill -9", weight: 2, strike: ({ site, random }) => restart(site.redis, "SIGKILL", random) },
  { name: "worker lost", weight: 1, strike: loseWorker },
];

/** Strikes at random moments until `over`, and gives how often each mishap struck. */
export async function causeMishaps(site, cards, { seed, mishapEvery, fullDisk }, over) {
  const random = randomStream(seed, "mishaps");
  const disks = { site, random: randomStream(seed, "disks") };
  const counts = {};
  let struck = 0;
  for (const { name, strike } of deal(random, [...COMMON, ...(site.workers.length > 0 ? FLEET : LOCAL)])) {
    // Counted in calls and not in seconds, so that a slow machine meets as many mishaps as a fast one.
    const dueAfter = site.github.requests.length + random.between(0, 2 * mishapEvery);
    while (site.github.requests.length < dueAfter && !over.aborted) await delay(100);
    if (over.aborted) break;
    if (fullDisk && struck++ % MISHAPS_PER_FULL_DISK === 0) {
      counts["full disk"] = (counts["full disk"] ?? 0) + 1;
      await fillDisks(disks);
    }
    counts[name] = (counts[name] ?? 0) + 1;
    await strike({ site, random, cards, over });
  }
  return counts;
}
