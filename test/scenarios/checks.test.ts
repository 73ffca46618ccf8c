import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { useStage } from "../support/stage.ts";

const stage = useStage();

const TIDY = { tidy: "! grep -H TODO *.txt" };

async function checkRun(repo, { headSha }) {
  const { check_runs: runs } = await repo.call(`GET /commits/${headSha}/check-runs`);
  expect(runs).toHaveLength(1);
  return runs[0];
}

describe.concurrent("the repository's checks", () => {
  test("run on the commit that is pushed, where their paths are touched, and give it a check run", async () => {
    const seen = `${stage.scripts}/checked-commit`;
    const checks = {
      web: { run: `git rev-parse HEAD > ${seen}; echo litter > litter.txt`, paths: ["web"] },
      api: { run: "false", paths: ["api/**"] },
    };
    const repo = await stage.repo({ config: { checks } });
    const card = await repo.issue({ script: "mkdir web; echo hello > web/page.txt", lane: "coder" });

    const handoff = await card.handsOff();
    expect(handoff.checks).toMatchObject([
      { name: "web", status: "passed" },
      { name: "api", status: "skipped" },
    ]);
    expect(handoff.changedFiles.map(({ path }) => path)).toEqual(["web/page.txt"]);
    expect(readFileSync(seen, "utf8").trim()).toBe(handoff.headSha);
    expect(await card.pullRequest()).toMatchObject({ draft: false, head: { sha: handoff.headSha } });
    expect(await checkRun(repo, handoff)).toMatchObject({
      conclusion: "success",
      output: { title: "1 of 2 checks passed" },
    });
  });

  test("send a failure back once, leave a draft if it stays, and lift the draft when they pass", async () => {
    const repo = await stage.repo({ config: { checks: TIDY }, files: { "notes.txt": "fine\n" } });
    const card = await repo.issue({
      script: `if [ $CALL -le 2 ]; then echo "TODO $CALL" > notes.txt; else echo done > notes.txt; fi
        report '{"summary":"All tests pass."}'`,
      lane: "coder",
    });

    const failing = await card.handsOff();
    expect(card.calls().map(({ env }) => [env.LANEWAY_RUN_ID, env.LANEWAY_ATTEMPT])).toEqual([
      [failing.runId, "1"],
      [failing.runId, "1"],
    ]);
    expect(card.calls()[1].task).toContain("notes.txt:TODO 1");
    expect(failing).toMatchObject({ draft: true, checks: [{ status: "failed", failsOnBase: false }] });
    expect(failing.text.replace(/^<!--.*\n/gm, "")).toMatch(/^> \[!WARNING\]\n> \*\*Checks fail: `tidy`/);
    expect(await card.pullRequest()).toMatchObject({ draft: true });
    expect(await card.status()).toContain("these checks failed when Laneway last ran them: `tidy`");
    const { conclusion, output } = await checkRun(repo, failing);
    expect([conclusion, output.title]).toEqual(["failure", "1 of 1 check failed"]);
    expect(output.summary).toContain("notes.txt:TODO 2");

    await card.say("/lane revise");
    const mended = await card.handsOff(2);
    expect(mended.text).not.toContain("WARNING");
    expect(await card.pullRequest()).toMatchObject({ draft: false, number: failing.pullRequest });
    expect(await checkRun(repo, mended)).toMatchObject({ conclusion: "success" });
  });

  test("cost no run where the base fails them too", async () => {
    const repo = await stage.repo({ config: { checks: TIDY }, files: { "notes.txt": "TODO\n" } });
    const card = await repo.issue({ lane: "coder" });

    const handoff = await card.handsOff();
    expect(handoff.checks).toMatchObject([{ status: "failed", failsOnBase: true }]);
    expect(handoff.text).toContain("also fails on the base");
    expect(card.calls()).toHaveLength(1);
    expect(await card.pullRequest()).toMatchObject({ draft: false });
  });
});

test("protected paths, mass deletions and oversized diffs are flagged at the top", async () => {
  const repo = await stage.repo({
    config: { protectedPaths: ["billing/"], maxDeletedFiles: 1, maxChangedLines: 10 },
    files: { "a.txt": "a\n", "b.txt": "b\n", "billing/rates.txt": "5%\n" },
  });
  const card = await repo.issue({ script: "rm a.txt b.txt; mv billing/rates.txt .; seq 20 > big.txt", lane: "coder" });

  const { flags, text } = await card.handsOff();
  expect(flags).toEqual([
    { kind: "protected-paths", count: 1, paths: ["billing/rates.txt"] },
    { kind: "mass-deletion", count: 2, paths: ["a.txt", "b.txt"] },
    { kind: "oversized", count: 22, paths: [] },
  ]);
  for (const body of [text, (await card.pullRequest()).body]) {
    expect(body.split("###")[0]).toMatch(/protected paths.*billing\/rates.txt.*Deletes 2 files.*22 lines/s);
  }
});
