import { chmodSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { openStage } from "../../support/stage.ts";

/** A stand-in for Claude Code that edits a file and prints these events, with cumulative totals as the real one has. */
async function stageWithAgent(script, config, onTestFinished) {
  const stage = await openStage({ start: false, env: { ANTHROPIC_API_KEY: "dummy-key-for-tests" } }, onTestFinished);
  const program = join(stage.dir, "claude");
  writeFileSync(program, `#!/bin/sh\ncat > /dev/null\necho more >> work.txt\n${script}\n`);
  chmodSync(program, 0o755);
  const agent = { agent: "claude-code", program, billing: "api-key", env: ["ANTHROPIC_API_KEY"] };
  stage.configure({ lanes: { agent, critic: {} }, config });
  await stage.start();
  return stage;
}

const event = (value) => `echo '${JSON.stringify(value)}'`;
const STARTED = event({ type: "system", subtype: "init", session_id: "one" });
const finished = (dollars) =>
  event({
    type: "result",
    subtype: "success",
    is_error: false,
    result: "Done.",
    session_id: "one",
    total_cost_usd: dollars,
    usage: { input_tokens: 1000, output_tokens: 200 },
  });

describe.concurrent("budgets", () => {
  test("a card's runs are capped, through a restart, until a person lifts the cap", async ({ onTestFinished }) => {
    const stage = await openStage({ config: { budgets: { card: { runs: 1 } } } }, onTestFinished);
    const card = await stage.shop.issue({ lane: "coder" });
    const handoff = await card.handsOff();
    expect(handoff.usage).toMatchObject({ inputTokens: null, outputTokens: null, dollars: null });
    expect(handoff.text).toContain("tokens unknown, cost unknown");

    await stage.stop();
    await stage.start();
    await card.say("/lane revise Louder.");
    await card.says("spent its budget of runs");
    await card.review("REQUEST_CHANGES", "And politer.");
    await stage.quiet();
    await card.reaches("blocked");
    expect(card.calls()).toHaveLength(1);

    await card.say("/lane retry");
    await card.handsOff(2);
    expect(card.calls()[1].task).toContain("Louder.");
  });

  test("the day's runs are capped over all cards, through a restart", async ({ onTestFinished }) => {
    const stage = await openStage({ config: { budgets: { day: { runs: 1 } } } }, onTestFinished);
    await (await stage.shop.issue({ lane: "coder" })).handsOff();
    await stage.stop();
    await stage.start();

    const card = await stage.shop.issue({ lane: "coder" });
    await card.says("Today's budget of runs is spent");
    expect(card.calls()).toEqual([]);

    await stage.stop();
    stage.configure({ config: { budgets: { day: { runs: 2 } } } });
    await stage.start();
    await card.handsOff();
  });

  test("a lane that uses up the card's time is stopped, and its work kept", async ({ onTestFinished }) => {
    const config = { budgets: { card: { time: "2s" } }, github: { progressEvery: "1s" } };
    const stage = await openStage({ config }, onTestFinished);
    const script = "echo begun > work.txt; while true; do echo busy; sleep 0.2; done";
    const card = await stage.shop.issue({ script, lane: "coder" });

    const handoff = await card.handsOff(1, "blocked");
    expect(handoff.text).toContain("spent its budget of running time");
    expect(await stage.shop.file("work.txt", handoff.branch)).toBe("begun\n");
    expect(card.calls()).toHaveLength(1);
  });

  test("an agent that uses up the card's tokens is stopped as it works", async ({ onTestFinished }) => {
    const todos = [
      { content: "Read the code", status: "completed" },
      { content: "Write the fix", status: "in_progress" },
    ];
    const says = (id, tokens, content) =>
      event({ type: "assistant", message: { id, content, usage: { input_tokens: tokens, output_tokens: 1 } } });
    const script = [
      STARTED,
      says("first", 100, [{ type: "tool_use", id: "plan", name: "TodoWrite", input: { todos } }]),
      `until [ -e "$(dirname "$0")/go-on" ]; do sleep 0.1; done`,
      says("second", 9000, []),
      "sleep 600",
    ];
    const config = { budgets: { card: { tokens: 5000 } }, github: { progressEvery: "1s" } };
    const stage = await stageWithAgent(script.join("\n"), config, onTestFinished);
    const card = await stage.shop.issue({ lane: "agent" });

    await card.says("- ✓ Read the code\n- ○ Write the fix");
    writeFileSync(join(stage.dir, "go-on"), "");
    const handoff = await card.handsOff(1, "blocked");
    expect(handoff.text).toContain("spent its budget of tokens");
    expect(handoff.usage.inputTokens).toBe(9100);
  });

  test("finished work that spent the budget goes to review with no repair or opinion", async ({ onTestFinished }) => {
    const config = { budgets: { card: { dollars: 1 } } };
    const stage = await stageWithAgent(`${STARTED}\n${finished(1.5)}`, config, onTestFinished);
    const repo = await stage.repo({ config: { reviewLane: "critic", checks: { lint: "test ! -e work.txt" } } });
    const card = await repo.issue({ lane: "agent" });

    const handoff = await card.handsOff();
    expect(handoff).toMatchObject({ draft: true, changedFiles: [{ added: 1 }], usage: { dollars: 1.5 } });
    expect(handoff.text).toContain("tokens 1,000 in and 200 out, cost \\$1.50");
    expect(card.calls()).toEqual([]);

    await card.say("/lane revise");
    await card.says("spent its budget of dollars");
  });

  test("a cumulative cost counts once, and the day's dollars hold the next card", async ({ onTestFinished }) => {
    const script = `${STARTED}\ncase "$*" in *--resume*) ${finished(3)};; *) ${finished(2)};; esac`;
    const stage = await stageWithAgent(script, { budgets: { day: { dollars: 3 } } }, onTestFinished);
    const card = await stage.shop.issue({ lane: "agent" });
    expect((await card.handsOff()).usage.dollars).toBe(2);

    await card.say("/lane revise");
    expect((await card.handsOff(2)).usage.dollars).toBe(1);
    await (await stage.shop.issue({ lane: "agent" })).says("Today's budget of dollars is spent");
  });

  test("a refused login pauses the lane with the fix, and costs no attempt", async ({ onTestFinished }) => {
    const refusal = { type: "result", subtype: "success", is_error: true, result: "Not logged in · Please run /login" };
    const script = `if [ -e "$(dirname "$0")/signed-in" ]; then ${finished(1)}; else ${event(refusal)}; exit 1; fi`;
    const stage = await stageWithAgent(script, {}, onTestFinished);
    const card = await stage.shop.issue({ lane: "agent" });

    expect(await card.says("it is not signed in")).toMatch(/ANTHROPIC_API_KEY.*laneway resume agent/s);
    writeFileSync(join(stage.dir, "signed-in"), "");
    expect(await stage.cli("resume", "agent")).toMatchObject({ exitCode: 0 });
    expect(await card.handsOff()).toMatchObject({ outcome: "changed", attempt: 1 });
  });
});
