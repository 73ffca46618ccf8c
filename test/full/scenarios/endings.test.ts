import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { askStatus, command, inReview, nextSecond, running } from "../../support/conversation.ts";
import { useStage } from "../../support/stage.ts";
import { until } from "../../support/until.ts";

const stage = useStage();

function draftIn(card, call = 0) {
  return readFileSync(join(card.calls()[call].env.LANEWAY_WORKSPACE, "draft.txt"), "utf8");
}

function runEnds(card) {
  const { LANEWAY_RUN_ID } = card.calls().at(-1).env;
  return until("the run to end", () => stage.inStore((store) => store.runs.get(LANEWAY_RUN_ID).endedAt));
}

async function pullRequestByHand(repo, body) {
  await repo.push({ "mine.txt": "mine\n" }, { branch: "mine", from: "main" });
  return repo.call("POST /pulls", { title: "Mine", head: "mine", base: "main", body });
}

/** A card whose second run, on its open pull request, is still at work. */
async function inRework() {
  const scene = await inReview(stage, { script: "echo $CALL >> draft.txt; [ $CALL != 2 ] || hold" });
  await scene.card.say("/lane revise");
  await scene.card.holding();
  return scene;
}

describe.concurrent("a card ends", () => {
  test.each(["merge", "squash", "rebase"])("as Done when its pull request is merged by %s", async (method) => {
    const { card, pull } = await inReview(stage);
    await card.merge(method);

    await card.reaches("done");
    await card.says(`Pull request #${pull.number} was merged`);
    expect(await card.issue()).toMatchObject({ state: "closed", state_reason: "completed" });
  });

  test("as Done when its issue is closed as completed, and reopening gives Backlog", async () => {
    const card = await (await stage.repo()).issue({ script: "true", lane: "coder" });
    await card.handsOff();
    await card.edit({ state: "closed", state_reason: "completed" });
    await card.reaches("done");
    expect(await command(card, "/lane run")).toBe("confused");
    await card.replyWith("This issue is closed");

    await card.edit({ state: "open" });
    await card.reaches("backlog");
    await card.says("The issue was reopened");
    expect(card.calls()).toHaveLength(1);
  });
});

describe.concurrent("a live run is stopped, and its work kept, reported and not pushed,", () => {
  test("when the issue is closed", async () => {
    const { repo, card } = await running(stage);
    await card.edit({ state: "closed", state_reason: "not_planned" });

    const handoff = await card.handsOff(1, "backlog");
    expect(handoff).toMatchObject({ outcome: "stopped", branch: null, pullRequest: null });
    expect(handoff.text).toContain("The work is kept in");
    expect(draftIn(card)).toBe("1\n");
    expect(await repo.branches()).toEqual(["main"]);
  });

  test("when the pull request is closed, which blocks the card until retry starts afresh", async () => {
    const { repo, card, handoff, pull } = await inRework();
    await card.onPullRequest("PATCH /pulls/NUMBER", { state: "closed" });

    expect(await card.handsOff(2, "blocked")).toMatchObject({ outcome: "stopped" });
    await card.says(`Pull request #${pull.number} was closed without merging`);
    expect(await command(card, "/lane revise")).toBe("confused");

    await card.say("/lane retry");
    const fresh = await card.handsOff(3);
    expect(fresh.branch).not.toBe(handoff.branch);
    expect((await repo.pulls("open")).map(({ number }) => number)).toEqual([fresh.pullRequest]);
    expect(await repo.file("draft.txt", fresh.branch)).toBe("3\n");
    expect(await repo.file("draft.txt", handoff.branch)).toBe("1\n");
    expect(draftIn(card, 1)).toBe("1\n2\n");
  });

  test("when the issue is transferred, and nothing of the old repository's is looked for in the new", async () => {
    const { repo, card, handoff } = await inRework();
    await card.reaches("running");
    const elsewhere = await stage.repo();
    const moved = elsewhere.card(stage.world.transferIssue(card.number, elsewhere.fullName, { repo: repo.fullName }));
    const namesake = await pullRequestByHand(elsewhere, "Unrelated");
    expect(namesake.number).toBe(handoff.pullRequest);

    await runEnds(card);
    expect(draftIn(card)).toBe("1\n2\n");
    expect(await repo.file("draft.txt", handoff.branch)).toBe("1\n");

    await nextSecond();
    expect(await askStatus(moved)).toMatch(/### Blocked.*The issue was transferred/s);
    await moved.say("/lane run");
    await moved.reaches("review");
    expect(await elsewhere.pulls()).toHaveLength(2);
    expect(await elsewhere.card(namesake.number).issue()).toMatchObject({ body: "Unrelated", labels: [] });
    expect(moved.calls()).toHaveLength(1);
  });

  test.each([
    ["the issue is deleted", (repo, card) => stage.world.deleteIssue(card.number, { repo: repo.fullName }), "acme"],
    ["the App is uninstalled", (repo) => stage.world.uninstall(repo.owner), "former-customer"],
  ])("when %s", async (_, end, owner) => {
    const { repo, card } = await running(stage, { owner });
    end(repo, card);

    await runEnds(card);
    expect(draftIn(card)).toBe("1\n");
    expect(await repo.branches()).toEqual(["main"]);
  });
});

describe.concurrent("a card carries on", () => {
  test("when its repository is renamed during a run", async () => {
    const { repo, card } = await running(stage);
    stage.world.renameRepository("renamed", { repo: repo.fullName });
    repo.name = "renamed";
    card.release();

    const { branch } = await card.handsOff();
    expect(await repo.file("draft.txt", branch)).toBe("1\n");
    expect(await repo.pulls()).toHaveLength(1);
  });

  test("after pointing out a person's pull request for the issue, before any spend", async () => {
    const repo = await stage.repo();
    const card = await repo.issue();
    const theirs = await pullRequestByHand(repo, `Fixes #${card.number}`);

    await card.label("lane:coder");
    await card.reaches("blocked");
    await card.says(`\`maintainer\` already has pull request #${theirs.number} open`);
    expect(card.calls()).toEqual([]);

    await card.say("/lane run");
    await card.handsOff();
  });
});

test("nothing is pushed to a merged branch, even where no webhook told of the merge", async ({ onTestFinished }) => {
  const { repo, card, handoff } = await inRework();
  await card.reaches("running");
  stage.github.setFaults({ dropWebhooks: 1 });
  onTestFinished(() => stage.github.setFaults({}));
  await card.merge("squash");
  card.release();

  expect((await card.handsOff(2, "done")).text).toContain("nothing more was pushed");
  expect(await repo.file("draft.txt", handoff.branch)).toBe("1\n");
  expect(draftIn(card, 1)).toBe("1\n2\n");
});
