import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import fc from "fast-check";
import { expect, test } from "vitest";
import { Board, COLUMNS, nextSecond } from "../../support/project.ts";
import { openStage } from "../../support/stage.ts";
import { until } from "../../support/until.ts";

const SEED = Number(process.env.SEED ?? 6);
const CARDS = 10;
const SILENT_SWEEPS = 5;

const labelOf = (column) => (column === "review" ? "review-required" : `board:${column}`);

const gesture = fc.record({
  how: fc.constantFrom("drag", "drag", "label", "label", "unlabel"),
  column: fc.constantFrom(...Object.keys(COLUMNS)),
  by: fc.constantFrom("maintainer", "maintainer", "maintainer", "reader"),
  thinkMs: fc.constantFrom(0, 0, 50, 300, 1100),
});

const story = fc.record({
  gestures: fc.array(gesture, { minLength: 4, maxLength: 10 }),
  lastWord: fc.record({ how: fc.constantFrom("drag", "label"), column: fc.constantFrom("backlog", "blocked", "done") }),
});

async function perform(board, card, { how, column, by = "maintainer" }) {
  if (how === "drag") board.drag(card, COLUMNS[column], { by });
  else if (how === "label") await card.label(labelOf(column));
  else {
    await card.unlabel(labelOf(column)).catch((error) => expect(error.status).toBe(404));
  }
}

/** Where each view has each card. */
function views(board, cards) {
  return Promise.all(
    cards.map(async (card) => ({
      labels: (await card.labels()).join(),
      project: labelOf(Object.keys(COLUMNS).find((column) => COLUMNS[column] === board.value(card))),
    })),
  );
}

/** Resolves once several sweeps in a row have found no work and made no write. Ping-pong never gets there. */
async function silence(stage) {
  const count = (wanted) => stage.github.requests.filter(wanted).length;
  const sweeps = () => count(({ path }) => path.startsWith("/installation/repositories"));
  const busy = () => stage.inStore((store) => store.runs.live().length + store.outbox.size() > 0);
  let since = {};
  await until(
    "silence",
    () => {
      const writes = count(({ write }) => write);
      if (writes !== since.writes || busy()) since = { writes, sweeps: sweeps() };
      return sweeps() >= since.sweeps + SILENT_SWEEPS;
    },
    120_000,
  );
  await stage.quiet();
}

test.each([
  ["an organization's project, with half of the webhooks lost", "acme", { dropWebhooks: 0.5, reorderWebhooks: 0.3 }],
  [
    "an organization's project, with all webhooks lost and replies too",
    "acme",
    { dropWebhooks: 1, failAfterWrite: 0.1 },
  ],
  ["a personal project", "maintainer", { dropWebhooks: 0.5, repeatWebhooks: 0.3 }],
])("random drags and labels end with both views agreeing and silent: %s", async (_, owner, faults) => {
  const stage = await openStage({ config: { sweepEvery: "500ms" }, start: false });
  appendFileSync(join(stage.dir, ".env"), `PROJECTS_TOKEN=${stage.tokens.maintainer}\n`);
  await stage.start();
  const board = new Board(stage, { owner });
  const repo = await board.repo();
  repo.script("sleep 0.3");

  const stories = fc.sample(story, { seed: SEED, numRuns: CARDS });
  const cards = [];
  for (const _story of stories) cards.push(await repo.issue({ labels: ["board:backlog"] }));
  await Promise.all(cards.map((card) => board.shows(card, "Backlog")));
  const forEachCard = (act) => Promise.all(cards.map((card, index) => act(card, stories[index])));

  stage.github.setFaults({ seed: SEED, ...faults });
  await forEachCard(async (card, { gestures }) => {
    for (const each of gestures) {
      await perform(board, card, each);
      await delay(each.thinkMs);
    }
  });
  await silence(stage);
  const settled = await views(board, cards);
  expect(settled.map(({ project }) => project)).toEqual(settled.map(({ labels }) => labels));
  for (const [index, card] of cards.entries()) {
    const starts = stories[index].gestures.filter(
      ({ how, column, by }) =>
        ["waiting", "ready", "running"].includes(column) && (how === "label" || (how === "drag" && by !== "reader")),
    );
    expect(card.calls().length).toBeLessThanOrEqual(starts.length);
  }

  // Agreement alone would also come of ignoring everybody.
  await nextSecond();
  await forEachCard((card, { lastWord }) => perform(board, card, lastWord));
  await silence(stage);
  const wanted = stories.map(({ lastWord }) => labelOf(lastWord.column));
  expect(await views(board, cards)).toEqual(wanted.map((label) => ({ labels: label, project: label })));
});
