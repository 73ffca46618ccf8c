import { finishCard } from "./history.js";
import { Laneway, shellLane, UNPACED } from "./laneway.js";

export const LANES = ["codex", "claude", "opencode", "gemini"];

const LABELS = 40;
const DAY_MS = 86_400_000;
const DAYS = 28;

const PROSE = "The upload is tried again after a timeout, and the caller is told which part failed. ";
const REPORT = { summary: PROSE.repeat(8), description: PROSE.repeat(20), decisions: [PROSE], risks: [PROSE] };

/** Twelve files, a test among them, and a report of the length that agents write. */
const WORK = `for part in $(seq 11); do seq "$part"0 > "src/upload-$part.js"; done; echo test > src/upload.test.js
echo '${JSON.stringify(REPORT)}' > "$LANEWAY_RESULT"`;

const CHECKS = "checks:\n  test: seq -f 'ok %g - the upload is tried again' 200\n  lint: 'true'\n";

/**
 * A stopped Laneway that has had this many runs in the last 28 days. One card is really run, checked and merged. The
 * others are copies that differ in lane, labels, size and cost, and every fourth has a failed attempt first.
 */
export async function boardOfRuns(rig, github, runs) {
  const repository = await github.addRepository("runs");
  await repository.addFile(".github/laneway.yml", CHECKS);
  const laneway = new Laneway(rig, github);
  await laneway.start({ github: UNPACED, lanes: { quick: shellLane(WORK) } });
  const id = await finishCard(laneway, repository);
  await laneway.program.stop();

  const { store } = laneway;
  const [card, snapshot, [run]] = [store.cards.get(id), store.cards.snapshot(id), store.runs.forCard(id)];
  const cards = (runs * 4) / 5;
  store.transaction(() => {
    for (let index = 0; index < cards; index++) {
      const issue = 1_000_000 + index;
      const at = Date.now() - Math.round(DAYS * DAY_MS * (1 - index / cards));
      const pullRequest = { ...card.pullRequest, number: issue + 1_000_000 };
      const retention = { ...card.retention, workspaces: [] };
      const copy = { ...card, issue, createdAt: at, pullRequest, retention, lookAgainAt: null };
      store.cards.save(copy);
      store.cards.saveSnapshot(copy, { ...snapshot, readAt: at, issue: { ...snapshot.issue, number: issue } });
      if (index % 4 === 0) store.runs.save(copyRun(run, issue, at, "failed"));
      store.runs.save(copyRun(run, issue, at + 1, "changed"));
    }
  });
  return { repository, laneway };
}

function copyRun(run, issue, at, outcome) {
  const lane = LANES[(issue % 7) % LANES.length];
  const { inputs, conclusion } = run;
  const totals = { ...conclusion.handoff.totals, added: 1 + (issue % 900) };
  const usage = { ...conclusion.handoff.usage, seconds: 60 + (issue % 600), dollars: (issue % 300) / 100 };
  return {
    ...run,
    id: `${run.id}-${issue}-${outcome}`,
    issue,
    labels: [issue % 3 === 0 ? "bug" : "feature", `area-${Math.floor(issue / 4) % LABELS}`],
    startedAt: at,
    endedAt: at + 1,
    inputs: { ...inputs, lane, lanes: [lane], prompt: { ...inputs.prompt, body: PROSE.repeat(20) } },
    conclusion: {
      ...conclusion,
      ...(outcome === "failed" && { next: "retry", detail: PROSE, logTail: PROSE.repeat(20) }),
      handoff: { ...conclusion.handoff, lane, outcome, totals, usage },
    },
  };
}
