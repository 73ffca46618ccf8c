import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { openStage } from "../../support/stage.ts";
import { until } from "../../support/until.ts";

const PRELOAD = join(import.meta.dirname, "../../../bench/rig/jumping-clock.js");
const MINUTE = 60_000;
const YEAR = 365 * 24 * 60 * MINUTE;

test("a card is run once, measured truly and kept until its date, however the machine's clock jumps", async () => {
  const stage = await openStage({ process: true, start: false, config: { github: { writeGap: "10ms" } } });
  const skewFile = join(stage.dir, "skew");
  stage.processEnv = { NODE_OPTIONS: `--import ${PRELOAD}`, CLOCK_SKEW_FILE: skewFile };
  const logs = (text) => until(`the log to say "${text}"`, () => stage.log.includes(text));
  function jumpTo(skew, words) {
    writeFileSync(skewFile, `${skew}`);
    return logs(`This machine's clock is ${words} GitHub's`);
  }

  writeFileSync(skewFile, `${-YEAR}`);
  await stage.start();
  await logs("365 days behind GitHub's");
  const card = await stage.shop.issue({ lane: "coder", script: "hold; echo hello > greeting.txt" });
  await card.holding();
  await jumpTo(YEAR, "365 days ahead of");
  await card.say("/lane status");
  await card.replyWith("coder");
  await jumpTo(-5 * MINUTE, "5 minutes behind");
  card.release();

  const handoff = await card.handsOff();
  expect(card.calls()).toHaveLength(1);
  expect(handoff.usage.seconds).toBeGreaterThan(0);
  expect(handoff.usage.seconds).toBeLessThan(240);
  const commit = await stage.shop.call(`GET /commits/${(await card.pullRequest()).head.sha}`);
  expect(Math.abs(Date.parse(commit.commit.author.date) - Date.now())).toBeLessThan(4 * MINUTE);

  await card.merge();
  const notice = await card.replyWith(/\d{4}-\d\d-\d\d/);
  const told = Date.parse(/\d{4}-\d\d-\d\d/.exec(notice)[0]);
  expect(told).toBeGreaterThan(Date.now());
  await stage.stop();
});
