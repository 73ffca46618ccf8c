import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { stringify } from "yaml";
import { startGitHub } from "../rig/github.js";
import { Laneway, shellLane, UNPACED, WRITE_A_NOTE } from "../rig/laneway.js";
import { boardOfRuns, LANES } from "../rig/many-runs.js";
import { compared } from "../rig/rows.js";
import { THREAD_WATCH, watchThread } from "../rig/thread-watch.js";

const FILES = 50_000;
const RUNS = 10_000;
const COMMENTS = 20;
const COMMENT_CHARACTERS = 64_000;
const UNKNOWN_KEYS = 13_000;
/** Each of these has to look at every card or run. */
const SEARCHES = ["lane=gone", `q=${"e+".repeat(99)}`, "outcome=stopped", "q=e&lane=codex&outcome=changed&page=999"];

const LONGEST_HOLD_MS = 250;
const CARD_TOTAL_MS = 10_000;
/** The real GitHub takes none of the server's cores, so the simulator gets only what is left of them. */
const GIVING_WAY = { niceness: 19 };
const PATIENCE_MS = 600_000;
const CONFIG_FILE = ".github/laneway.yml";

/** The longest that the server's thread is held by large work, beside the same work at an ordinary size. */
export async function stalls(rig) {
  const files = [await changeFiles(rig, FILES), await changeFiles(rig, 10)];
  const reports = [await readHistory(rig, RUNS), await readHistory(rig, 100)];
  const texts = [await readTexts(rig, COMMENT_CHARACTERS, UNKNOWN_KEYS), await readTexts(rig, 200, 1)];

  const hold = (name, sizes, work) => limited(`Longest hold, ${name}`, sizes, work, "longest", LONGEST_HOLD_MS);
  const total = (name, work) => limited(`Thread in all, ${name}`, files, work, "total", CARD_TOTAL_MS);
  return [
    hold("50,000 files added", files, "add"),
    hold("50,000 files edited in rework", files, "edit"),
    hold("50,000 files deleted", files, "remove"),
    total("50,000 files added", "add"),
    total("50,000 files edited in rework", "edit"),
    total("50,000 files deleted", "remove"),
    hold("the Report page on 10,000 runs", reports, "report"),
    hold("other pages and /metrics on 10,000 runs", reports, "pages"),
    hold("a retrospective on 10,000 runs", reports, "retrospective"),
    hold("20 comments of 64 kB", texts, "comments"),
    hold("13,000 unknown config keys", texts, "keys"),
  ];
}

function limited(name, sizes, work, figure, mostMs) {
  const [large, ordinary] = sizes.map((size) => size[work][figure]);
  const row = compared(name, { value: large.wall, baseline: ordinary.wall, unit: "ms" });
  return { ...row, processorMs: large.processor, target: `at most ${mostMs} ms`, met: large.wall <= mostMs };
}

async function startWatched(laneway, lanes) {
  await laneway.start({ github: UNPACED, lanes }, {}, { preload: THREAD_WATCH });
}

/** Resolves once the card has had this many runs, and is in review. */
async function reachesReview(laneway, repository, issue, runs = 1) {
  const id = { repositoryId: repository.id, issue };
  function hasEnded() {
    const card = laneway.store.cards.get(id);
    if (card?.column === "blocked") throw new Error(`The card is blocked: ${JSON.stringify(card.reason)}`);
    return card?.column === "review" && card.budget.spend.runs === runs;
  }
  await laneway.program.until("the card to reach review", hasEnded, 200, PATIENCE_MS);
  await laneway.quiet();
  return laneway.store.cards.get(id);
}

async function runCard(laneway, repository, lane, prepare) {
  const [issue] = await repository.seedIssues(1);
  await prepare?.(issue);
  await repository.label(issue, `lane:${lane}`);
  return reachesReview(laneway, repository, issue);
}

/** Half of the files are tests, which fail without the others. An edit keeps a file's size, so only its bytes tell. */
function writeFiles(count) {
  const script = `
    const fs = require("node:fs");
    const year = fs.existsSync("packages") ? 2031 : 2030;
    for (let file = 0; file < ${count}; file++) {
      const folder = "packages/package-" + Math.floor(file / 100) + "/source/components";
      fs.mkdirSync(folder, { recursive: true });
      fs.writeFileSync(folder + "/widget-" + file + (file % 2 ? ".test.js" : ".js"), "// " + year + ", part " + file + "\\n");
    }`;
  return { agent: "command", command: [process.execPath, "-e", script] };
}

export async function changeFiles(rig, count) {
  const github = await startGitHub(rig, GIVING_WAY);
  const repository = await github.addRepository("files");
  const folder = "packages/package-0/source/components";
  const checks = {
    test: `test ! -e ${folder}/widget-1.test.js || test -e ${folder}/widget-0.js`,
    docs: { run: "true", paths: ["docs/**", "**/*.md"] },
  };
  await repository.addFile(CONFIG_FILE, stringify({ checks }));
  const laneway = new Laneway(rig, github);
  await startWatched(laneway, {
    quick: shellLane(WRITE_A_NOTE),
    write: writeFiles(count),
    remove: shellLane("rm -r packages"),
  });
  await laneway.knows(repository);
  // Its pull request stays open, so the others are trial-merged with it.
  await runCard(laneway, repository, "quick");

  let card;
  async function watchRun(work) {
    const figures = await watchThread(laneway, work);
    const { files } = laneway.store.runs.forCard(card).at(-1).conclusion.handoff.totals;
    if (files !== count) throw new Error(`The run changed ${files} files, and not ${count}.`);
    return figures;
  }

  const add = await watchRun(async () => {
    card = await runCard(laneway, repository, "write");
  });
  const edit = await watchRun(async () => {
    await repository.call(`POST /issues/${card.issue}/comments`, { body: "/lane revise Update the year." });
    await reachesReview(laneway, repository, card.issue, 2);
  });
  const remove = await watchRun(async () => {
    await repository.call(`PUT /pulls/${card.pullRequest.number}/merge`, {});
    card = await runCard(laneway, repository, "remove");
  });
  await laneway.program.stop();
  return { add, edit, remove };
}

export async function readHistory(rig, runs) {
  const { repository, laneway } = await boardOfRuns(rig, await startGitHub(rig, GIVING_WAY), runs);
  // Otherwise the server's first commit would have to finish writing all that was seeded.
  laneway.closeStore();
  execFileSync("sync");
  // The lane fails unless it is given a report that has merged tasks.
  const learner = shellLane(`grep -q ' [1-9][0-9]* merged' "$LANEWAY_INPUTS/report.md" && ${WRITE_A_NOTE}`);
  await startWatched(laneway, Object.fromEntries(LANES.map((name) => [name, learner])));
  await laneway.quiet();

  const { url, token } = JSON.parse(readFileSync(join(laneway.dataDir, "dashboard.json"), "utf8"));
  async function open(...paths) {
    for (const path of paths) {
      const response = await fetch(new URL(path, url), { headers: { authorization: `Bearer ${token}` } });
      if (!response.ok) throw new Error(`${path} gave ${response.status}: ${await response.text()}`);
      await response.text();
    }
  }

  const pages = await watchThread(laneway, () =>
    open(
      "/metrics",
      "/",
      "/runs",
      "/lanes",
      "/workspaces",
      ...SEARCHES.flatMap((each) => [`/?${each}`, `/runs?${each}`]),
    ),
  );
  const report = await watchThread(laneway, () => open("/report?days=30"));
  const retrospective = await watchThread(laneway, async () => {
    const lessons = { cron: "@secondly", title: "Learn", body: "Learn.", lane: LANES[0], context: "retrospective" };
    const { sha } = await repository.call(`GET /contents/${CONFIG_FILE}`);
    const content = btoa(stringify({ schedules: { lessons } }));
    await repository.call(`PUT /contents/${CONFIG_FILE}`, { message: "Add a schedule", content, sha });
    const id = { repositoryId: repository.id, name: "lessons" };
    const { issue } = await laneway.program.until(
      "a scheduled issue",
      () => laneway.store.schedules.get(id)?.last,
      200,
    );
    await reachesReview(laneway, repository, issue);
  });
  await laneway.program.stop();
  return { pages, report, retrospective };
}

const COMMENT_PART =
  "The `upload` in [the client](https://example.com/client) **still** fails, as in #1, and `/lane run` DEPENDS on it:\n\n" +
  "- [ ] Retry <b>once</b> after a `503`\n- [x] Keep the _old_ name\n\n> It was blocked before.\n\n```\nError: timed out\n```\n\n";

export async function readTexts(rig, characters, keyCount) {
  const github = await startGitHub(rig, GIVING_WAY);
  const repository = await github.addRepository("texts");
  const laneway = new Laneway(rig, github);
  await startWatched(laneway, { quick: shellLane(WRITE_A_NOTE) });
  await laneway.knows(repository);
  await runCard(laneway, repository, "quick");

  // They are all there before the label, so Laneway meets them in one read.
  const comments = await watchThread(laneway, async () => {
    const { issue } = await runCard(laneway, repository, "quick", async (issue) => {
      for (let comment = 0; comment < COMMENTS; comment++) {
        const body = `Note ${comment}\n\n`.padEnd(characters, COMMENT_PART);
        await repository.call(`POST /issues/${issue}/comments`, { body });
      }
    });
    await repository.call(`POST /issues/${issue}/comments`, { body: "/lane revise Once more." });
    await reachesReview(laneway, repository, issue, 2);
  });
  const keys = await watchThread(laneway, async () => {
    await repository.addFile(CONFIG_FILE, Array.from({ length: keyCount }, (_, key) => `k${key}: 1\n`).join(""));
    await laneway.program.until("the refusal", () => laneway.store.repositories.get(repository.id).configProblem);
  });
  await laneway.program.stop();
  return { comments, keys };
}
