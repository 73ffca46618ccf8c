import { expect, test } from "vitest";
import { askStatus } from "../../support/conversation.ts";
import { openStage } from "../../support/stage.ts";
import { until } from "../../support/until.ts";

const ONE_AT_A_TIME = { lanes: { coder: { concurrency: 1 } }, config: { sweepEvery: "1h" } };

async function queue(stage, script, lane = "coder") {
  const card = await stage.shop.issue({ script, lane });
  await card.reaches("ready");
  return card;
}

async function startHolding(stage) {
  const card = await stage.shop.issue({ script: "hold", lane: "coder" });
  await card.holding();
  return card;
}

function waitUntilReadIsOld(stage) {
  const oldAt = Date.now() + 300;
  return stage.quiet().then(() => until("the last read to be older than readLag", () => Date.now() > oldAt));
}

test("a blocker that is added unseen holds a queued card, and the next card takes its slot", async () => {
  const stage = await openStage(ONE_AT_A_TIME);
  const first = await startHolding(stage);
  const [card, next, blocker] = [await queue(stage, "hold"), await queue(stage, "hold"), await stage.shop.issue()];
  await waitUntilReadIsOld(stage);
  stage.github.setFaults({ dropWebhooks: 1 });
  await stage.shop.call(`POST /issues/${card.number}/dependencies/blocked_by`, {
    issue_id: (await blocker.issue()).id,
  });

  first.release();
  await until("a run to start", () => card.calls().length + next.calls().length > 0);
  expect(card.calls()).toEqual([]);
  await card.says(`waits for #${blocker.number}`);
});

test("a card keeps its turn while it is read again", async () => {
  const stage = await openStage(ONE_AT_A_TIME);
  const first = await startHolding(stage);
  const [card, next] = [await queue(stage, "hold"), await queue(stage, "hold")];
  await waitUntilReadIsOld(stage);
  const itsRead = { path: "/graphql", body: `"issue":${card.number},` };
  stage.github.setFaults({ failRoutes: [{ ...itsRead, status: 502, times: 3 }] });

  first.release();
  await until("a run to start", () => card.calls().length + next.calls().length > 0);
  expect(next.calls()).toEqual([]);
  expect(stage.github.requests.filter(({ status }) => status === 502)).toHaveLength(3);
});

test("a queued card's comment stays as it is when its wait flips between its lane and all lanes", async () => {
  const lanes = { coder: { concurrency: 1 }, writer: { concurrency: 1 } };
  const stage = await openStage({ lanes, config: { concurrency: 1, sweepEvery: "1h" } });
  const first = await startHolding(stage);
  const next = await queue(stage, "hold", "writer");
  const waiting = [await queue(stage, "hold", "coder"), await queue(stage, "hold", "writer")];
  const rules = () =>
    stage.inStore((store) => store.cards.inColumn("ready").map(({ reason }) => reason.code)).slice(0, 2);
  const comments = () => Promise.all(waiting.map((card) => card.comments()));
  await stage.quiet();
  const before = await comments();
  expect(rules()).toEqual(["allBusy", "laneBusy"]);

  first.release();
  await next.holding();
  await stage.quiet();
  expect(rules()).toEqual(["laneBusy", "allBusy"]);
  expect(await comments()).toEqual(before);
  expect(await askStatus(waiting[0])).toContain("Laneway is busy, and its limit is 1 at a time");

  stage.inStore((store) => store.pauses.set({ lane: "coder", cause: "operator", detail: "", since: 0, until: null }));
  await waiting[0].says("The operator paused lane `coder`");
});
