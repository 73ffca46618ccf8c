import { describe, expect, test } from "vitest";
import { askStatus, command, inReview, running } from "../../support/conversation.ts";
import { useStage } from "../../support/stage.ts";

const stage = useStage({ lanes: { coder: {}, other: {}, single: { concurrency: 1 }, resting: {} } });

const PLAN = { subtasks: [{ title: "The header", files: ["head.txt"] }, { title: "The footer" }] };
const PLANS = `if [ $LANEWAY_MODE = split ]; then report '${JSON.stringify(PLAN)}'; else echo all > whole.txt; fi`;

async function planned(repo, fields) {
  const card = await repo.issue({ script: PLANS, labels: ["board:backlog", "lane:coder"], ...fields });
  await card.reaches("backlog");
  return card;
}

describe.concurrent("a plan", () => {
  test("is revised by a lane that sees it, and is not carried out on an unknown lane", async () => {
    const repo = await stage.repo();
    const card = await planned(repo);
    await card.say("/lane split");
    await card.handsOff(1, "blocked");
    await card.say("/lane revise Leave out number 2.");
    await card.handsOff(2, "blocked");
    expect(card.calls().map(({ env }) => env.LANEWAY_MODE)).toEqual(["split", "split"]);
    expect(card.calls()[1].task).toMatch(/1\. The header \(head\.txt\)\n2\. The footer[\s\S]*Leave out number 2\./);

    expect(await command(card, "/lane run lgtm")).toBe("confused");
    await card.replyWith("There is no lane `lgtm`");
    expect(await askStatus(card)).toContain("There is a plan");
  });

  test("that was approved and stopped before its first sub-issue is resumed by retry", async () => {
    const repo = await stage.repo();
    const blocker = await repo.issue();
    const card = await planned(repo, { body: "Depends on #1" });
    await card.say("/lane split");
    await card.handsOff(1, "blocked");
    await card.say("/lane run");
    await card.reaches("waiting");
    await command(card, "/lane stop");
    await command(card, "/lane retry");
    await blocker.edit({ state: "closed" });
    await card.says("0 of 2 sub-issues are done");
    expect(card.calls()).toHaveLength(1);
  });
});

describe.concurrent("a card that has handed off", () => {
  test("and is blocked by hand goes back to review with no run, unless retry has an instruction", async () => {
    const { card } = await inReview(stage);
    await command(card, "/lane block Wait for the release.");
    await card.says("`/lane retry` to return it to review");
    await command(card, "/lane retry");
    expect(await askStatus(card)).toContain("awaits review");
    expect(card.calls()).toHaveLength(1);

    await command(card, "/lane block");
    await command(card, "/lane retry Mention the release.");
    await card.handsOff(2);
    expect(card.calls()[1].task).toContain("Mention the release.");
  });

  test("after a race takes no pick that would drop unpushed rework", async () => {
    const repo = await stage.repo();
    const workflow = "mkdir -p .github/workflows; echo 'on: push' > .github/workflows/ci.yml";
    const script = `case $CALL in 3) ${workflow};; 4) rm -r .github;; esac; echo $CALL >> $LANEWAY_LANE.txt`;
    const card = await repo.issue({ script });
    await card.say("/lane race coder other");
    await card.handsOff();
    await card.say("/lane revise Add CI.");
    await card.handsOff(2, "blocked");
    expect(await command(card, "/lane pick other")).toBe("confused");
    await card.replyWith("would lose work");

    await card.say("/lane revise Leave CI out.");
    const { branch } = await card.handsOff(3);
    expect(await repo.file("coder.txt", branch)).toMatch(/3\n4\n$/);
    await card.say("/lane pick other");
    expect((await card.handsOff(4)).lane).toBe("other");
  });

  test("to a person adopts the pull request that they open, and keeps its description", async () => {
    const { repo, card } = await running(stage);
    await card.say("/lane take");
    const { branch } = await card.handsOff(1, "blocked");
    const theirs = await repo.call("POST /pulls", { title: "Greet", body: "My words.", head: branch, base: "main" });
    await card.say("/lane run");
    expect((await card.handsOff(2)).pullRequest).toBe(theirs.number);
    expect((await repo.pulls()).map(({ body }) => body)).toEqual(["My words."]);
  });

  test("stays done when a review or a pick is asked for", async () => {
    const { card, pull } = await inReview(stage);
    await command(card, "/lane done");
    expect(await command(pull, "/lane review other")).toBe("confused");
    expect(await command(pull, "/lane pick other")).toBe("confused");
    await pull.replyWith("This card is done");
    expect(await askStatus(card)).toContain("accepted it");
  });

  test("is not advised to split while its pull request is open, and says how to go on once that is closed", async () => {
    const script = `echo $CALL >> a.txt; case $CALL in 2|3) exit 1;; 4) report '{"status":"too-large"}';; esac`;
    const { card } = await inReview(stage, { script });
    await card.review("REQUEST_CHANGES", "Shorter.");
    expect((await card.handsOff(2, "blocked")).text).not.toContain("/lane split");
    await card.say("/lane retry");
    expect((await card.handsOff(3, "blocked")).text).toContain("close the pull request and comment `/lane split`");

    await card.onPullRequest("PATCH /pulls/NUMBER", { state: "closed" });
    await card.says("closed without merging");
    expect(await command(card, "/lane revise Once more.")).toBe("confused");
    await card.replyWith("`/lane run` to start afresh");
  });
});

describe.concurrent("a card that has not started", () => {
  test("is still raced after a hint that came while it was queued", async () => {
    const repo = await stage.repo();
    const ahead = await repo.issue({ script: "hold", lane: "single" });
    await ahead.holding();
    const card = await repo.issue();
    await command(card, "/lane race coder single");
    await command(card, "/lane revise Keep it short.");
    ahead.release();
    expect((await card.handsOff()).race.map(({ lane }) => lane)).toEqual(["coder", "single"]);
    expect(card.calls()[1].task).toContain("Keep it short.");
  });

  test("blames the config for an unknown `reviewLane`, and carries on once it is corrected", async () => {
    const repo = await stage.repo({ config: { reviewLane: "claud" } });
    const card = await repo.issue({ lane: "coder" });
    expect(await card.says("`reviewLane` is `claud`")).toContain("Fix `.github/laneway.yml`");
    await repo.push({ ".github/laneway.yml": "reviewLane: other" });
    expect((await card.handsOff()).opinion.lane).toBe("other");
  });

  test("names no fault where the operator paused its lane", async () => {
    await stage.cli("pause", "resting", "--reason", "Back on Monday");
    const card = await (await stage.repo()).issue({ lane: "resting" });
    expect(await card.says("The operator paused lane `resting`. Back on Monday")).toContain(
      "**Next:** Ask the operator to run `laneway resume resting`.",
    );
  });

  test("blocks where its blocker was merged into another branch, until a writer retries", async () => {
    const { repo, card: blocker } = await inReview(stage);
    await repo.push({ "notes.txt": "1.0" }, { branch: "release", from: "main" });
    const card = await repo.issue({ body: "Depends on #1", lane: "coder" });
    await card.reaches("waiting");
    await blocker.onPullRequest("PATCH /pulls/NUMBER", { base: "release" });
    await blocker.merge();
    expect((await card.handsOff(1, "blocked")).text).toContain("main does not contain the merge of #1");
    expect(card.calls()).toEqual([]);

    await card.say("/lane retry");
    expect((await card.handsOff(2)).outcome).toBe("changed");
  });
});
