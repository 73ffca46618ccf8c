import { execFileSync } from "node:child_process";
import { startGitHub } from "../rig/github.js";
import { Laneway, shellLane, UNPACED } from "../rig/laneway.js";
import { compared } from "../rig/rows.js";

const [FEW, MANY] = (process.env.BENCH_CARDS ?? "100,1000").split(",").map(Number);
const MOST_GROWTH_MB = 20;
/** Enough to keep two cores busy. Each merge has every open pull request read again, so more would be slower. */
const AT_ONCE = 4;

/** Besides its note, it leaves a commit of its own with 50 kB that are never pushed, and a log. */
const LANE = `
  set -e
  head -c 50000 /dev/urandom > scratch
  git add scratch
  git -c user.name=Lane -c user.email=lane@example.com commit -qm Scratch
  rm scratch
  seq 500
  mkdir -p "notes/$((LANEWAY_ISSUE / 50))" && echo done > "notes/$((LANEWAY_ISSUE / 50))/$LANEWAY_ISSUE.txt"`;

/** The data folder after many cards have been run, merged and reclaimed, against the same folder after a few. */
export async function disk(rig) {
  const github = await startGitHub(rig, { latencyMs: 0 });
  await github.ask("setFaults", { rateLimits: { requestsPerHour: 1e9, writesPerMinute: 1e9, writesPerHour: 1e9 } });
  const repository = await github.addRepository("months", { files: 20 });
  const laneway = new Laneway(rig, github);
  const lanes = { quick: shellLane(LANE, { concurrency: AT_ONCE }) };
  const config = {
    github: { ...UNPACED, windowDivisor: 10 },
    concurrency: AT_ONCE,
    retention: "0s",
    budgets: { day: { runs: MANY } },
    // A sandbox would refuse the lane its commit.
    sandbox: "none",
    lanes,
  };
  await laneway.start(config);
  await laneway.knows(repository);

  const few = await measureAfter(laneway, repository, FEW);
  const many = await measureAfter(laneway, repository, MANY - FEW);
  const growth = many - few;
  return [
    compared(`Data folder after ${MANY} cards, against ${FEW}`, { value: many, baseline: few, unit: "MB" }),
    {
      name: "The difference",
      value: growth,
      unit: "MB",
      target: `at most ${MOST_GROWTH_MB} MB`,
      met: growth <= MOST_GROWTH_MB,
    },
  ];
}

/** In megabytes of disk blocks, with the server running. */
async function measureAfter(laneway, repository, cards) {
  let left = cards;
  async function finishInTurn() {
    while (left-- > 0) await finishCard(laneway, repository);
  }
  await Promise.all(Array.from({ length: AT_ONCE }, finishInTurn));
  await laneway.quiet();
  const listing = await laneway.program.until("du to meet no file that vanishes", () => listSizes(laneway.dataDir));
  console.error(listing.replaceAll(laneway.dataDir, "."));
  return (Number.parseInt(listing.split("\n").at(-1), 10) * 1024) / 1e6;
}

function listSizes(folder) {
  try {
    return execFileSync("du", ["-k", "-a", "-d", "1", folder], { encoding: "utf8", stdio: "pipe" }).trim();
  } catch {
    return null;
  }
}

async function finishCard({ store, program }, repository) {
  const [issue] = await repository.seedIssues(1);
  const id = { repositoryId: repository.id, issue };
  await repository.label(issue, "lane:quick");
  await program.until(`#${issue} to reach review`, () => store.cards.get(id)?.column === "review");
  const merge = `PUT /pulls/${store.cards.get(id).pullRequest.number}/merge`;
  // GitHub refuses a merge that crosses with another.
  await program.until(`#${issue} to be merged`, () =>
    repository.call(merge, { merge_method: "squash" }).catch(() => null),
  );
  await program.until(`#${issue} to be reclaimed`, () => store.reclaimed.at(id));
}
