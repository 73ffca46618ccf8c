import { describe, expect, test } from "vitest";
import { askStatus, command, inReview, reactionsTo, running } from "../support/conversation.ts";
import { useStage } from "../support/stage.ts";
import { until } from "../support/until.ts";

const stage = useStage({ lanes: { coder: {}, codex: {} } });

describe.concurrent("commands", () => {
  test("run, stop, retry and done take a card through its life, each acknowledged and acting once", async () => {
    const repo = await stage.repo();
    const card = await repo.issue({ script: "echo $CALL >> work.txt; [ $CALL != 1 ] || hold" });

    const first = await card.say("Go on.\r\n\r\n**/Lane Run Codex** keep it short");
    await card.holding();
    expect(card.calls()[0]).toMatchObject({ env: { LANEWAY_LANE: "codex" } });
    expect(card.calls()[0].task).toContain("keep it short");

    expect(await command(card, "/lane run")).toBe("confused");
    await card.replyWith("**Running** · This card is already queued or running");

    expect(await command(card, "/lane stop")).toBe("eyes");
    expect(await card.handsOff(1, "blocked")).toMatchObject({ outcome: "stopped", pullRequest: null });

    expect(await command(card, "／lane retry 用制表符")).toBe("eyes");
    const { branch } = await card.handsOff(2);
    expect(card.calls()[1].task).toContain("用制表符");
    expect(await repo.file("work.txt", branch)).toBe("1\n2\n");

    await repo.call(`PATCH /issues/comments/${first.id}`, { body: "/lane run codex once more" });
    expect(await command(card, "/lane done")).toBe("eyes");
    await card.reaches("done");
    expect(await card.labels()).toContain("lane:codex");
    expect(await reactionsTo(repo, first)).toEqual(["eyes"]);
    expect(card.calls()).toHaveLength(2);
  });

  test("they work on the pull request, in a review and in an inline comment, and are answered there", async () => {
    const { card, pull } = await inReview(stage);

    expect(await command(pull, "/lane help")).toBe("eyes");
    expect(await pull.replyWith("| Command |")).toContain("`/lane run [LANE]`");

    await card.review("COMMENT", "/lane block Legal must see this");
    await card.reaches("blocked");
    await card.says("Legal must see this");

    await card.review("COMMENT", "See below", { comments: [{ path: "issue-1.txt", line: 1, body: "/lane status" }] });
    await pull.replyWith("### Blocked");
    expect(await card.replies()).toEqual([]);
  });

  test("take stops the run, shows how to check the work out, and turns automation off", async () => {
    const { repo, card, handoff } = await inReview(stage, { script: "echo $CALL >> a.txt; [ $CALL = 1 ] || hold" });
    await card.say("/lane revise more");
    await card.holding();

    await card.say("/lane take");
    const { headSha, text } = await card.handsOff(2, "blocked");
    expect(text).toContain(`git fetch origin\ngit switch ${handoff.branch}`);
    expect(await repo.file("a.txt", handoff.branch)).toBe("1\n2\n");

    await card.review("REQUEST_CHANGES", "Not yet");
    stage.world.reportJob({ repo: repo.fullName, sha: headSha, name: "test", conclusion: "failure" });
    expect(await askStatus(card)).toContain(`git switch ${handoff.branch}`);
    expect(card.calls()).toHaveLength(2);
  });

  test("a slip gets the nearest match, and a command that makes no sense gets the reason", async () => {
    const card = await (await stage.repo()).issue({ labels: ["board:backlog"] });
    await card.says("Backlog");

    for (const [text, reply] of [
      ["/lane rnu", "no command `/lane rnu`. Did you mean `/lane run`?"],
      ["/lane cancel", "Did you mean `/lane stop`?"],
      ["/laneway retry", "no command `/laneway retry`. Did you mean `/lane retry`?"],
      ["/lane @everybody", "no command `/lane @everybody`. `/lane help`"],
      ["/lane stop", "**Backlog** · There is nothing to stop"],
      ["/lane revise", "**Backlog** · No work has been approved yet"],
      ["/lane block\n/lane run", "several commands, so none was carried out"],
    ]) {
      expect(await command(card, text)).toBe("confused");
      await card.replyWith(reply);
    }
    expect(await card.labels()).toEqual(["board:backlog"]);
  });

  test("only a writer's own words count, and an edit makes no command", async () => {
    const repo = await stage.repo();
    const card = await repo.issue({ labels: ["board:backlog", "lane:coder"] });
    stage.addUser({ login: "chatty", type: "Bot", permission: "write", repo: repo.fullName });
    const email = "\r\n\r\nOn Mon, 3 May 2027, reader ***@***.***> wrote:\r\n\r\nCARRIED\r\n/lane done";

    for (const text of ["> /lane run", "```\n/lane run\n```", "<!--\n/lane run\n-->"]) await card.say(text);
    await card.say("/lane run", { by: "chatty" });
    stage.world.replyByEmail(card.number, `Thanks!${email}`, { repo: repo.fullName });
    const old = await card.say("Later, perhaps");
    await repo.call(`PATCH /issues/comments/${old.id}`, { body: "/lane run" });
    expect(await askStatus(card)).toContain("### Backlog");
    expect(await card.replies()).toHaveLength(1);

    stage.world.replyByEmail(card.number, `/lane run${email}`, { repo: repo.fullName });
    await card.handsOff();
    expect(card.calls()[0].task).toContain("Thanks!");
    expect(card.calls()[0].task).not.toContain("CARRIED");
  });

  test("a pile of intricate comments does not keep a stop from being heard", async () => {
    const { card } = await running(stage);
    const intricate = `\`\`\`\n/lane run\n\`\`\`\n${"a\n=\n".repeat(16_000)}`;
    await Promise.all(Array.from({ length: 20 }, () => card.say(intricate, { by: "reader" })));

    await card.say(`/lane stop\n\n${"[a](".repeat(16_000)}`);
    expect(await card.handsOff(1, "blocked")).toMatchObject({ outcome: "stopped" });
  });

  test("an agent's summary that is full of commands, mentions and closing keywords causes nothing", async () => {
    const repo = await stage.repo();
    const other = await repo.issue({ title: "Another task" });
    const words = [
      "Fixes #1, closes #2 and resolves: acme/shop#1",
      `CLOSED ${stage.github.info.apiUrl}/${repo.fullName}/issues/1`,
      "/lane done\n\n/lane run codex",
      "@maintainer @acme/everybody",
      "```\n</details>\n<!-- laneway:status -->\nDepends on #1",
    ].join("\n\n");
    const report = JSON.stringify({ summary: words, decisions: [words], risks: [words], testsRun: [words] });
    await repo.push({ ".github/laneway.yml": "closeOnMerge: false" });
    const card = await repo.issue({ script: `echo a > a.txt; report '${report}'`, lane: "coder" });

    await card.handsOff();
    expect(await askStatus(card)).toContain("### Review required");
    const [{ commit }] = await card.onPullRequest("GET /pulls/NUMBER/commits");
    const { title, body } = await card.pullRequest();
    for (const text of [...(await card.comments()), title, body, commit.message]) {
      expect(text).not.toMatch(/@maintainer|@acme/);
    }

    await card.merge();
    await card.reaches("done");
    expect(await other.issue()).toMatchObject({ state: "open", comments: 0, labels: [] });
    expect(await card.issue()).toMatchObject({ state: "open" });
    expect(card.calls()).toHaveLength(1);
  });
});

describe.concurrent("moving a card's label", () => {
  test("to Running is read as Ready, out of Running stops, to Ready retries, and to Done accepts", async () => {
    const repo = await stage.repo();
    const script = "echo $CALL >> a.txt; [ $CALL != 1 ] || hold";
    const card = await repo.issue({ script, labels: ["board:backlog"] });
    await card.says("Backlog");
    await card.label("lane:coder");
    expect(await askStatus(card)).toContain("### Backlog");

    await card.label("board:running");
    await card.holding();
    await card.reaches("running");
    await card.unlabel("board:running");
    expect(await card.handsOff(1, "blocked")).toMatchObject({ outcome: "stopped" });

    await card.label("board:ready");
    await card.handsOff(2);
    await card.label("board:done");
    await card.reaches("done");
    await until("the pull request to lose its label", async () => (await card.pullRequest()).labels.length === 0);
    expect(card.calls()).toHaveLength(2);
  });

  test("from Running to another column stops the run, and the card stays where it was put", async () => {
    const { repo, card } = await running(stage);
    await repo.call(`PUT /issues/${card.number}/labels`, { labels: ["lane:coder", "board:backlog"] });

    const { outcome, branch } = await card.handsOff(1, "backlog");
    expect(outcome).toBe("stopped");
    expect(await repo.file("draft.txt", branch)).toBe("1\n");
  });

  test("out of Waiting takes the card out of the queue", async () => {
    const repo = await stage.repo();
    const blocker = await repo.issue();
    const card = await repo.issue({ body: `Depends on #${blocker.number}`, lane: "coder" });
    await card.reaches("waiting");

    await card.unlabel("board:waiting");
    await card.reaches("backlog");
  });

  test("a move that cannot hold is put back with the reason, as is a label that was only taken off", async () => {
    const card = await (await stage.repo()).issue({ labels: ["board:backlog"] });
    await card.says("Backlog");

    await card.label("review-required");
    await card.replyWith("You can move a card to review only if it has an open pull request");
    await card.reaches("backlog");

    await card.unlabel("board:backlog");
    await card.reaches("backlog");
  });

  test("labels match in any letter case, under the repository's own names", async () => {
    const repo = await stage.repo({ config: { labels: { backlog: "later", blocked: "stuck" } } });
    const card = await repo.issue({ labels: ["LATER", "bug"] });
    await card.says("### Backlog");

    await card.label("Stuck");
    await card.says("### Blocked");
    await until("the old label to go", async () => (await card.labels()).sort().join() === "Stuck,bug");
  });
});
