import { expect, test } from "vitest";
import { openStage } from "../../support/stage.ts";
import { until } from "../../support/until.ts";

const SWEEPING = { config: { sweepEvery: "1s" } };

function lostReply(path, body) {
  return { method: "POST", path, body, status: 502, after: true, times: 1 };
}

test("with no webhook at all, the sweep finds labels, commands, reviews and merges, and checks who gave them", async () => {
  const stage = await openStage(SWEEPING);
  stage.github.setFaults({ dropWebhooks: 1 });
  const card = await stage.shop.issue({ lane: "coder" });
  await card.handsOff();
  await card.say("/lane revise", { by: "reader" });
  await card.replyWith("write access");
  expect(card.calls()).toHaveLength(1);

  await card.say("/lane revise");
  await card.handsOff(2);
  await card.review("REQUEST_CHANGES", "Once more.");
  await card.handsOff(3);
  await card.merge();
  await card.reaches("done");
  expect(card.calls()).toHaveLength(3);
});

test("a write whose reply was lost is looked for, and not made again", async () => {
  const stage = await openStage();
  const lost = [
    lostReply("/comments$", "laneway:status"),
    lostReply("/comments$", "laneway:handoff"),
    lostReply("/pulls$"),
  ];
  stage.github.setFaults({ failRoutes: lost });
  const card = await stage.shop.issue({ lane: "coder" });
  await card.handsOff();
  await stage.quiet();

  const creations = stage.github.requests.filter(
    ({ method, path }) => method === "POST" && /\/(comments|pulls)$/.test(path),
  );
  expect(creations.map(({ status }) => status)).toEqual([502, 502, 502]);
  expect([(await card.comments()).length, (await stage.shop.pulls()).length]).toEqual([2, 1]);
});

test("where reads lag for longer than Laneway allows, the second handoff is removed once it shows", async () => {
  const stage = await openStage(SWEEPING);
  const card = await stage.shop.issue({ script: "echo > a.txt; hold", lane: "coder" });
  await card.reaches("running");
  stage.github.setFaults({ readLagMs: 3000, failRoutes: [lostReply("/comments$", "laneway:handoff")] });
  card.release();

  const removed = ({ method, path }) => method === "DELETE" && path.includes("/comments/");
  await until("the copy to be removed", () => stage.github.requests.some(removed));
  await card.reaches("review");
  expect(await card.handoffs()).toHaveLength(1);
});

test("a rate limit is waited out", async () => {
  const stage = await openStage();
  const limit = { status: 429, message: "You have exceeded a secondary rate limit.", headers: { "retry-after": "3" } };
  stage.github.setFaults({ failRoutes: [{ method: "POST", path: "^/repos/acme/", times: 1, ...limit }] });
  await (await stage.shop.issue({ lane: "coder" })).handsOff();

  const writes = stage.github.requests.filter(({ write, path }) => write && path.startsWith("/repos/"));
  const [refusal, next] = writes.slice(writes.findIndex(({ status }) => status === 429));
  expect(next.at - refusal.at).toBeGreaterThanOrEqual(3000);
});

test("a token that expires mid-run, and an outage as the run ends, cost no second run", async () => {
  const stage = await openStage({ start: false });
  stage.github.setFaults({ tokenLifetimeMs: 2000 });
  await stage.start();
  const card = await stage.shop.issue({ script: "echo > a.txt; hold; sleep 3", lane: "coder" });
  await card.holding();
  await card.reaches("running");
  stage.github.setFaults({ tokenLifetimeMs: 2000, offline: true });
  card.release();
  const committed = (store) => store.runs.live()[0].steps.some(({ kind }) => kind === "push");
  await until("the push to be due", () => stage.inStore(committed));

  stage.github.setFaults({ tokenLifetimeMs: 2000 });
  expect(await card.handsOff()).toMatchObject({ outcome: "changed", attempt: 1 });
  expect(card.calls()).toHaveLength(1);
});

test("a refused push blocks with the cause and the fix, and retry then only publishes", async () => {
  const stage = await openStage();
  const workflow = "mkdir -p .github/workflows; echo 'on: push' > .github/workflows/ci.yml";
  const unpermitted = await stage.shop.issue({ script: workflow, lane: "coder" });
  await unpermitted.says(/\.github\/workflows\/ci\.yml[\s\S]*`workflows` permission/);

  stage.world.setBranchRules([{ pattern: "laneway/*", type: "creation" }]);
  const card = await stage.shop.issue({ lane: "coder" });
  await card.handsOff(1, "blocked");
  await card.says("A branch rule forbids this push");
  stage.world.setBranchRules([]);
  await card.say("/lane retry");
  expect(await card.handsOff(2)).toMatchObject({ outcome: "changed", totals: { files: 1 } });
  expect(card.calls()).toHaveLength(1);
});
