import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readLiveAddress } from "../../../src/dashboard/address.ts";
import { openStage } from "../../support/stage.ts";
import { until } from "../../support/until.ts";

const PRELOAD = join(import.meta.dirname, "../../../bench/rig/jumping-clock.js");
const MINUTE = 60_000;
const YEAR = 365 * 24 * 60 * MINUTE;

test("a card is run once, measured truly and kept until its date, however the machine's clock jumps", async () => {
  const config = { dashboard: { enabled: true, port: 0 }, github: { writeGap: "10ms" } };
  const stage = await openStage({ process: true, start: false, config });
  const skewFile = join(stage.dir, "skew");
  stage.processEnv = { NODE_OPTIONS: `--import ${PRELOAD}`, CLOCK_SKEW_FILE: skewFile };
  function jumpTo(skew, words) {
    const logged = stage.log.length;
    writeFileSync(skewFile, `${skew}`);
    return until(`the log to say "${words}"`, () => stage.log.includes(`clock is ${words} GitHub's`, logged));
  }

  writeFileSync(skewFile, `${-YEAR}`);
  await stage.start();
  expect(stage.log).toContain("This machine's clock is 365 days behind GitHub's");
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

  await jumpTo(YEAR, "365 days ahead of");
  const { url, token } = readLiveAddress(stage.dataDir);
  const page = await fetch(url, { headers: { authorization: `Bearer ${token}` } });
  expect(await page.text()).toContain("clock is 365 days ahead of GitHub");
  await stage.stop();
  writeFileSync(skewFile, `${2 * YEAR}`);
  const [gc, doctor] = await Promise.all([stage.cli("gc"), stage.cli("doctor")]);
  expect(gc.all).toContain("stays: kept until");
  for (const { all } of [gc, doctor]) expect(all).toContain("This machine's clock is 730 days ahead of GitHub's");
  expect(doctor.all).toContain("Repositories served: 1");
  stage.github.setFaults({ offline: true });
  expect((await stage.cli("gc")).stderr).toContain("GitHub did not confirm the date, so only what was due");
  expect(existsSync(card.calls()[0].env.LANEWAY_WORKSPACE)).toBe(true);
});
