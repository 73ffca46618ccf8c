import { describe, expect, it } from "vitest";
import { routeToLane } from "../../src/board/model/lanes.ts";
import { because } from "../../src/board/model/reason.ts";
import { parseRepositoryConfig } from "../../src/config/parse.ts";
import { advise } from "../../src/reports/advice.ts";
import { readRetrospective } from "../../src/reports/retrospective.ts";
import { formatRetrospective } from "../../src/reports/retrospective-markdown.ts";
import { measureChance } from "../../src/reports/significance.ts";
import { DAY, SHOP, SITE, sampleBoard } from "./sample.ts";

/** `add(4, 5, …)` makes five tasks, of which four are merged at once and the other after a revision. */
function history() {
  const board = sampleBoard();
  let issue = 0;
  function add(accepted, tasks, { labels = [], card: details, ...run } = {}) {
    board.store.transaction(() => {
      for (let index = 0; index < tasks; index++) {
        const card = details?.column ? board.card(++issue, details) : board.merged(++issue, details);
        board.store.runs.save({ ...board.run(card, run), labels });
        if (index >= accepted) board.run(card, { lane: run.lane, purpose: "revise", lines: 900 });
      }
    });
  }
  return { board, add, report: () => readRetrospective(board, board.now - 7 * DAY, board.now) };
}

describe("the report's advice", () => {
  it("gives its counts, and routes that validate, keep the file's own and route as advised", async () => {
    const { board, add, report } = history();
    const odd = 'needs: "care" ``` #1';
    const configText = "routes: [{ labels: [docs], lane: codex }, { labels: [BUG], lane: codex }]";
    board.store.repositories.save({ ...board.store.repositories.get(SHOP), configText });
    add(9, 10, { lane: "claude", labels: ["bug"] });
    add(1, 10, { lane: "codex", labels: ["Bug"] });
    add(8, 8, { lane: "codex", labels: [odd] });
    add(1, 8, { lane: "claude", labels: [odd] });

    const text = formatRetrospective(await report());
    expect(text).toMatch(/- Send "bug" to claude: 9 of 10 were merged after one pass, against 1 of 10 on codex\./i);
    const { config } = parseRepositoryConfig(/\n(`{3,})yaml\n([\s\S]*)\n\1$/.exec(text)[2]);
    expect(["bug", odd, "docs", "other"].map((label) => routeToLane(board.config, config, [label]))).toEqual([
      "claude",
      "codex",
      "codex",
      null,
    ]);
    // Revisions made those changes large, which is not why they were revised.
    expect((await report()).advice).toMatchObject([{ repository: "acme/shop", split: null }]);
  });

  it("counts no question, plan or check, before a task's work or after it", async () => {
    const { board, add, report } = history();
    add(6, 6, { lane: "claude", labels: ["bug"] });
    add(0, 6, { lane: "codex", labels: ["bug"] });
    const { advice } = await report();
    for (const purpose of ["ask", "plan", "check"]) {
      for (const ago of [DAY / 2, 1]) board.run({ repositoryId: SHOP, issue: 1 }, { purpose, ago, outcome: "failed" });
      add(1, 1, { purpose, labels: ["bug"] });
    }
    expect(advice).toHaveLength(1);
    expect((await report()).advice).toEqual(advice);
  });

  it("says above what size to split", async () => {
    const { add, report } = history();
    add(6, 6, { lines: 50 });
    add(5, 6, { lines: 300 });
    add(1, 6, { size: "large" });
    expect((await report()).advice).toMatchObject([{ split: { size: "medium", lines: 500 }, routes: null }]);
    expect(formatRetrospective(await report())).toMatch(
      /above medium.*: 1 of 6 were merged after one pass, against 11 of 12 up to that size\.$/,
    );
  });

  it.each([
    ["too few tasks", [4, 4], [0, 4, {}]],
    ["a difference that chance explains", [8, 10], [5, 10, {}]],
    ["another repository's tasks", [6, 6], [0, 6, { card: { repositoryId: SITE } }]],
    ["tasks that are still open", [6, 6], [0, 6, { card: { column: "review" } }]],
    ["a lane that is gone", [6, 6], [0, 6, { lane: "retired" }]],
    ["races", [6, 6], [0, 6, { purpose: "race" }]],
    ["pull requests that a lane only revised", [6, 6], [0, 6, { purpose: "revise" }]],
  ])("is silent on %s", async (_, [accepted, tasks], [othersAccepted, othersTasks, details]) => {
    const { add, report } = history();
    add(accepted, tasks, { lane: "claude", labels: ["bug"] });
    add(othersAccepted, othersTasks, { lane: "codex", labels: ["bug"], ...details });
    expect((await report()).advice).toEqual([]);
    expect(formatRetrospective(await report())).not.toContain("Advice");
  });

  it("does not hold it against a lane that a schedule had nothing to change", async () => {
    const { board, report } = history();
    const run = board.run(board.card(1));
    board.store.runs.save({ ...run, conclusion: { ...run.conclusion, reason: because("nothingToChange", {}) } });
    expect((await report()).total).toMatchObject({ closed: 1, deferred: 0, firstPass: { judged: 0 } });
  });

  it("seldom finds anything among many labels where the lanes are equal", () => {
    const { board } = history();
    let seed = 1;
    const random = () => {
      seed = (seed * 48_271) % 2_147_483_647;
      return seed / 2_147_483_647;
    };
    const task = (_, index) => {
      const run = {
        purpose: "work",
        lane: random() < 0.5 ? "codex" : "claude",
        labels: [`area-${index % 10}`],
        lines: 1,
        size: null,
      };
      return { repositoryId: SHOP, fate: "merged", firstPass: random() < 0.5, runs: [run] };
    };
    const repository = board.store.repositories.get(SHOP);
    const advised = Array.from({ length: 100 }, () =>
      advise(repository, Array.from({ length: 200 }, task), board.config),
    );
    expect(advised.filter(Boolean).length).toBeLessThanOrEqual(5);
  });

  it("rests on Fisher's exact test", () => {
    expect(measureChance({ accepted: 4, tasks: 4 }, { accepted: 0, tasks: 4 })).toBeCloseTo(1 / 70, 10);
    expect(measureChance({ accepted: 3, tasks: 4 }, { accepted: 1, tasks: 4 })).toBeCloseTo(17 / 70, 10);
    expect(measureChance({ accepted: 0, tasks: 2000 }, { accepted: 1000, tasks: 2000 })).toBeCloseTo(1, 6);
  });
});
