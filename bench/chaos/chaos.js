import { setTimeout as delay } from "node:timers/promises";
import { Card } from "./card.js";
import { CARD_CHECKS, fatesOfFiles } from "./checks.js";
import { jumpClocks, listFalseDurations } from "./clock.js";
import { FULL_DISK_ERROR } from "./disk.js";
import { gatherEvidence, listLeftovers } from "./evidence.js";
import { causeMishaps } from "./mishaps.js";
import { deal, randomStream } from "./random.js";
import { listSurplusIssues, tellSchedule } from "./schedule.js";
import { SWEEP_EVERY_MS, WINDOW_DIVISOR } from "./site.js";
import { STORIES } from "./stories.js";

/** How many cards people are busy with at once. */
const PEOPLE = 24;
/** With no write for this long, Laneway is taken to have finished. */
const QUIET_MS = 1.5 * SWEEP_EVERY_MS;

/** Tells every card's story under faults, lets things settle without them, and checks what is left. */
export async function runChaos(site, options) {
  const startedAt = Date.now();
  const patience = options.patience * 1000;
  const cards = [];
  const over = new AbortController();
  site.misbehave();
  const [clockJumps, mishaps, [unopened]] = await Promise.all([
    jumpClocks(site, options, over.signal),
    causeMishaps(site, cards, options, over.signal),
    Promise.all([tellSchedule(site, cards, options), tellStories(site, cards, options)]).finally(() => over.abort()),
  ]);
  const storm = [...site.github.requests];
  const seconds = Math.round((Date.now() - startedAt) / 1000);
  site.github.setFaults({});
  await untilQuiet(site, patience);

  const evidence = [];
  for (const repository of site.allRepositories) {
    const own = cards.filter((card) => card.repository === repository);
    if (own.length > 0) evidence.push(...(await gatherEvidence(site, repository, own)));
  }
  const breaches = {};
  for (const [promise, check] of Object.entries(CARD_CHECKS))
    breaches[promise] = evidence.flatMap((each) => check(each).map((breach) => `${each.card.name}: ${breach}`));
  breaches["a schedule had one issue at a time"] = [...unopened, ...(await listSurplusIssues(site))];
  breaches["no run has a false duration"] = await listFalseDurations(cards, seconds);
  breaches["a further sweep writes nothing"] = await sweepAgain(site, cards, patience);
  breaches["no half-made spare is left"] = [site.app, ...site.workers].flatMap((service) =>
    site.allRepositories.flatMap((repository) => listLeftovers(service, repository)),
  );
  breaches["no process crashed"] = site.services.flatMap(({ name, crashes }) => (crashes ? `${name} exited` : []));
  breaches["no fault was logged"] = site.app.errors().filter((line) => !FULL_DISK_ERROR.test(line));
  breaches["/healthz followed each full disk"] = site.wrongHealth;

  const { seed, workers } = options;
  return { seed, cards: cards.length, workers, seconds, mishaps, clockJumps, ...figuresOf(evidence, storm), breaches };
}

async function tellStories(site, cards, { seed, cards: count, first, patience }) {
  const stories = deal(randomStream(seed, "stories"), STORIES);
  let begun = 0;
  async function person() {
    while (begun < count) {
      const index = begun++;
      const { tell } = STORIES.find((story) => story.tell.name === first[index]) ?? stories.next().value;
      async function openCard(body) {
        const card = new Card(site, site.repositories[index % site.repositories.length], patience * 1000);
        await card.open(tell.name, body);
        cards.push(card);
        return card;
      }
      const card = await openCard();
      await tell(card, randomStream(seed, `card ${index}`), openCard).catch((error) => {
        card.failure = error.message;
      });
    }
  }
  await Promise.all(Array.from({ length: PEOPLE }, person));
}

async function untilQuiet(site, patience) {
  const since = Date.now();
  while (Date.now() < Math.min(site.quietSince(since) + QUIET_MS, since + patience)) await delay(100);
}

/** Touches every issue with no webhook, so that the sweep has to read each card again and find nothing to put right. */
async function sweepAgain(site, cards, patience) {
  const { github } = site;
  const before = github.requests.length;
  const onBoard = cards.filter((card) => card.expected !== null || card.opened);
  github.setFaults({ dropWebhooks: 1 });
  for (const card of onBoard) await card.label("audited");

  const reads = () => github.requests.slice(before).filter(({ path }) => path.endsWith("/graphql")).length;
  const deadline = Date.now() + patience;
  while (reads() < onBoard.length && Date.now() < deadline) await delay(100);
  await untilQuiet(site, patience);
  if (reads() < onBoard.length) return [`it made ${reads()} reads for ${onBoard.length} changed cards`];
  return github.requests.slice(before).flatMap(({ write, method, path }) => (write ? `${method} ${path}` : []));
}

function countFates(all) {
  const counts = {};
  for (const { fate } of all) counts[fate] = (counts[fate] ?? 0) + 1;
  return counts;
}

function figuresOf(evidence, requests) {
  const starts = evidence.flatMap(({ journal }) => journal.filter(({ event }) => event === "start"));
  const runs = new Set(starts.map(({ run }) => run)).size;
  const answered = (...statuses) => requests.filter(({ status }) => statuses.includes(status)).length;
  return {
    runs,
    resumedLanes: starts.length - runs,
    files: countFates(evidence.flatMap(fatesOfFiles)),
    steers: evidence.flatMap(({ card }) => card.steers).length,
    drags: countFates(evidence.flatMap(({ card }) => card.drags)),
    api: {
      calls: requests.length,
      writes: requests.filter(({ write }) => write).length,
      badGateways: answered(502),
      rateLimited: answered(403, 429),
      refusedTokens: answered(401),
      tokens: requests.filter(({ path }) => path.endsWith("/access_tokens")).length,
      windowDivisor: WINDOW_DIVISOR,
    },
  };
}
