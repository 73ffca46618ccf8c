import { startGitHub } from "../rig/github.js";
import { boardWith } from "../rig/history.js";
import { Laneway, shellLane, WRITE_A_NOTE } from "../rig/laneway.js";
import { counted } from "../rig/rows.js";

/** The first sweeps after a start have no earlier answer to ask GitHub about. */
const SWEEPS_TO_SETTLE = 2;
const SWEEPS = 3;

export async function calls(rig) {
  const card = await callsForCard(rig);
  const few = await callsPerSweep(rig, 100);
  const many = await callsPerSweep(rig, 10_000);
  return [
    counted("API calls from label to review", card.length, 30),
    counted("Writes among them", card.filter((request) => request.write).length, 12),
    counted("API calls for an unchanged sweep, 100 cards", few, 4),
    { ...counted("API calls for an unchanged sweep, 10,000 cards", many, 4), target: "the same", met: many === few },
  ];
}

/** The first card of a new server, at the default pace, so its tokens are counted too. */
async function callsForCard(rig) {
  const github = await startGitHub(rig);
  const repository = await github.addRepository("card");
  const laneway = new Laneway(rig, github);
  await laneway.start({ lanes: { quick: shellLane(`sleep 3; ${WRITE_A_NOTE}`) } });
  await laneway.knows(repository);

  const [issue] = await repository.seedIssues(1);
  const labelledAt = await repository.label(issue, "lane:quick");
  await laneway.shows("review", repository, [issue]);
  await laneway.program.stop();
  return github.ask("requestsSince", labelledAt);
}

/** The most calls in any of several sweeps. Each begins by listing the App's installations. */
async function callsPerSweep(rig, cards) {
  const { github, repository, laneway } = await boardWith(rig, cards);
  const startedAt = Date.now();
  await laneway.start({ sweepEvery: "1s", serve: [repository.fullName], github: { readLag: "0s" } });

  const starts = await laneway.program.until("the sweeps", async () => {
    const requests = await github.ask("requestsSince", startedAt);
    const found = requests.flatMap(({ path }, index) => (path === "/app/installations" ? [index] : []));
    return found.length > SWEEPS_TO_SETTLE + SWEEPS && found.slice(SWEEPS_TO_SETTLE);
  });
  await laneway.program.stop();
  return Math.max(...starts.slice(1).map((next, index) => next - starts[index]));
}
