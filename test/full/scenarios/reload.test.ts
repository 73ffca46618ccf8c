import { appendFileSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { openStage } from "../../support/stage.ts";
import { until } from "../../support/until.ts";

function logs(stage, message, times = 1) {
  return until(`the log to say "${message}"`, () => stage.log.split(message).length > times);
}

describe.concurrent("a change to the operator's file", () => {
  test("frees the cards that waited for it, and leaves a live run its terms", async ({ onTestFinished }) => {
    const grant = (env) => ({ repositories: { "acme/shop": { env } } });
    const lanes = { old: {}, narrow: { concurrency: 1 }, broken: { command: ["no-such-program"] } };
    const env = { BEFORE: "granted", AFTER: "granted" };
    const stage = await openStage({ process: true, lanes, env, config: grant(["BEFORE"]) }, onTestFinished);
    const { shop } = stage;
    await shop.push({ ".github/laneway.yml": 'checks: { granted: test -n "$BEFORE" }' });
    const needy = await stage.repo({ name: "needy", config: { setup: 'test -n "$AFTER"' } });

    const live = await shop.issue({ lane: "old", script: "hold; echo a > a.txt" });
    const first = await shop.issue({ lane: "narrow", script: "hold; echo a > a.txt" });
    await first.holding();
    const second = await shop.issue({ lane: "narrow", script: "hold" });
    const unknown = await shop.issue({ lane: "new", script: 'report "{\\"summary\\": \\"It is $NEW_TOKEN.\\"}"' });
    const paused = await shop.issue({ lane: "broken" });
    const ungranted = await needy.issue({ lane: "old" });
    await ungranted.handsOff(1, "blocked");
    await ungranted.label("lane:new");
    await Promise.all([live.holding(), second.reaches("ready"), unknown.reaches("blocked"), paused.says("is paused")]);

    appendFileSync(join(stage.dir, ".env"), "NEW_TOKEN=a-value-to-hide\n");
    stage.configure({
      lanes: { narrow: { concurrency: 2 }, broken: {}, new: { env: ["NEW_TOKEN"] } },
      config: { repositories: { "acme/needy": { env: ["AFTER"] } }, webhooks: false },
    });
    await second.holding();
    expect((await unknown.handsOff()).agent.summary).toBe("It is [redacted].");
    await ungranted.handsOff(2);
    expect((await paused.handsOff()).checks).toMatchObject([{ status: "failed" }]);
    live.release();
    expect(await live.handsOff()).toMatchObject({ lane: "old", attempt: 1, checks: [{ status: "passed" }] });

    const valid = readFileSync(stage.configFile, "utf8");
    writeFileSync(stage.configFile, `${valid}concurency: 2\n`);
    await logs(stage, "keeping the old ones");
    const [board, doctor] = await Promise.all([stage.cli("board"), stage.cli("doctor")]);
    for (const { stdout } of [board, doctor]) {
      expect(stdout).toMatch(/keeping its old settings.*concurency: There is no such key/);
      expect(stdout).toContain("need a restart: webhooks");
    }
  });

  test("that removes a lane blocks the card that it was running, as it does a queued one", async ({
    onTestFinished,
  }) => {
    const stage = await openStage({ lanes: { old: {}, other: {} } }, onTestFinished);
    const card = await stage.shop.issue({ lane: "old", script: "echo $CALL >> a.txt; [ $CALL != 1 ] || hold" });
    await card.holding();
    await stage.stop();
    stage.configure({ lanes: { other: {} } });
    await stage.start();

    await card.handsOff(1, "blocked");
    await card.says("There is no lane `old`");
    expect(stage.inStore((store) => store.pauses.all())).toEqual([]);
    await card.say("/lane run other");
    const { lane, branch } = await card.handsOff(2);
    expect([lane, await stage.shop.file("a.txt", branch)]).toEqual(["other", "1\n2\n"]);
  });
});
