import { describe, expect, test } from "vitest";
import { askStatus } from "../support/conversation.ts";
import { useStage } from "../support/stage.ts";

const stage = useStage({ config: { sweepEvery: "1h", allowBots: ["planner"] } });

/** Writes no file, so that the run is short. */
const ANSWER = "true";

async function link(card, route, field, other) {
  await card.repo.call(`POST /issues/${card.number}/${route}`, { [field]: (await other.issue()).id });
}

describe.concurrent("a card with a blocker", () => {
  test("waits through its review, then starts by itself on its code and with its handoff", async () => {
    const repo = await stage.repo();
    const script = `echo parser > parser.txt; report '{"summary":"The parser is in parser.txt."}'`;
    const blocker = await repo.issue({ script });
    const card = await repo.issue({ body: "Depends on #1", script: "cp parser.txt copy.txt", lane: "coder" });
    await card.reaches("waiting");
    await card.says("waits for #1");

    await blocker.label("lane:coder");
    await blocker.handsOff();
    await stage.quiet();
    expect(card.calls()).toEqual([]);

    await blocker.merge("squash");
    const { branch } = await card.handsOff();
    expect(await repo.file("copy.txt", branch)).toBe("parser\n");
    expect(card.calls()[0].task).toContain("The parser is in parser.txt.");
  });

  test.each(["reader", "planner"])(
    "is not released when %s closes it as completed, but only by a writer",
    async (by) => {
      const repo = await stage.repo();
      if (by === "planner") stage.addUser({ login: by, type: "Bot", permission: "write", repo: repo.fullName });
      const blocker = await repo.issue({ by, script: "echo > a.txt; hold", lane: "coder" });
      await blocker.holding();
      const card = await repo.issue({ body: "Depends on #1", script: ANSWER, lane: "coder" });
      await card.reaches("waiting");

      await blocker.edit({ state: "closed", state_reason: "completed", by });
      expect(await blocker.handsOff(1, "backlog")).toMatchObject({ outcome: "stopped" });
      await blocker.says(new RegExp(`${by}.* closed the issue, but only a maintainer`));
      expect(await askStatus(card)).toContain("waits for #1");
      expect(card.calls()).toEqual([]);

      await blocker.say("/lane done");
      await card.handsOff();
    },
  );

  test("names GitHub's links, its sub-issues and other repositories' issues, until each is closed", async () => {
    const [repo, library] = [await stage.repo(), await stage.repo()];
    const [linked, child, foreign] = [await repo.issue(), await repo.issue(), await library.issue()];
    const card = await repo.issue({ body: `Depends on ${library.fullName}#1 and #1`, script: ANSWER });
    await link(card, "dependencies/blocked_by", "issue_id", linked);
    await link(card, "sub_issues", "sub_issue_id", child);
    await card.label("lane:coder");
    await card.says(`waits for #1, #2, ${library.fullName}#1 to`);

    await linked.edit({ state: "closed" });
    await foreign.edit({ state: "closed" });
    await card.says("waits for #2 to");
    expect(card.calls()).toEqual([]);
    await child.edit({ state: "closed" });
    await card.handsOff();
    expect(await linked.comments()).toEqual([]);
  });

  test("blocks while the blocker is closed as not planned", async () => {
    const repo = await stage.repo();
    const blocker = await repo.issue();
    const card = await repo.issue({ body: "Depends on #1", lane: "coder" });
    await card.reaches("waiting");
    await blocker.edit({ state: "closed", state_reason: "not_planned" });
    await card.reaches("blocked");
    await card.says("#1, which was closed as not planned");
    await blocker.edit({ state: "open" });
    await card.reaches("waiting");
  });

  test("blocks if there is no such issue, or too many", async () => {
    const repo = await stage.repo();
    const mistyped = await repo.issue({ body: "Depends on #99", lane: "coder" });
    await mistyped.says("#99, which Laneway cannot find");
    const numbers = Array.from({ length: 31 }, (_, index) => `#${100 + index}`);
    const crowded = await repo.issue({ body: `Depends on ${numbers.join(", ")}`, lane: "coder" });
    await crowded.says("more than 30");
  });

  test("blocks with the whole of a cycle, until a writer breaks it", async () => {
    const repo = await stage.repo();
    const cards = [];
    for (const next of [2, 3, 1]) cards.push(await repo.issue({ body: `Depends on #${next}`, script: "hold" }));
    await Promise.all(cards.map((card) => card.label("lane:coder")));
    await cards[0].says("#1 → #2 → #3 → #1");
    await Promise.all(cards.map((card) => card.reaches("blocked")));

    await cards[2].edit({ body: "Stands alone." });
    await Promise.all([cards[0].reaches("waiting"), cards[1].reaches("waiting"), cards[2].reaches("running")]);
  });

  test("is not released by an author without write access who edits the line out", async () => {
    const repo = await stage.repo();
    await repo.issue();
    const card = await repo.issue({ body: "Depends on #1", by: "reader" });
    await card.label("lane:coder");
    await card.reaches("waiting");
    await card.edit({ body: "Go ahead.", by: "reader" });
    expect(await card.says("edited after its approval")).toContain("waits for #1");
  });

  test("follows it to another repository", async () => {
    const [repo, library] = [await stage.repo(), await stage.repo()];
    await repo.issue();
    stage.world.transferIssue(1, library.fullName, { repo: repo.fullName });
    const card = await repo.issue({ body: "Depends on #1", lane: "coder" });
    await card.says(`waits for ${library.fullName}#1`);
  });
});
