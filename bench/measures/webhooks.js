import { deliver, deliveriesFor } from "../rig/deliveries.js";
import { startEmptyProbot } from "../rig/empty-probot.js";
import { startGitHub } from "../rig/github.js";
import { Laneway, shellLane, WRITE_A_NOTE } from "../rig/laneway.js";
import { compared, counted, percentile, timed } from "../rig/rows.js";

const PER_ROUND = 400;
const ROUNDS = 3;
const CHECKOUTS = 2;

/** Each delivery is news of another card, so each has to be stored, and Laneway reads the cards as they come. */
export async function webhooks(rig) {
  const github = await startGitHub(rig);
  const board = await github.addRepository("board");
  const large = await github.addRepository("large", { files: 20_000 });
  const probot = await startEmptyProbot(rig, github);
  const laneway = new Laneway(rig, github);
  const { store } = laneway;
  await laneway.start({ sweepEvery: "1h", lanes: { quick: shellLane(WRITE_A_NOTE, { concurrency: CHECKOUTS }) } });
  await Promise.all([laneway.knows(board), laneway.knows(large)]);

  const sent = [];
  async function nextRound() {
    await laneway.program.until("the cards to be read", () => store.dirty.all().length === 0, 200);
    const issues = await board.seedIssues(PER_ROUND, ["board:backlog"]);
    sent.push(...issues);
    return deliveriesFor(board, issues);
  }

  const ours = [];
  const bare = [];
  for (let round = 0; round <= ROUNDS; round++) {
    const deliveries = await nextRound();
    bare.push(await deliver(probot.url, deliveries));
    ours.push(await deliver(laneway.url, deliveries));
  }
  // The first round only warms both up.
  const [times, bareTimes] = [ours, bare].map((rounds) => rounds.slice(1).flat());

  const deliveries = await nextRound();
  await startCheckouts(laneway, large);
  const busyTimes = await deliver(laneway.url, deliveries);
  await laneway.program.stop("SIGKILL");

  const ids = sent.map((issue) => ({ repositoryId: board.id, issue }));
  const lost = ids.filter((id) => !store.cards.get(id) && !store.dirty.get({ kind: "card", ...id }));
  const tail = (name, samples) =>
    compared(name, { value: percentile(samples, 0.99), baseline: percentile(bareTimes, 0.99), unit: "ms" });
  return [
    timed("Webhook acknowledged, median", times, bareTimes, 3),
    tail("Webhook acknowledged, p99", times),
    timed("Webhook acknowledged during checkouts, median", busyTimes, bareTimes),
    tail("Webhook acknowledged during checkouts, p99", busyTimes),
    counted(`Webhooks lost, of ${sent.length}, after a kill`, lost.length, 0),
  ];
}

/** Resolves when the fetch is over and the workspaces are about to be filled. */
async function startCheckouts(laneway, repository) {
  const issues = await repository.seedIssues(CHECKOUTS);
  await Promise.all(issues.map((issue) => repository.label(issue, "lane:quick")));
  const withJobs = () => laneway.store.runs.live().filter((run) => run.steps.some((step) => step.kind === "job"));
  await laneway.program.until("the checkouts to begin", () => withJobs().length === CHECKOUTS, 10);
}
