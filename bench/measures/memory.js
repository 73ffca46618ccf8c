import { execFileSync } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { startEmptyProbot } from "../rig/empty-probot.js";
import { boardWith } from "../rig/history.js";
import { shellLane, UNPACED } from "../rig/laneway.js";
import { compared, median } from "../rig/rows.js";

const CARDS = 10_000;
const RUNS = 50;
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
    for (const issue of await repository.seedIssues(RUNS)) await repository.label(issue, "lane:talker");
    await laneway.program.until("every run to talk", () => talkers() === RUNS, 500);
    await sleep(WATCH_SECONDS * 1000);
  } finally {
    clearInterval(sampling);
  }
  if (talkers() !== RUNS) throw new Error(`Only ${talkers()} of the ${RUNS} runs lasted.`);

  const figures = { value: Math.max(...ours), baseline: median(bare), unit: "MB", samples: ours.length };
  return [compared(`Peak resident memory, 10,000 cards and ${RUNS} runs`, { ...figures, atMost: 2.5 })];
}

function residentMegabytes({ child }) {
  return Number(execFileSync("ps", ["-o", "rss=", "-p", String(child.pid)])) / 1024;
}
