import { describe, expect, test } from "vitest";
import { askStatus, command, running } from "../../support/conversation.ts";
import { useStage } from "../../support/stage.ts";

// With no sweep and no second look after a webhook, only being woken brings a card up to date.
const stage = useStage({ config: { sweepEvery: "1h", github: { readLag: "0s" } } });

describe.concurrent("a dependant", () => {
  test("shows a cycle across three repositories, and waits again once it is broken", async () => {
    const repos = [await stage.repo(), await stage.repo(), await stage.repo()];
    const cards = [];
    for (const [index, repo] of repos.entries()) {
      cards.push(await repo.issue({ body: `Depends on ${repos[(index + 1) % 3].fullName}#1` }));
    }
    for (const card of cards) {
      await card.label("lane:coder");
      await card.says("wait");
      await stage.quiet();
    }
    await Promise.all(cards.map((card) => card.says("wait for each other")));

    await cards[2].edit({ body: "Stands alone." });
    await Promise.all([cards[0].reaches("waiting"), cards[1].reaches("waiting")]);
    expect(await askStatus(cards[0])).toContain(`waits for ${repos[1].fullName}#1`);
  });

  test("that already has partial work gets its blocker's code too", async () => {
    const { repo, card } = await running(stage);
    await card.say("/lane stop");
    await card.handsOff(1, "blocked");
    const blocker = await repo.issue({ script: "echo ready > library.txt", lane: "coder" });
    await blocker.handsOff();
    card.script("cat library.txt draft.txt > used.txt");
    await card.edit({ body: `Depends on #${blocker.number}` });
    await command(card, "/lane retry");
    await card.reaches("waiting");
    await blocker.merge("squash");

    const { branch, changedFiles } = await card.handsOff(2);
    expect(await repo.file("used.txt", branch)).toBe("ready\n1\n");
    expect(changedFiles.map(({ path }) => path)).toEqual(["draft.txt", "used.txt"]);
  });
});
