import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { Command } from "commander";
import stringWidth from "string-width";
import { afterEach, describe, expect, it, onTestFinished, vi } from "vitest";
import { because } from "../../src/board/model/reason.ts";
import { createBoardCommand } from "../../src/cli/board.ts";
import { createDashboardCommand } from "../../src/cli/dashboard.ts";
import { createExplainCommand } from "../../src/cli/explain.ts";
import { createLogsCommand } from "../../src/cli/logs.ts";
import { createPauseCommand, createResumeCommand } from "../../src/cli/pause.ts";
import { createReportCommand } from "../../src/cli/report.ts";
import { createRunsCommand } from "../../src/cli/runs.ts";
import { serve } from "../dashboard/serve.ts";
import { busyBoard } from "../reports/busy.ts";
import { DAY, type SampleBoard, SITE, sampleBoard } from "../reports/sample.ts";

const COMMANDS = [
  createBoardCommand,
  createExplainCommand,
  createRunsCommand,
  createLogsCommand,
  createPauseCommand,
  createResumeCommand,
  createReportCommand,
  createDashboardCommand,
];
const CONTROL_CODE = /[^\P{Cc}\n]|\\u00[01]/u;

let printed = "";

async function laneway(board: SampleBoard, ...args: string[]) {
  printed = "";
  vi.spyOn(console, "log").mockImplementation((line) => process.stdout.write(`${line}\n`));
  vi.spyOn(process.stdout, "write").mockImplementation((text) => {
    printed += text;
    return true;
  });
  const program = new Command();
  for (const command of COMMANDS)
    program.addCommand(
      command()
        .exitOverride()
        .configureOutput({ writeErr() {} }),
    );
  await program.parseAsync([...args, "--config", board.configFile], { from: "user" });
  return printed;
}

async function json(board: SampleBoard, ...args: string[]) {
  return JSON.parse(await laneway(board, ...args, "--json"));
}

afterEach(() => vi.restoreAllMocks());

describe("the daily commands", () => {
  it("print the board from the built program, while another process has the store open", () => {
    const board = sampleBoard();
    board.running(3, { title: "添加购物车" }, {}, 90 * 60_000);
    const lastRun = { attempt: 1, lane: "claude", endedAt: board.now - DAY };
    board.card(4, { column: "review", lastRun, reason: because("review", { pullRequest: 9 }) });
    for (const issue of [1, 2]) board.card(issue, { repositoryId: SITE });

    const args = ["dist/cli/main.js", "board", "--limit", "1", "--config", board.configFile];
    expect(execFileSync(process.execPath, args, { encoding: "utf8" })).toMatchInlineSnapshot(`
      "Needs you (1)
        acme/shop#4  Task 4  waiting 1d
          Pull request #9 awaits review.
          Next: Review the pull request. For changes, request them in your review or comment /lane revise. Merging finishes the card.

      Backlog (2)
        acme/site#2  Task 2              It is on the board, and not approved to run.
        and 1 older

      Waiting (0)

      Ready (0)

      Running (1)
        acme/shop#3  添加购物车  codex   1h 30m: Reading files

      Review required (1)
        acme/shop#4  Task 4      claude  Pull request #9 awaits review.

      Blocked (0)

      Done (0)
      "
    `);
  });

  it("fit the board to a terminal, wide letters included", async () => {
    const board = sampleBoard();
    board.card(1, { title: "修复购物车的总价".repeat(5) });
    const { isTTY, columns, hasColors } = process.stdout;
    Object.assign(process.stdout, { isTTY: true, columns: 60, hasColors: () => false });
    onTestFinished(() => void Object.assign(process.stdout, { isTTY, columns, hasColors }));

    const row = (await laneway(board, "board")).split("\n")[1];
    expect(row).toMatch(/^ {2}acme\/shop#1 {2}修复购物车\S*… .*It is on the board\b.*…$/);
    expect(stringWidth(row)).toBeLessThanOrEqual(60);
  });

  it("tell a run that waits for its lane from one at work", async () => {
    const board = sampleBoard();
    board.running(1, {}, {}, 1000);
    const slot = { name: "slot", kind: "slot", input: { lanes: ["codex"], optional: false } };
    board.store.runs.save({ ...board.running(2), slots: null, steps: [slot] });
    expect(await json(board, "runs")).toMatchObject([
      { issue: 1, outcome: "running" },
      { issue: 2, outcome: "queued" },
    ]);
  });

  it("hand an option that both know to `board init`, wherever it is written", async () => {
    for (const args of [
      ["-c", "other.yml", "init", "acme/shop"],
      ["init", "acme/shop", "-c", "other.yml"],
    ]) {
      await expect(createBoardCommand().parseAsync(args, { from: "user" })).rejects.toThrow(/There is no .*other\.yml/);
    }
  });

  it("explain a card by its name, its address or its pull request", async () => {
    const board = sampleBoard();
    board.run(board.card(4, { column: "review", pullRequest: 9, reason: because("review", { pullRequest: 9 }) }));

    expect(await laneway(board, "explain", "ACME/shop#4")).toMatch(
      /Column +Review required\nWhy +Pull request #9 awaits review\.\nNext +Review the pull request.*\nRule +review\n.*acme\/shop\/pull\/9/,
    );
    for (const name of [
      "https://github.com/acme/shop/issues/4",
      "https://github.com/acme/shop/pull/9/files",
      "acme/shop#9",
    ]) {
      expect(await json(board, "explain", name)).toMatchObject({ issue: 4, rule: "review", runs: [{ id: "run-1" }] });
    }
  });

  it("explain a card with the evidence that the dashboard shows", async () => {
    expect(await laneway(busyBoard(), "explain", "acme/shop#2")).toMatch(
      /\nEvidence +Checks failed: test\n +Checks passed: lint\n +CI is running\nNext/,
    );
  });

  it("keep the lines of a reason together", async () => {
    const board = sampleBoard();
    board.card(1, { column: "blocked", reason: because("question", { question: "Which rate?" }) });
    expect(await laneway(board, "explain", "acme/shop#1")).toContain(
      "Why     The agent has a question:\n        Which rate?\n",
    );
  });

  it("list runs by card, lane, age and liveness", async () => {
    const board = sampleBoard();
    board.run(board.merged(1), { ago: 3 * DAY, dollars: null });
    board.run(board.merged(2), { lane: "claude" });
    board.running(3);

    async function issues(...args: string[]) {
      return (await json(board, "runs", ...args)).map((run: { issue: number }) => run.issue);
    }

    expect(await issues()).toEqual([3, 2, 1]);
    expect(await issues("-n", "1")).toEqual([3]);
    expect(await issues("--lane", "Sonnet")).toEqual([2]);
    expect(await issues("--since", "1 day")).toEqual([3, 2]);
    expect(await issues("--live")).toEqual([3]);
    expect(await laneway(board, "runs", "acme/shop#1")).toMatch(
      /\nrun-1 +acme\/shop#1 +codex +work +changed +\dd.* ago +1m +– +\+10 -0\n$/,
    );
  });

  it("follow a log to the end of its run", async () => {
    const board = sampleBoard();
    const run = board.running(1);
    board.logs.append(run.id, "first\n");

    const following = laneway(board, "logs", "-f", "acme/shop#1");
    await expect.poll(() => printed).toBe("first\n");
    board.logs.append(run.id, "last\n");
    board.finish(run);
    expect(await following).toBe("first\nlast\n");
    expect(await laneway(board, "logs", "--json")).toBe(
      '{"runId":"run-1","line":"first"}\n{"runId":"run-1","line":"last"}\n',
    );
  });

  it("pass on no control code from an issue or a log", async () => {
    const board = sampleBoard();
    const noisy = "\x1b[2Jcle\x1b]0;title\x07an\x9b31m\r\b";
    board.logs.append(board.running(1, { title: noisy }, { activity: noisy }).id, `${noisy}\n`);

    for (const args of [["board"], ["explain", "acme/shop#1"], ["logs"], ["pause", "--reason", noisy]]) {
      for (const output of [await laneway(board, ...args), await laneway(board, ...args, "--json")]) {
        expect(output).toContain("clean");
        expect(output).not.toMatch(CONTROL_CODE);
      }
    }
  });

  it("pause and resume one lane or all, and say what still holds", async () => {
    const board = sampleBoard();
    board.store.pauses.set({ lane: "codex", cause: "signed-out", detail: "", since: 0, until: null });
    await laneway(board, "pause", "sonnet", "--reason", "Upgrading");
    await laneway(board, "pause");
    expect(board.store.pauses.all()).toContainEqual(
      expect.objectContaining({ lane: "claude", cause: "operator", detail: "Upgrading", until: null }),
    );

    expect(await laneway(board, "resume", "claude")).toMatch(/^Ended the pause on claude\..*Every lane is paused/s);
    expect(await json(board, "resume")).toEqual({ lifted: ["codex", "*"], pauses: [] });
    expect(await laneway(board, "resume")).toBe("There was no such pause.\n");
  });

  it("report on the last week, or since a length of time or a date", async () => {
    const board = sampleBoard();
    board.run(board.merged(1), { ago: 10 * DAY });
    expect(await laneway(board, "report")).toContain("No run started in this period.");
    expect(await laneway(board, "report", "--since", "2w")).toContain("1 dispatched, 1 merged");
    expect(await json(board, "report", "--since", "2020-02-29")).toMatchObject({ since: Date.UTC(2020, 1, 29) });
  });

  it("print the dashboard's link only while its server runs", async () => {
    const board = sampleBoard();
    const dashboard = await serve(board);
    expect(await laneway(board, "dashboard")).toBe(`${dashboard.url}\n`);
    await dashboard.close();
    await expect(laneway(board, "dashboard")).rejects.toThrow('Run "laneway start"');

    const pid = Number(execFileSync(process.execPath, ["-p", "process.pid"]));
    const leftByCrash = { url: dashboard.url, token: dashboard.token, pid };
    writeFileSync(join(board.config.dataDir, "dashboard.json"), JSON.stringify(leftByCrash));
    await expect(laneway(board, "dashboard")).rejects.toThrow('Run "laneway start"');
  });

  it.each([
    [["explain", "acme/shpo#1"], 'Did you mean "acme/shop"?'],
    [["explain", "acme/shop#2"], "acme/shop#2 is not a card"],
    [["explain", "12"], "Write it as OWNER/REPO#N"],
    [["logs"], "No run has started yet"],
    [["logs", "nothing"], 'There is no run "nothing"'],
    [["logs", "acme/shop#1"], "has had no run yet"],
    [["pause", "codx"], 'Did you mean "codex"?'],
    [["runs", "-n", "0"], "above zero"],
    [["report", "--since", "7"], "has no unit"],
    [["report", "--since", "2021-02-29"], "is not a date"],
    [["report", "--since", "9999-01-01"], "has not begun yet"],
  ])("refuse %j with its fix", async (args, message) => {
    const board = sampleBoard();
    board.card(1);
    await expect(laneway(board, ...args)).rejects.toThrow(message);
    expect(board.store.pauses.all()).toEqual([]);
  });
});
