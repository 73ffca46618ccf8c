import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { nextSecond } from "../../support/project.ts";
import { useStage } from "../../support/stage.ts";
import { until } from "../../support/until.ts";

const stage = useStage({
  lanes: { coder: {}, writer: {}, single: { concurrency: 1 }, shared: { concurrency: 1 } },
});

/** Queues these issues behind one that holds the lane, and gives their titles in the order that they then ran. */
async function runningOrder(lane, [first, ...others]) {
  const log = join(stage.dir, `${lane}.log`);
  writeFileSync(log, "");
  const blocker = await first.repo.issue({ script: "hold", lane });
  await blocker.holding();
  const cards = [];
  for (const { repo, title, labels = [] } of [first, ...others]) {
    const card = await repo.issue({ title, labels, script: `echo ${title} >> ${log}`, lane });
    await card.says(`lane \`${lane}\` is busy`);
    cards.push(card);
    await nextSecond();
  }
  blocker.release();
  const ran = () => readFileSync(log, "utf8").split("\n").filter(Boolean);
  for (const count of cards.keys()) await until("the next run", () => ran().length > count);
  return ran();
}

describe.concurrent("flow", () => {
  test("priority labels, then age, order the queue", async () => {
    const repo = await stage.repo();
    const order = await runningOrder("single", [
      { repo, title: "low", labels: ["priority:low"] },
      { repo, title: "older" },
      { repo, title: "newer" },
      { repo, title: "high", labels: ["Priority: High"] },
    ]);
    expect(order).toEqual(["high", "older", "newer", "low"]);
  });

  test("repositories take turns at a lane with one slot", async () => {
    const [busy, small] = [await stage.repo(), await stage.repo()];
    const order = await runningOrder("shared", [
      ...["busy1", "busy2", "busy3"].map((title) => ({ repo: busy, title })),
      ...["small1", "small2"].map((title) => ({ repo: small, title })),
    ]);
    expect(order).toEqual(["small1", "busy1", "small2", "busy2", "busy3"]);
  });

  test("routes choose a lane from the labels, unless a person has chosen", async () => {
    const repo = await stage.repo({ config: { defaultLane: "coder", routes: [{ labels: ["docs"], lane: "writer" }] } });
    repo.script("true");
    const lanes = [];
    for (const labels of [["Docs"], ["bug"], ["docs", "lane:coder"]]) {
      const card = await repo.issue({ labels: [...labels, "board:ready"] });
      lanes.push((await card.handsOff()).lane);
    }
    expect(lanes).toEqual(["writer", "coder", "coder"]);
  });

  test("`reviewLimit` holds new cards and lets rework run", async () => {
    const repo = await stage.repo({ config: { reviewLimit: 1 } });
    const [first, second] = [await repo.issue({ lane: "coder" }), await repo.issue()];
    await first.handsOff();
    await second.label("lane:coder");
    await second.says("the review limit of 1 is reached");
    await second.reaches("ready");

    await first.review("REQUEST_CHANGES", "Once more.");
    await first.handsOff(2);
    expect(second.calls()).toEqual([]);
    await first.merge();
    await second.handsOff();
  });
});
