import { describe, expect, test } from "vitest";
import { useStage } from "../../support/stage.ts";
import { EMPTY_TEST, edit, FIX, shopRepo, TRUE_TEST } from "./shop.ts";

const stage = useStage();

async function handoffFor(steps, options) {
  const repo = await shopRepo(stage, options);
  return (await repo.issue({ script: steps.join("\n"), lane: "coder" })).handsOff();
}

describe("test proof", () => {
  test("a true test fails without the change and passes with it", async () => {
    const { testProof, text, changedFiles } = await handoffFor([FIX, TRUE_TEST]);
    expect(testProof).toEqual({
      verdict: "proves",
      failure: expect.stringContaining("ERR_ASSERTION"),
      deleted: [],
      skipped: [],
    });
    expect(text).toContain("the new tests fail without the change and pass with it");
    expect(changedFiles.map(({ path }) => path)).toEqual(["src/cart.js", "test/quantity.test.js"]);
  });

  test("an empty test passes without it too", async () => {
    const { testProof, text } = await handoffFor([FIX, EMPTY_TEST]);
    expect(testProof.verdict).toBe("passes-without");
    expect(text).toContain("they pass without it too");
  });

  test("a red base tells nothing, though the tests fail without the change and pass with it", async () => {
    const red = `import { total } from "../src/cart.js";\nprocess.exitCode = total([{ price: 1, quantity: 2 }]) - 2;\n`;
    const handoff = await handoffFor([FIX, EMPTY_TEST], { files: { "test/red.test.js": red } });
    expect(handoff).toMatchObject({ checks: [{ status: "passed" }], testProof: { verdict: "unknown" } });
    expect(handoff.text).toContain("could not tell (the tests already fail on the base)");
  });

  test("tests that could not be set up without the change prove nothing", async () => {
    const setup = "test ! -e test/quantity.test.js || grep -q quantity src/cart.js";
    const { testProof } = await handoffFor([FIX, EMPTY_TEST], { config: { setup } });
    expect(testProof).toMatchObject({ verdict: "unknown", cause: "not-run" });
  });

  test("deleted and newly skipped tests are listed", async () => {
    const weakening = [
      edit("test/cart.test.js", '^test("an empty', 'test.skip("an empty'),
      "head -n 7 test/cart.test.js > edited && mv edited test/cart.test.js",
      "rm test/old.test.js; mv test/slow.test.js slow.js.off",
    ];
    const files = { "test/old.test.js": "// old\n", "test/slow.test.js": "// slow\n" };
    const { testProof, text } = await handoffFor([FIX, ...weakening], { files });
    expect(testProof.deleted.toSorted()).toEqual([
      "test/cart.test.js: one item costs its price",
      "test/old.test.js",
      "test/slow.test.js",
    ]);
    expect(testProof.skipped).toEqual(["test/cart.test.js: an empty cart costs nothing"]);
    expect(text).toMatch(/Tests deleted: .*\n- Tests newly skipped: /);
  });

  test("`testPaths` and `testCheck` say what the tests are", async () => {
    const config = { checks: { verify: "for each in verify/*; do sh $each || exit; done" }, testCheck: "verify" };
    const { testProof } = await handoffFor([FIX, "echo 'grep quantity src/cart.js' > verify/quantity.sh"], {
      config: { ...config, testPaths: ["verify"] },
      files: { "verify/nothing.sh": "true\n" },
    });
    expect(testProof.verdict).toBe("proves");
  });

  test("is not tried for tests alone, for source alone, or when it is switched off", async () => {
    const [testsAlone, sourceAlone, off] = await Promise.all([
      handoffFor([EMPTY_TEST]),
      handoffFor([FIX]),
      handoffFor([FIX, TRUE_TEST], { config: { testProof: false } }),
    ]);
    for (const { text, runId } of [testsAlone, sourceAlone, off]) {
      expect(text).not.toContain("Test proof");
      const { steps } = stage.inStore((store) => store.runs.get(runId));
      expect(steps.filter(({ kind }) => kind === "job")).toHaveLength(2);
    }
  });
});

describe("overlap", () => {
  const lines = { files: { "list.txt": "one\ntwo\nthree\nfour\nfive\n" } };

  test("names the open pull requests that conflict, and not those that only share a file", async () => {
    const repo = await stage.repo(lines);
    const work = async (from, to) => {
      const card = await repo.issue({ script: edit("list.txt", from, to), lane: "coder" });
      return { card, ...(await card.handsOff()) };
    };
    const [open, closed] = [await work("one", "uno"), await work("one", "eins")];
    expect((await work("five", "cinq")).overlaps).toEqual([]);
    await closed.card.onPullRequest("PATCH /pulls/NUMBER", { state: "closed" });
    await closed.card.reaches("blocked");

    const last = await work("one", "un");
    expect(last.overlaps).toEqual([open.pullRequest]);
    expect((await last.card.pullRequest()).body).toContain(`Would conflict with #${open.pullRequest}`);
  });

  test("is seen between two cards that finish together", async () => {
    const repo = await stage.repo(lines);
    repo.script(`${edit("list.txt", "one", "'$LANEWAY_ISSUE'")}; hold`);
    const cards = [await repo.issue({ lane: "coder" }), await repo.issue({ lane: "coder" })];
    for (const card of cards) await card.holding();
    for (const card of cards) card.release();

    const handoffs = await Promise.all(cards.map((card) => card.handsOff()));
    expect(handoffs.flatMap(({ overlaps }) => overlaps)).not.toEqual([]);
  });
});

test("`language` sets the language of all that is posted, and of what the agent is asked to write", async () => {
  const repo = await shopRepo(stage, { config: { language: "zh-CN" } });
  const script = `${FIX}\n${TRUE_TEST}\nreport '{"summary":"已计入数量。"}'`;
  const card = await repo.issue({ title: "计入数量", script, lane: "coder" });

  const { text, headSha } = await card.handsOff();
  expect(card.calls()[0].task).toContain("Write the texts in Simplified Chinese");
  expect(text).toContain("新测试在没有此改动时失败，有此改动时通过");
  await card.say("/lane retry");
  await card.replyWith("正在等待审查");

  const [{ output }] = (await repo.call(`GET /commits/${headSha}/check-runs`)).check_runs;
  const posted = [...(await card.comments()), (await card.pullRequest()).body, output.title, output.summary].join("\n");
  const prose = posted.replace(/```[\s\S]*?```|`[^`]+`|<[^>]+>|\]\([^)]+\)/g, "");
  expect(new Set(prose.match(/[a-z]{2,}/gi))).toEqual(new Set(["Laneway", "JSON"]));
});
