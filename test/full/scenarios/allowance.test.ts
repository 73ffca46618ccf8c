import { expect, test } from "vitest";
import { askStatus, inReview, reactionsTo } from "../../support/conversation.ts";
import { Board } from "../../support/project.ts";
import { openStage } from "../../support/stage.ts";
import { until } from "../../support/until.ts";

const POLLING = { webhooks: false, sweepEvery: "300ms" };
/** At polling's default of one in ten seconds. */
const SWEEPS_PER_HOUR = 360;

/** The GraphQL points of each sweep from now on, once there have been so many. */
async function pricesOfSweeps(stage, count) {
  const before = stage.github.requests.length;
  return until(
    `${count} sweeps`,
    () => {
      const calls = stage.github.requests.slice(before);
      const starts = calls.flatMap(({ path }, index) => (path === "/installation/repositories" ? index : []));
      const sweeps = starts.slice(1, count + 1).map((next, index) => calls.slice(starts[index], next));
      const price = (sweep) => sweep.reduce((sum, { path, points }) => sum + (path === "/graphql" ? points : 0), 0);
      return sweeps.length === count && sweeps.map(price);
    },
    120_000,
  );
}

test.each([
  { cards: 6, repositories: 1, projects: 0, points: 360 },
  { cards: 6, repositories: 3, projects: 1, points: 720 },
  { cards: 6, repositories: 6, projects: 6, points: 1800 },
])("the points that idle cards cost in an hour of polling are as in %j", async (size) => {
  const stage = await openStage({ config: POLLING });
  const boards = Array.from({ length: size.projects }, () => new Board(stage));
  const repos = [];
  while (repos.length < size.repositories) repos.push(await (boards[repos.length % boards.length] ?? stage).repo());
  const cards = [];
  while (cards.length < size.cards) cards.push(await repos[cards.length % repos.length].issue({ lane: "coder" }));
  for (const card of cards) await card.handsOff();

  // Laneway's own writes have each card read once more, and a push has its config read for a while.
  const isSteady = (prices) => new Set(prices).size === 1 && prices[0] * SWEEPS_PER_HOUR <= size.points && prices[0];
  let prices = [];
  const price = await until(
    () => `steady prices, not ${prices}`,
    async () => {
      prices = await pricesOfSweeps(stage, 6);
      return isSteady(prices);
    },
  );
  expect(price * SWEEPS_PER_HOUR).toBe(size.points);
});

test("with no webhook, red CI is repaired, and a job that waits for a person is only reported", async () => {
  const stage = await openStage({ config: POLLING });
  const { repo, card, handoff } = await inReview(stage);
  const job = (fields) => stage.world.reportJob({ repo: repo.fullName, sha: handoff.headSha, ...fields });
  job({ name: "deploy", conclusion: "action_required" });
  await card.says("CI is failing: `deploy`");
  expect(card.calls()).toHaveLength(1);

  // A namesake from another workflow neither hides the failure, nor excuses it by failing on the base.
  job({ name: "test", workflow: "Docs", sha: handoff.baseSha, conclusion: "failure" });
  job({ name: "test", conclusion: "failure", log: "expected 3 to be 4" });
  job({ name: "test", workflow: "Docs", conclusion: "success" });
  await card.handsOff(2);
  expect(card.calls()[1].task).toContain("expected 3 to be 4");
});

test("at the reserve no CI result is read, an order is still carried out, and the result is found afterwards", async () => {
  const stage = await openStage({ config: { sweepEvery: "100ms" } });
  const { repo, card, handoff } = await inReview(stage, { config: { repairCi: false } });
  stage.github.setFaults({ rateLimits: { pointsPerHour: 120 } });
  const before = stage.github.requests.length;
  const spent = () => stage.github.requests.slice(before).filter(({ path }) => path === "/graphql").length;
  await until("the reserve", () => spent() >= 96, 120_000);
  await stage.quiet();

  const atReserve = spent();
  stage.world.reportJob({ repo: repo.fullName, sha: handoff.headSha, name: "test", conclusion: "failure" });
  await pricesOfSweeps(stage, 3);
  expect(spent()).toBe(atReserve);
  await (await stage.shop.issue({ lane: "coder" })).handsOff();

  // Any reply tells of the new allowance, as the hour's end would.
  stage.github.setFaults({});
  await askStatus(await stage.shop.issue());
  await card.says("CI is failing");
});

test("a reaction that waits for GraphQL's allowance holds up no label", async () => {
  const stage = await openStage({ config: { sweepEvery: "1h", github: { readLag: "0s" } } });
  await until("the only sweep", () => stage.github.requests.some(({ path }) => path.endsWith("/issues/comments")));
  const card = await stage.shop.issue({ script: "hold" });
  await stage.quiet();
  // The command's own read takes the last point.
  stage.github.setFaults({ rateLimits: { pointsPerHour: 1 } });
  const command = await card.say("/lane run coder");
  await card.reaches("running");
  expect(await reactionsTo(card.repo, command)).toEqual([]);
  expect(stage.github.requests.filter(({ early }) => early)).toEqual([]);
});

test("the hour's count of writes outlasts a restart", async () => {
  const stage = await openStage({ config: { github: { writesPerHour: 4 } } });
  const writes = () => stage.github.requests.filter(({ write, path }) => write && !path.endsWith("/access_tokens"));
  await stage.shop.issue({ lane: "coder" });
  await until("the hour's writes", () => writes().length === 4);
  await stage.stop();
  await stage.start();

  const later = await stage.shop.issue({ lane: "coder", script: "hold" });
  await later.holding();
  expect(stage.inStore((store) => store.outbox.size())).toBeGreaterThan(0);
  expect(writes()).toHaveLength(4);
});
