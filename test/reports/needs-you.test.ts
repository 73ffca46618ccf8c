import { describe, expect, it } from "vitest";
import { because } from "../../src/board/model/reason.ts";
import { readBoard } from "../../src/reports/cards.ts";
import { readNeedsYou } from "../../src/reports/needs-you.ts";
import { listRuns } from "../../src/reports/runs.ts";
import { toFilter } from "../../src/reports/search.ts";
import { busyBoard, check, HEAD, QUESTION, readPullRequest } from "./busy.ts";
import { SHOP, SITE, sampleBoard } from "./sample.ts";

describe("the cards that need a person", () => {
  it("come longest wait first, each with its whole reason, its evidence and its commands", () => {
    const board = busyBoard();
    board.card(20, { column: "blocked", gone: "deleted", reason: because("gone", { how: "deleted" }) });
    board.card(21, { column: "review", reason: because("externalDone", { isFork: false, commit: HEAD }) });
    board.card(22, { column: "ready", reason: because("noWorker", { lane: "codex" }), movedAt: board.now });
    const { count, cards } = readNeedsYou(board.store, { limit: 10 }, board.now);

    expect(count).toBe(5);
    expect(cards[0].why).toContain(QUESTION);
    expect(cards.map(({ issue, headline, commands }) => [issue, headline.text, ...commands])).toEqual([
      [3, "Question"],
      [2, "Checks failed", "/lane revise", "/lane check"],
      [4, "Run failed", "/lane split", "/lane retry"],
      [1, "To review", "/lane revise"],
      [22, "No worker", "laneway worker"],
    ]);
    expect(cards[1].evidence).toEqual([
      { kind: "checks", state: "bad", text: "Checks failed: test" },
      { kind: "checks", state: "good", text: "Checks passed: lint" },
      { kind: "ci", state: "neutral", text: "CI is running" },
    ]);
  });

  it("include one that the loss of its repository stopped, once that is back", () => {
    const board = sampleBoard();
    const stopped = { column: "blocked", reason: because("gone", { how: "uninstalled" }) };
    board.card(1, { ...stopped, gone: "uninstalled" });
    board.card(2, stopped);
    expect(readNeedsYou(board.store, { limit: 10 }, 0).cards).toMatchObject([{ issue: 2, commands: ["/lane run"] }]);
  });

  it("show all that was measured of the last commit, and as green only while it is the pull request's head", () => {
    const board = busyBoard();
    const card = board.store.cards.get({ repositoryId: SHOP, issue: 1 });
    const evidence = () =>
      readNeedsYou(board.store, { text: "#1", limit: 1 }, board.now).cards[0].evidence.map(
        ({ state, text }) => `${state}: ${text}`,
      );

    board.run(card, { purpose: "check", ago: 9, handoff: { headSha: HEAD, checks: [check("test")] } });
    board.run(card, { purpose: "ask", ago: 5, outcome: "no-changes" });
    expect(evidence()).toEqual([
      "good: Checks passed: test",
      "good: CI passed",
      "good: New tests fail without the change",
      "good: Second opinion (claude) approves",
    ]);

    readPullRequest(board, card, { build: "failed" }, "pushed by a person");
    expect(evidence().slice(0, 2)).toEqual([
      "neutral: Checks passed: test, before the latest push",
      "bad: CI failed: build",
    ]);

    board.run(card, { purpose: "revise", ago: 1, handoff: { headSha: "reworked", pullRequest: 201 } });
    readPullRequest(board, card, {}, "reworked");
    expect(evidence()).toEqual(["neutral: No checks ran"]);
  });
});

it("finds cards and runs by number, words, repository, lane and outcome", () => {
  const board = busyBoard();
  const { store, now } = board;
  board.run(board.card(30, { title: "Überweisung [50%] fails with *", repositoryId: SITE }), { lane: "removed" });
  board.run(board.card(31, { title: "Re\u0301sume\u0301 添加购物车" }));
  const searches = [
    [{ q: "RÉSUMÉ\u3000购物" }, [31]],
    [{ q: "u\u0308ber" }, [30]],
    [{ q: "_" }, []],
    [{ q: "1" }, [1]],
    [{ q: "99" }, [5]],
    [{ q: "#99" }, []],
    [{ q: "202" }, [2]],
    [{ q: "acme/site#30" }, [30]],
    [{ q: "acme/shop#30" }, []],
    [{ q: "https://github.com/acme/shop/pull/201/files" }, [1]],
    [{ q: "total  CART" }, [1]],
    [{ q: "üBER [50%]" }, [30]],
    [{ q: "the cart total ignores quantities the cart total ninth" }, [1]],
    [{ q: "*" }, [30]],
    [{ q: "' OR 1 --" }, []],
    [{ q: "run-2" }, [2]],
    [{ repository: "ACME/site", lane: "removed" }, [30]],
    [{ repository: "acme/none" }, []],
    [{ lane: "claude" }, [2, 6, 11]],
    [{ outcome: "timed-out" }, [4]],
    [{ lane: "claude", outcome: "changed" }, [2, 11]],
    [{ lane: "codex", outcome: "running" }, [5]],
  ];
  const issuesOf = (found) => found.map(({ issue }) => issue).sort((left, right) => left - right);
  for (const [search, issues] of searches) {
    const filter = { ...toFilter(store, search), limit: 10 };
    const cards = readBoard(store, filter, now).flatMap((column) => column.cards);
    expect([issuesOf(cards), issuesOf(listRuns(store, filter, now))], JSON.stringify(search)).toEqual([issues, issues]);
  }
});
