import { describe, expect, test } from "vitest";
import { askStatus, inReview } from "../../support/conversation.ts";
import { useStage } from "../../support/stage.ts";
import { until } from "../../support/until.ts";

const stage = useStage({ lanes: { coder: {}, narrow: { concurrency: 1 } } });

function job(repo, sha, name, conclusion, log) {
  stage.world.reportJob({ repo: repo.fullName, sha, name, conclusion, log });
}

function failStatus(repo, sha, context, description) {
  return repo.call(`POST /statuses/${sha}`, { state: "failure", context, description });
}

describe.concurrent("red CI", () => {
  test("starts a repair with the failing output once it has finished, and at most twice", async () => {
    const { repo, card, handoff } = await inReview(stage);
    job(repo, handoff.headSha, "lint", undefined);
    job(repo, handoff.headSha, "test", "failure", "expected 3 to be 4");
    expect(await askStatus(card)).toContain("### Review required");

    job(repo, handoff.headSha, "lint", "success");
    const second = await card.handsOff(2);
    expect(card.calls()[1].task).toMatch(/CI is failing.*### test.*expected 3 to be 4/s);
    expect(second.pullRequest).toBe(handoff.pullRequest);

    job(repo, handoff.headSha, "slow", "failure");
    expect(await askStatus(card)).toMatch(/^### Review required(?!.*CI is failing)/s);

    job(repo, second.headSha, "test", "failure");
    const third = await card.handsOff(3);
    job(repo, third.headSha, "test", "failure", "still not 4");
    await card.says("CI is failing: `test`. Laneway will not repair this by itself");
    expect(card.calls()).toHaveLength(3);

    await card.say("/lane retry");
    await card.handsOff(4);
    expect(card.calls()[3].task).toContain("still not 4");
  });

  test("is repaired for a listed status, never for a gate, another status or a check that fails on the base", async () => {
    const { repo, card, handoff } = await inReview(stage, { config: { repairChecks: ["ci/*"] } });
    job(repo, handoff.baseSha, "broken", "failure");
    job(repo, handoff.headSha, "broken", "failure");
    job(repo, handoff.headSha, "CLAAssistant", "failure");
    await failStatus(repo, handoff.headSha, "license/cla");
    await card.says(/CI is failing.*license\/cla/);
    expect(card.calls()).toHaveLength(1);

    await failStatus(repo, handoff.headSha, "ci/build", "2 errors in cart.c");
    await card.handsOff(2);
    expect(card.calls()[1].task).toContain("2 errors in cart.c");
    expect(card.calls()[1].task).not.toMatch(/broken|CLAAssistant|license/);
  });

  test("waits for the base's result, and costs no run if that is red, even once the base is mended", async () => {
    const { repo, card, handoff } = await inReview(stage);
    job(repo, handoff.baseSha, "test", undefined);
    job(repo, handoff.headSha, "test", "failure");
    await card.says("CI is failing: `test`");
    job(repo, handoff.baseSha, "test", "failure");
    await askStatus(card);
    const mended = await repo.push({ "fix.txt": "fix\n" });
    job(repo, mended, "test", "success");
    job(repo, mended, "lint", undefined);
    job(repo, handoff.headSha, "lint", "failure");
    expect(await askStatus(card)).toContain("Laneway will not repair this by itself");
    expect(card.calls()).toHaveLength(1);

    job(repo, mended, "lint", "success");
    await card.handsOff(2);
  });

  test("that a repair leaves as it is stays in that repair's handoff", async () => {
    const { repo, card, handoff } = await inReview(stage, { script: "echo same > a.txt" });
    job(repo, handoff.headSha, "test", "failure");
    expect((await card.handsOff(2)).text).toMatch(/CI is failing: `test`.*\*\*Next:\*\* Fix it on the branch/s);
  });

  test("that turns green while its repair is queued costs no run", async () => {
    const repo = await stage.repo();
    const card = await repo.issue({ lane: "narrow" });
    const { headSha } = await card.handsOff();
    const other = await repo.issue({ script: "hold", lane: "narrow" });
    await other.holding();

    job(repo, headSha, "test", "failure");
    await card.reaches("ready");
    job(repo, headSha, "test", "success");
    await card.reaches("review");
    other.release();
    await other.handsOff();
    expect(card.calls()).toHaveLength(1);
  });
});

describe.concurrent("a conflict with the base", () => {
  test("is merged in and resolved by the lane, at most three times", async () => {
    const script = `echo "lane $CALL" > a.txt`;
    const { repo, card, handoff } = await inReview(stage, { script, files: { "a.txt": "base\n" } });

    const base = await repo.push({ "a.txt": "base 1\n", "b.txt": "from the base\n" });
    const { headSha, changedFiles } = await card.handsOff(2);
    const { parents } = await repo.call(`GET /commits/${headSha}`);
    expect(card.calls()[1].task).toMatch(/Conflicts to resolve.*- a\.txt/s);
    expect(parents.map((parent) => parent.sha)).toEqual([handoff.headSha, base]);
    expect(changedFiles.map((file) => file.path)).toEqual(["a.txt"]);
    const { mergeable } = await until("GitHub to work out mergeability", async () => {
      const pull = await card.onPullRequest("GET /pulls/NUMBER");
      return pull.mergeable !== null && pull;
    });
    expect(mergeable).toBe(true);

    for (const round of [2, 3]) {
      await repo.push({ "a.txt": `base ${round}\n` });
      await card.handsOff(round + 1);
    }
    await repo.push({ "a.txt": "base 4\n" });
    await card.says("conflicts with its base. Laneway will not resolve this by itself");
    expect(card.calls()).toHaveLength(4);
  });

  test("whose merge GitHub would refuse for a workflow file costs no model", async () => {
    const { repo, card, handoff } = await inReview(stage);
    const workflow = { ".github/workflows/ci.yml": "on: push\n" };
    await repo.push({ ...workflow, "issue-1.txt": "base\n" });
    await card.handsOff(2, "blocked");
    await card.says("would change `.github/workflows/ci.yml`, which the App may not push. No model was run.");

    await repo.push({ ...workflow, "issue-1.txt": "base\n", "b.txt": "b\n" }, { branch: handoff.branch });
    await card.say("/lane retry");
    await card.handsOff(3);
    expect(card.calls()).toHaveLength(1);
  });

  test("that the lane leaves unresolved is never pushed", async () => {
    const script = "[ $CALL != 1 ] || echo lane > a.txt";
    const { repo, card, handoff } = await inReview(stage, { script });
    await repo.push({ "a.txt": "base\n" });

    await card.handsOff(2, "blocked");
    await card.says("conflict markers remain in `a.txt`");
    expect((await card.pullRequest()).head.sha).toBe(handoff.headSha);
  });
});

describe.concurrent("red CI and a conflict are only reported", () => {
  test.each([
    ["where they are switched off", { repairCi: false, resolveConflicts: false }, "reader"],
    ["on a pull request that a writer has approved", undefined, "maintainer"],
  ])("%s", async (_, config, approver) => {
    const { repo, card, handoff } = await inReview(stage, { config });
    await card.review("APPROVE", "", { by: approver });

    job(repo, handoff.headSha, "test", "failure");
    await card.says("CI is failing: `test`");
    await repo.push({ "issue-1.txt": "from the base\n" });
    await card.says("conflicts with its base");
    expect(card.calls()).toHaveLength(1);
  });
});
