import { appendFileSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { readLiveAddress } from "../../../src/dashboard/address.ts";
import { openStage } from "../../support/stage.ts";
import { until } from "../../support/until.ts";

describe.concurrent("a change to the operator's file", () => {
  test("frees the cards that waited for it, and leaves a live run its terms", async ({ onTestFinished }) => {
    const config = { repositories: { "acme/shop": { env: ["BEFORE"] } }, dashboard: { enabled: true } };
    const lanes = { old: {}, broken: { command: ["no-such-program"] } };
    const env = { BEFORE: "granted", AFTER: "granted" };
    const stage = await openStage({ process: true, lanes, env, config: { ...config, concurrency: 1 } }, onTestFinished);
    const { shop } = stage;
    await shop.push({ ".github/laneway.yml": 'checks: { granted: test -n "$BEFORE" }' });
    const needy = await stage.repo({ name: "needy", config: { setup: 'test -n "$AFTER"' } });

    const live = await shop.issue({ lane: "old", script: "hold; echo a > a.txt" });
    await live.holding();
    const ungranted = await needy.issue({ lane: "broken" });
    await ungranted.reaches("ready");
    const unknown = await shop.issue({ lane: "new", script: 'report "{\\"summary\\": \\"It is $NEW_TOKEN.\\"}"' });
    await unknown.reaches("blocked");

    stage.configure({ lanes, config });
    await ungranted.says("is paused");
    appendFileSync(join(stage.dir, ".env"), "NEW_TOKEN=a-value-to-hide\n");
    const newLanes = { broken: {}, new: { env: ["NEW_TOKEN"] } };
    stage.configure({ lanes: newLanes, config });
    await ungranted.handsOff(1, "blocked");
    expect((await unknown.handsOff()).agent.summary).toBe("It is [redacted].");

    const repositories = { "acme/needy": { env: ["AFTER"] } };
    stage.configure({ lanes: newLanes, config: { ...config, repositories, webhooks: false } });
    await ungranted.handsOff(2);
    live.release();
    expect(await live.handsOff()).toMatchObject({ lane: "old", attempt: 1, checks: [{ status: "passed" }] });

    const valid = readFileSync(stage.configFile, "utf8");
    writeFileSync(stage.configFile, `${valid}concurency: 2\n`);
    await until("the file to be refused", () => stage.log.includes("keeping the old ones"));
    const [board, doctor] = await Promise.all([stage.cli("board"), stage.cli("doctor")]);
    const { url, token } = readLiveAddress(stage.dataDir);
    const page = await (await fetch(url, { headers: { authorization: `Bearer ${token}` } })).text();
    for (const text of [board.stdout, doctor.stdout, page]) {
      expect(text).toMatch(/keeping its old settings.*concurency: There is no such key/);
      expect(text).toContain("need a restart: webhooks.");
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
