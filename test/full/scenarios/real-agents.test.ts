import { expect, onTestFinished, test } from "vitest";
import { openStage } from "../../support/stage.ts";
import { CLI_NAMES, DUMMY_KEYS, realLane } from "../agents/clis.ts";
import { inTurns, startModel, TOKENS } from "../agents/model.ts";

const SANDBOXED = { config: { sandbox: "bubblewrap" }, env: DUMMY_KEYS };

async function scriptedModel(actions) {
  const model = await startModel(inTurns(actions));
  onTestFinished(model.close);
  return model;
}

test.for(CLI_NAMES)("the real %s takes an issue to a pull request, inside the sandbox", async (agent) => {
  const model = await scriptedModel(() => [
    { shell: "echo 'Hello, shop' >> README.md" },
    { say: "I added the greeting." },
  ]);
  const stage = await openStage({ ...SANDBOXED, lanes: { agent: realLane(agent, model.url) } });
  const repo = await stage.repo({ config: { checks: { test: "grep -q 'Hello, shop' README.md" } } });
  const card = await repo.issue({ body: "Greet the shop in the README.", lane: "agent" });

  expect(await card.handsOff()).toMatchObject({
    outcome: "changed",
    attempt: 1,
    changedFiles: [{ path: "README.md", added: 1, removed: 0 }],
    checks: [{ name: "test", status: "passed" }],
    agent: { summary: "I added the greeting." },
    usage: { inputTokens: 2 * TOKENS.input, outputTokens: 2 * TOKENS.output },
  });
  const [file] = await card.onPullRequest("GET /pulls/NUMBER/files");
  expect(file.patch).toContain("+Hello, shop");
  expect(model.requests[0].body).toContain("Greet the shop in the README.");
});

test("Codex, answered with 429 halfway, fails over to Claude Code, which finishes its work", async () => {
  const limited = await scriptedModel(() => [
    { shell: "echo first > work.txt" },
    { status: 429, message: "Rate limit reached" },
  ]);
  const spare = await scriptedModel(() => [{ shell: "echo second >> work.txt" }, { say: "Finished." }]);
  const lanes = {
    codex: { ...realLane("codex", limited.url), fallback: "claude" },
    claude: realLane("claude-code", spare.url),
  };
  const stage = await openStage({ ...SANDBOXED, lanes });
  const card = await stage.shop.issue({ lane: "codex" });

  const handoff = await card.handsOff();
  expect(handoff).toMatchObject({ outcome: "changed", lane: "claude", attempt: 1, failedOverFrom: ["codex"] });
  expect(await stage.shop.file("work.txt", handoff.branch)).toBe("first\nsecond\n");
  expect(stage.inStore((store) => store.pauses.all())).toMatchObject([{ lane: "codex", cause: "rate-limited" }]);
});

test("rework resumes Codex's own conversation, and counts only the new tokens", async () => {
  const model = await scriptedModel(() => [{ shell: "echo one > work.txt" }, { say: "Done." }]);
  const stage = await openStage({ ...SANDBOXED, lanes: { codex: realLane("codex", model.url) } });
  const card = await stage.shop.issue({ lane: "codex" });
  await card.handsOff();

  model.script = inTurns(() => [
    { say: "The first turn is in the history." },
    { shell: "echo two >> work.txt" },
    { say: "Reworked." },
  ]);
  await card.review("REQUEST_CHANGES", "Add a second line.");
  const handoff = await card.handsOff(2);
  expect(handoff).toMatchObject({ agent: { summary: "Reworked." }, usage: { inputTokens: 2 * TOKENS.input } });
  expect(await stage.shop.file("work.txt", handoff.branch)).toBe("one\ntwo\n");
});
