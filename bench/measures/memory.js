import { execFileSync } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { deliver, deliveriesFor } from "../rig/deliveries.js";
import { startEmptyProbot } from "../rig/empty-probot.js";
import { boardWith } from "../rig/history.js";
import { shellLane, UNPACED } from "../rig/laneway.js";
import { compared } from "../rig/rows.js";

const CARDS = 10_000;
const RUNS = 50;
/** The empty app gets about as many as Laneway: the label, and the echoes of its writes. */
const WEBHOOKS_PER_RUN = 4;
const WATCH_SECONDS = 20;
const SAMPLE_EVERY_MS = 250;

/** A hundred lines of 200 characters a second, which is far more than a coding agent prints. */
const TALK = `while :; do for line in $(seq 50); do printf '%0199d\\n' "$line"; done; sleep 0.5; done`;

export async function memory(rig) {
  const { github, repository, laneway } = await boardWith(rig, CARDS);
  const probot = await startEmptyProbot(rig, github);
  await laneway.start({
    github: UNPACED,
    concurrency: RUNS,
    lanes: { talker: shellLane(TALK, { concurrency: RUNS }) },
  });

  const ours = [];
  const bare = [];
  const sampling = setInterval(() => {
    ours.push(residentMegabytes(laneway.program));
    bare.push(residentMegabytes(probot.program));
  }, SAMPLE_EVERY_MS);
  const talkers = () => laneway.store.runs.live().filter((run) => Object.keys(run.progress).length > 0).length;
  try {
    const issues = await repository.seedIssues(RUNS);
    for (const issue of issues) await repository.label(issue, "lane:talker");
    const deliveries = await deliveriesFor(repository, issues);
    for (let round = 0; round < WEBHOOKS_PER_RUN; round++) await deliver(probot.url, deliveries);
    await laneway.program.until("every run to talk", () => talkers() === RUNS, 500);
    await sleep(WATCH_SECONDS * 1000);
  } finally {
    clearInterval(sampling);
  }
  if (talkers() !== RUNS) throw new Error(`Only ${talkers()} of the ${RUNS} runs lasted.`);

  const peaks = { value: Math.max(...ours), baseline: Math.max(...bare), unit: "MB" };
  const last = { value: ours.at(-1), baseline: bare.at(-1), unit: "MB" };
  return [
    compared(`Peak memory, 10,000 cards and ${RUNS} runs`, { ...peaks, atMost: 2.5 }),
    compared("Memory at the end, the empty app idle", last),
  ];
}

function residentMegabytes({ child }) {
  return Number(execFileSync("ps", ["-o", "rss=", "-p", String(child.pid)])) / 1024;
}
