import { describe, expect, it } from "vitest";
import { because } from "../../src/board/model/reason.ts";
import { describeCall } from "../../src/coordinator/problems.ts";
import { rememberConfig } from "../../src/coordinator/repositories.ts";
import { SHOP, SITE, sampleBoard } from "../reports/sample.ts";
import { commitChange, readable, serve } from "./serve.ts";

const MARKUP = `<img src=x onerror="alert(1)">`;

const ALLOWANCE = {
  installationId: 7,
  writesLastMinute: 12,
  writesLastHour: 340,
  remaining: { rest: 4321, graphql: null },
  pausedUntil: null,
};

describe("the dashboard's pages", () => {
  it("show each schedule's times, and the report's advice, with names as text", async () => {
    const board = sampleBoard();
    const { store } = board;
    const deps = { cron: "0 6 * * 1", timezone: "Europe/Berlin", title: MARKUP };
    rememberConfig(store, SHOP, JSON.stringify({ schedules: { deps } }));
    const time = Date.parse("2026-03-23T05:00Z");
    store.schedules.save({ ...store.schedules.of(SHOP)[0], since: time, last: { issue: 1, time } });
    for (let issue = 1; issue <= 12; issue++) {
      const card = issue <= 6 ? board.merged(issue) : board.card(issue, { column: "blocked" });
      store.runs.save({ ...board.run(card, { lane: issue <= 6 ? "claude" : "codex" }), labels: [MARKUP] });
    }
    const { text } = await serve(board);

    const pages = [await text("/"), await text("/report")];
    expect(pages[0]).toMatch(/>#1<\/a> Mon 2026-03-23 06:00 Europe\/Berlin.*Mon 2026-03-30 06:00 Europe\/Berlin/s);
    expect(pages[1]).toMatch(/to claude: 6 of 6 were merged after one pass, against 0 of 6 on codex.*<pre>routes:/s);
    expect(pages.join()).not.toContain("<img src=x");
  });

  it("show text from issues, agents and diffs as text", async () => {
    const board = sampleBoard();
    const workspaces = [{ repositoryId: SHOP, key: "1", kind: "worktree" } as const];
    const card = board.card(1, { title: MARKUP, workspaces, reason: because("question", { question: MARKUP }) });
    const commits = await commitChange(board, "old\n", `${MARKUP}\n`);
    board.run(card, { handoff: { ...commits, agent: { summary: MARKUP, risks: [MARKUP] } } });
    board.running(2, { title: MARKUP }, { activity: MARKUP, checklist: [{ text: MARKUP, done: true }] });
    const { text } = await serve(board);

    for (const path of ["/", "/runs", "/lanes", "/workspaces", "/cards/1/1", "/cards/1/1?view=diff", "/cards/1/2"]) {
      const page = await text(path);
      expect(page, path).toContain("&lt;img src=x");
      expect(page, path).not.toContain("<img src=x");
    }
    expect(await text("/cards/1/1?view=diff")).toMatch(/class="removed">-old\n.*class="added">\+&lt;img/);
  });

  it("show a run's steers, as text", async () => {
    const board = sampleBoard();
    const steers = [{ key: "comment", author: "maintainer", url: "", text: MARKUP, at: 0, number: 1 }];
    board.store.runs.save({ ...board.running(1), steers });
    const { text } = await serve(board);
    expect(await text("/cards/1/1")).toMatch(/Steers.*maintainer.*&lt;img src=x.*Not given yet/s);
    expect(await text("/runs")).toContain("work, 1 steer");
  });

  it("show a card's place in its stack", async () => {
    const board = sampleBoard();
    const pullRequest = { number: 6, ended: false, mergeCommit: null };
    board.store.cards.save({ ...board.card(1), pullRequest, mergeOrder: [5, 6, 7] });
    const { text } = await serve(board);
    expect(await text("/")).toContain("2 of 3 in its stack");
    expect(await text("/cards/1/1")).toContain("#5 → #6 (this one) → #7");
  });

  it("say that a workspace stays for its unpushed work, also where that was found after it was measured", async () => {
    const board = sampleBoard();
    const workspacesOf = (key: string) => [{ repositoryId: SHOP, key, kind: "worktree" }];
    board.merged(1, { workspaces: workspacesOf("1"), closedAt: 0 });
    board.card(2, { workspaces: workspacesOf("2") });
    const workspaces = { measure: async () => 2e6, inspect: async () => ({ bytes: 1e6, unpushed: true }) };
    const { text } = await serve(board, { workspaces });
    await expect
      .poll(async () => readable(await text("/workspaces")), { timeout: 20_000 })
      .toMatch(/1(\.0)? MB stays: it holds unpushed work .* 2(\.0)? MB stays: its card is open/);

    const overdue = { blocker: { code: "unpushed" }, at: board.now };
    board.merged(2, { workspaces: workspacesOf("2"), closedAt: 0, overdue });
    expect(readable(await text("/workspaces"))).toMatch(/2(\.0)? MB stays: it holds unpushed work/);
  });

  it("list the spares with their size", async () => {
    const spare = { repositoryId: SHOP, folder: "/data/ready/1a", kind: "spare", commit: "abcdef0123", bytes: 154e6 };
    const { text } = await serve(sampleBoard(), { spares: async () => [{ ...spare, expiresAt: Date.now() }] });
    expect(await text("/workspaces")).toMatch(/Prepared ahead.*acme\/shop.*abcdef0<.*154 MB.*prepared\/1\/ready\/1a/s);
  });

  it("show what GitHub refused as text: the first few everywhere, and its own on a card's page", async () => {
    const board = sampleBoard();
    for (const issue of [1, 2, 3, 4]) {
      const refusal = { action: "handoff", cause: "locked", detail: `${MARKUP} ${issue}`, since: 0, dueAt: 0 };
      board.store.problems.save({
        ...describeCall(board.card(issue), "handoff"),
        ...refusal,
        effects: [],
        isRetrying: false,
      });
    }
    const { text } = await serve(board);

    expect(await text("/")).toMatch(/acme\/shop#1: Laneway could not post the handoff.*&lt;img.*Unlock.*And 1 more/s);
    expect(await text("/")).not.toContain("&gt; 4");
    expect(await text("/cards/1/4")).toMatch(/<dt>Problem<\/dt>.*&gt; 4.*<dt>Fix<\/dt><dd>Unlock/);
  });

  it("show where a diff has invisible characters", async () => {
    const board = sampleBoard();
    const handoff = await commitChange(board, "old\r\n", "\x1b]0;hidden()\x07\u202e\r\n");
    board.run(board.merged(1), { handoff });
    expect(await (await serve(board)).text("/cards/1/1?view=diff")).toContain("+\ufffd]0;hidden()\ufffd\ufffd\n");
  });

  it("name a diff's file by its whole path", async () => {
    const board = sampleBoard();
    board.run(board.merged(1), { handoff: await commitChange(board, "old\n", "new\n", 'plan b/"源".js') });
    expect(await (await serve(board)).text("/cards/1/1?view=diff")).toContain("<code>plan b/&quot;源&quot;.js</code>");
  });

  it("narrow the board to a repository", async () => {
    const board = sampleBoard();
    board.card(1, { title: "In the shop" });
    board.card(1, { title: "On the site", repositoryId: SITE });
    const page = await (await serve(board)).text(`/?repository=${SITE}`);
    expect(page).toContain("On the site");
    expect(page).not.toContain("In the shop");
    expect(page).toContain("selected>acme/site<");
  });

  it("open a card by its repository's name, and its own number or its pull request's", async () => {
    const board = sampleBoard();
    board.card(1, { pullRequest: 9 });
    const { get, text } = await serve(board);
    for (const path of ["/cards/acme/shop/1", "/cards/ACME/Shop/9"]) expect(await text(path)).toContain("<h1>Task 1");
    for (const path of ["/cards/acme/site/1", "/cards/acme/none/1"]) expect((await get(path)).status).toBe(404);
  });

  it("say since when the server has been stuck, or held back by GitHub", async () => {
    const board = sampleBoard();
    const fault = {
      cause: "disk-full",
      why: "The disk is full.",
      next: "Free some space.",
      since: board.now - 180_000,
    };
    const allowances = () => [{ ...ALLOWANCE, pausedUntil: board.now + 630_000 }];
    expect(await (await serve(board, { faults: () => [fault], allowances })).text("/runs")).toMatch(
      /"Stuck">The disk is full. Free some space. This began at .* UTC \(3m ago\).*rate limiting Laneway until .*\(in 10m\)/,
    );
  });

  it("answer a wrong address with its status", async () => {
    const board = sampleBoard();
    board.card(1);
    const { get } = await serve(board);
    const paths = ["/cards/1/2", "/cards/1/1?run=none", "/runs/none/log", "/none", "/cards/one/1", "/report?days=5"];
    const statuses = await Promise.all(paths.map(async (path) => (await get(path)).status));
    expect(statuses).toEqual([404, 404, 404, 404, 400, 400]);
  });

  it("say why a diff cannot be shown, and keep the rest of the card", async () => {
    const board = sampleBoard();
    board.run(board.merged(1), { handoff: { baseSha: "a".repeat(40), headSha: "b".repeat(40) } });
    expect(await (await serve(board)).text("/cards/1/1?view=diff")).toMatch(/was merged.*The diff is on GitHub/s);
  });

  it("show load, pauses, workers and the API budget, as the metrics do", async () => {
    const board = sampleBoard();
    const live = board.running(1);
    board.card(2, { column: "ready", queue: { lanes: ["claude"], reason: null } });
    board.store.pauses.set({ lane: "claude", cause: "signed-out", detail: "", since: 0, until: null });
    board.store.pauses.set({ lane: "codex", cause: "rate-limited", detail: "", since: 0, until: 1 });
    let workers = [{ name: "builder-1", lanes: ["codex"], running: 1, seenAt: board.now }];
    const { text } = await serve(board, { allowances: () => [ALLOWANCE], workers: () => workers });

    const page = await text("/lanes");
    expect(page).toMatch(/Lane claude is paused because it is signed out.*<b>340<\/b> of 500.*4,321.*builder-1/s);
    expect(page).not.toContain("Lane codex is paused");
    expect((await text("/metrics")).split("\n")).toEqual(
      expect.arrayContaining([
        'laneway_cards{column="ready"} 1',
        'laneway_lane_running{lane="codex"} 1',
        'laneway_lane_queued{lane="claude"} 1',
        'laneway_lane_paused{lane="claude"} 1',
        'laneway_lane_paused{lane="codex"} 0',
        'laneway_github_requests_remaining{installation="7",api="rest"} 4321',
        'laneway_worker_running{worker="builder-1"} 1',
      ]),
    );

    workers = [];
    board.finish(live, { dollars: null });
    await text("/metrics");
    const later = await text("/metrics");
    expect(later).toContain('laneway_runs_total{lane="codex",outcome="changed"} 1\n');
    expect(later).not.toMatch(/builder-1|api="graphql"|laneway_run_dollars_total\{/);
  });
});
