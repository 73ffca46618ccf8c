import { describe, expect, test } from "vitest";
import { useStage } from "../support/stage.ts";

const stage = useStage({ lanes: { coder: {}, codex: {} } });

describe.concurrent("a labelled issue", () => {
  test("becomes a pull request that waits for review, and a person's merge makes it done", async () => {
    const repo = await stage.repo();
    const card = await repo.issue({
      title: "Add a greeting",
      body: "Say hello.\n\n## Done when\n- hello.txt exists",
      script: `echo hello > hello.txt; report '{"summary":"Added the greeting."}'`,
      lane: "coder",
    });

    const handoff = await card.handsOff();
    const pullRequest = await card.pullRequest();
    expect(handoff).toMatchObject({
      outcome: "changed",
      lane: "coder",
      attempt: 1,
      branch: "laneway/1-add-a-greeting",
      headSha: pullRequest.head.sha,
      pullRequest: pullRequest.number,
      changedFiles: [{ path: "hello.txt", added: 1, removed: 0 }],
      agent: { summary: "Added the greeting." },
    });
    expect(await repo.file("hello.txt", handoff.branch)).toBe("hello\n");
    expect(pullRequest.labels.map((label) => label.name)).toEqual(["review-required"]);
    expect(pullRequest.body).toContain("> Added the greeting.");
    expect(await card.issue()).toMatchObject({ state: "open" });

    await card.merge();
    await card.reaches("done");
    expect(await card.issue()).toMatchObject({ state: "closed", state_reason: "completed" });
    expect(card.calls()).toHaveLength(1);
  });
});
