import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { openStage, useStage } from "../../support/stage.ts";
import { until } from "../../support/until.ts";

const THREE = [{ title: "Parse" }, { title: "Print", after: [0] }, { title: "Document", after: [1] }];
const TWO = [{ title: "Parse" }, { title: "Print" }];

const plan = (subtasks, more) => `report '${JSON.stringify({ subtasks, ...more })}'`;
const tooLarge = (subtasks) => plan(subtasks, { status: "too-large" });

/** The issues that the App has opened, oldest first. */
async function openedByApp(repo) {
  const all = await repo.call("GET /issues", { state: "all", direction: "asc" });
  return all.filter((issue) => !issue.pull_request && issue.user.login === "laneway[bot]");
}

async function related(card, route) {
  return (await card.repo.call(`GET /issues/${card.number}/${route}`)).map(({ number }) => number);
}

async function subIssuesOf(parent, count) {
  await parent.says(`of ${count} sub-issues are done`);
  await until("the links", async () => (await related(parent, "sub_issues")).length === count);
  return (await related(parent, "sub_issues")).map((number) => parent.repo.card(number));
}

describe.concurrent("splitting", () => {
  const stage = useStage({ lanes: { coder: {}, other: {}, brief: { timeout: "5s" } } });

  // Alone, so that only the runs that are meant to time out do.
  test.sequential("a change to 16 files: two timeouts, four sub-issues, four merges, and the parent in review", async () => {
    const paths = Array.from({ length: 16 }, (_, index) => `src/part${Math.floor(index / 4)}/file${index % 4}.txt`);
    const repo = await stage.repo({ files: Object.fromEntries(paths.map((path) => [path, "old\n"])) });
    const subtasks = [0, 1, 2, 3].map((part) => ({
      title: `Migrate part${part}`,
      files: paths.slice(part * 4, part * 4 + 4),
      doneWhen: [`part${part} says new`],
      after: part === 3 ? [0] : [],
    }));
    repo.script(`
      part=$(sed -n '1s/.*Migrate //p' "$CARD/call-$CALL/task")
      cp src/part0/file3.txt "$CARD/part0"
      $(grep -o 'git diff HEAD[.0-9a-f]*' "$CARD/call-$CALL/task") > "$CARD/partial"
      for file in src/$part/*; do echo new > $file; done
      report "{\\"summary\\":\\"Migrated $part.\\"}"`);
    const parent = await repo.issue({
      title: "Migrate everything",
      lane: "brief",
      script: `
        if [ $LANEWAY_MODE = split ]; then echo stray > stray.txt; ${plan(subtasks)}; exit; fi
        echo unfinished > src/part0/file$CALL.txt; hold`,
    });

    const timedOut = await parent.handsOff(1, "blocked");
    expect(timedOut).toMatchObject({ outcome: "timed-out", attempt: 2, pullRequest: null });
    expect(parent.calls().map(({ env }) => env.LANEWAY_MODE)).toEqual(["work", "work", "split"]);
    expect(timedOut.changedFiles.map(({ path }) => path)).toEqual(paths.slice(1, 3));
    expect(await parent.status()).toMatch(/4\. Migrate part3 · `src\/part3\/file0.txt`.* says new · after 1/);

    await parent.say("/lane run", { by: "reader" });
    await parent.replyWith("write access");
    expect(await openedByApp(repo)).toEqual([]);
    await parent.say("/lane run");
    const children = await subIssuesOf(parent, 4);
    const [first, , , last] = children;
    await parent.reaches("waiting");
    await Promise.all(children.slice(0, 3).map((child) => child.handsOff()));
    await last.reaches("waiting");
    expect(await related(last, "dependencies/blocked_by")).toEqual([first.number]);
    expect(await first.labels()).toContain("lane:brief");
    expect((await first.issue()).body).toContain(timedOut.branch);
    expect(first.calls()[0].task).toContain("part0 says new");
    expect(readFileSync(join(first.folder, "partial"), "utf8")).toContain("+unfinished");

    for (const child of children.slice(0, 3)) await child.merge("squash");
    await parent.says(`3 of 4 sub-issues are done. Still open: #${last.number}.`);
    await last.handsOff();
    expect(readFileSync(join(last.folder, "part0"), "utf8")).toBe("new\n");
    await last.merge();

    const whole = await parent.handsOff(2);
    expect(whole.changedFiles.map(({ path }) => path)).toEqual(paths);
    expect(whole.subIssues.map(({ issue }) => issue)).toEqual(children.map(({ number }) => number));
    expect(whole.text).toContain("Migrated part3.");
    expect(await Promise.all(paths.map((path) => repo.file(path)))).toEqual(paths.map(() => "new\n"));
    expect(await parent.issue()).toMatchObject({ state: "open" });
    expect(parent.calls()).toHaveLength(3);

    parent.script("cp src/part0/file1.txt seen.txt");
    await parent.say("/lane revise Add the last touch.");
    const rework = await parent.handsOff(3);
    expect(rework.changedFiles.map(({ path }) => path)).toEqual(["seen.txt"]);
    expect(await repo.file("seen.txt", rework.branch)).toBe("new\n");
  });

  test("`/lane split` plans without pushing, and `/lane retry` declines the plan", async () => {
    const repo = await stage.repo({ config: { defaultLane: "other" } });
    const card = await repo.issue({ script: `echo $LANEWAY_MODE >> mode.txt; ${plan(TWO)}` });
    await card.say("/lane split Keep the parser apart.");
    await card.handsOff(1, "blocked");
    await card.says("split this into 2");
    expect(card.calls()[0].task).toContain("Keep the parser apart.");
    expect(await repo.branches()).toEqual(["main"]);

    await card.say("/lane retry");
    const { branch } = await card.handsOff(2);
    expect(await repo.file("mode.txt", branch)).toBe("work\n");
    expect(await openedByApp(repo)).toEqual([]);
  });

  test.for([
    ["a cycle", plan([0, 1].map((index) => ({ title: "Wait", after: [1 - index] }))), "wait for each other"],
    ["no sub-tasks", "true", "needs from 2 to 10 sub-tasks"],
    ["a failure", "exit 3", "failed"],
  ])("a plan that comes to %s creates nothing", async ([, script, explanation]) => {
    const repo = await stage.repo({ config: { autoSplit: true, defaultLane: "coder" } });
    const card = await repo.issue({ script });
    await card.say("/lane split");
    await card.handsOff(1, "blocked");
    await card.says(explanation);
    expect(await openedByApp(repo)).toEqual([]);
  });

  test("`autoSplit` carries a plan out at once, two levels deep and no further", async () => {
    const repo = await stage.repo({ config: { autoSplit: true } });
    repo.script(tooLarge([{ title: "First" }, { title: "Second", after: [0] }]));
    const parent = await repo.issue({ lane: "other" });
    const [child] = await subIssuesOf(parent, 2);
    const [grandchild] = await subIssuesOf(child, 2);
    await grandchild.says("already 2 splits deep");
    expect(grandchild.calls()[0].env.LANEWAY_LANE).toBe("other");
    expect(await openedByApp(repo)).toHaveLength(4);
  });

  test("no sub-issue is created while the parent has a blocker", async () => {
    const repo = await stage.repo({ config: { autoSplit: true, defaultLane: "coder" } });
    repo.script("true");
    const blocker = await repo.issue();
    const parent = await repo.issue({ body: "Depends on #1", script: plan(TWO) });
    await parent.say("/lane split");
    await parent.says("waits for #1");
    expect(await openedByApp(repo)).toEqual([]);
    await blocker.edit({ state: "closed" });
    await subIssuesOf(parent, 2);
  });

  test("a stopped parent carries on with its sub-issues, and one that is dropped and unlinked leaves the plan", async () => {
    const repo = await stage.repo({ config: { autoSplit: true } });
    repo.script("true");
    const parent = await repo.issue({ script: tooLarge(TWO), lane: "coder" });
    const [kept, dropped] = await subIssuesOf(parent, 2);
    await parent.say("/lane stop");
    await parent.reaches("blocked");
    await parent.say("/lane retry");
    await parent.says("0 of 2");

    await dropped.edit({ state: "closed", state_reason: "not_planned" });
    await parent.says("closed as not planned");
    await repo.call(`DELETE /issues/${parent.number}/sub_issue`, { sub_issue_id: (await dropped.issue()).id });
    await parent.says("0 of 1");
    await kept.handsOff();
    await kept.say("/lane done");
    await parent.handsOff(2);
    expect(parent.calls()).toHaveLength(1);
  });

  test("a person's issue that copies a sub-issue's marker inherits nothing", async () => {
    const repo = await stage.repo({ config: { autoSplit: true } });
    repo.script("true");
    const [child] = await subIssuesOf(await repo.issue({ script: tooLarge(TWO), lane: "coder" }), 2);
    const copy = await repo.issue({ body: (await child.issue()).body, by: "reader" });
    await copy.say("/lane status");
    await copy.replyWith("not on the board");
    expect(await copy.issue()).toMatchObject({ state: "open", labels: [] });
  });
});

describe("sub-issues are created exactly once", () => {
  const LOST_REPLY = { method: "POST", path: "/issues$", status: 502, after: true };

  async function planned(stage) {
    stage.shop.script("true");
    const parent = await stage.shop.issue({ script: tooLarge(THREE), lane: "coder" });
    await parent.handsOff(1, "blocked");
    return parent;
  }

  async function expectEachOnce(parent) {
    const [first, second, third] = await subIssuesOf(parent, 3);
    await Promise.all([first.handsOff(), second.reaches("waiting"), third.reaches("waiting")]);
    await parent.repo.stage.quiet();
    const open = (await openedByApp(parent.repo)).filter(({ state }) => state === "open");
    expect(open.map(({ title }) => title)).toEqual(THREE.map(({ title }) => title));
    expect(await related(third, "dependencies/blocked_by")).toEqual([second.number]);
    expect(first.calls()).toHaveLength(1);
  }

  test("when every reply is lost, and other writes fail", async () => {
    const stage = await openStage({ config: { sweepEvery: "1s" } });
    const parent = await planned(stage);
    stage.github.setFaults({ seed: 6, failRoutes: [LOST_REPLY], failBeforeWrite: 0.2, failAfterWrite: 0.2 });
    await parent.say("/lane run");
    await expectEachOnce(parent);
    expect(await openedByApp(stage.shop)).toHaveLength(3);
  });

  test("when the App is killed between a creation and its record", async () => {
    // The App waits for `readLag` before it looks for an issue whose reply was lost, so the kill comes first.
    const stage = await openStage({ process: true, config: { github: { readLag: "5s" } } });
    const parent = await planned(stage);
    stage.github.setFaults({ failRoutes: [{ ...LOST_REPLY, times: 1 }] });
    await parent.say("/lane run");
    await until("the first sub-issue", async () => (await openedByApp(stage.shop)).length === 1);
    await stage.stop("SIGKILL");
    const recorded = (store) =>
      store.cards.get({ repositoryId: store.repositories.all()[0].id, issue: 1 }).split.issues;
    expect(stage.inStore(recorded)).toEqual([]);

    await stage.start();
    await expectEachOnce(parent);
    expect(await openedByApp(stage.shop)).toHaveLength(3);
  });

  test("and where reads lag so far that one is made twice, the copy is closed without running", async () => {
    const stage = await openStage({ config: { sweepEvery: "1s" } });
    const parent = await planned(stage);
    stage.github.setFaults({ readLagMs: 3000, failRoutes: [{ ...LOST_REPLY, times: 1 }] });
    await parent.say("/lane run");
    await until("the copy", async () => (await openedByApp(stage.shop)).length >= 2);
    stage.github.setFaults({});

    const copy = stage.shop.card(2);
    await until("the copy to be closed", async () => (await copy.issue()).state_reason === "not_planned");
    await expectEachOnce(parent);
    expect(copy.calls()).toEqual([]);
  });
});

test("a server without sub-issues or dependency links still splits, in order", async () => {
  const stage = await openStage({ simulator: { features: { dependencies: false, subIssues: false } } });
  stage.shop.script("true");
  const parent = await stage.shop.issue({ script: tooLarge(THREE.slice(0, 2)), lane: "coder" });
  await parent.handsOff(1, "blocked");
  await parent.say("/lane run");
  await parent.says("0 of 2");
  const [first, second] = [stage.shop.card(2), stage.shop.card(3)];
  await second.says("waits for #2");
  for (const child of [first, second]) {
    await child.handsOff();
    await child.say("/lane done");
  }
  await parent.handsOff(2);
});
