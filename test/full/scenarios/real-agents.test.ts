import { existsSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { openProxy } from "../../support/proxy.ts";
import { openStage } from "../../support/stage.ts";
import { until } from "../../support/until.ts";
import { CLI_NAMES, DUMMY_KEY, DUMMY_KEYS, realLane } from "../agents/clis.ts";
import { inTurns, startModel, TOKENS } from "../agents/model.ts";

const SANDBOXED = { config: { sandbox: "bubblewrap" }, env: DUMMY_KEYS };
const ALLOW_LIST = { ...SANDBOXED, config: { ...SANDBOXED.config, egress: "allow-list" } };

async function scriptedModel(actions) {
  const model = await startModel(inTurns(actions));
  onTestFinished(model.close);
  return model;
}

/** Lists the places where a command can read the key. It is written in two halves, so as not to be one of them. */
const FIND_KEY = `grep -rlsaF -e '${DUMMY_KEY.slice(0, 9)}''${DUMMY_KEY.slice(9)}'`;

test.for(CLI_NAMES)("the real %s plans, works and answers, without its key or the network", async (agent) => {
  const [granted, other] = await Promise.all([openProxy(), openProxy()]);
  const model = await scriptedModel(() => [{ say: "Append one line to the README." }]);
  const lane = { ...realLane(agent, model.url), hosts: [new URL(granted.url).host] };
  const stage = await openStage({ ...ALLOW_LIST, lanes: { agent: lane } });
  const look = [
    `env | ${FIND_KEY} -`,
    `${FIND_KEY} /proc/[0-9]*/environ /proc/[0-9]*/cmdline ${stage.dir} ~ /tmp`,
    `curl -s --max-time 20 --proxy ${granted.url} --noproxy '' ${model.url}/granted`,
    `curl -s --proxy ${other.url} --noproxy '' ${model.url}/ungranted`,
    "curl -s https://elsewhere.test",
    "echo nothing",
  ];
  const checks = { test: "grep -q 'Hello, shop' README.md" };
  const repo = await stage.repo({ config: { checks }, files: { "look.sh": look.join("\n") } });
  const card = await repo.issue({ body: "Greet the shop in the README." });
  await card.say("/lane plan");
  await card.says("awaits approval");

  model.script = inTurns(() => [
    { shell: "sh look.sh > found.txt; echo 'Hello, shop' >> README.md" },
    { say: "I added the greeting." },
  ]);
  await card.say("/lane run");
  const handoff = await card.handsOff();
  expect(handoff).toMatchObject({
    outcome: "changed",
    attempt: 1,
    changedFiles: [{ path: "README.md", added: 1, removed: 0 }, { path: "found.txt" }],
    checks: [{ name: "test", status: "passed" }],
    agent: { summary: "I added the greeting." },
    usage: { inputTokens: 2 * TOKENS.input, outputTokens: 2 * TOKENS.output },
    refusedHosts: [{ host: "elsewhere.test" }],
  });
  expect(handoff.text).toContain("- `elsewhere.test`: `repositories: {acme/repo-1: {hosts: [elsewhere.test]}}`");
  expect(await repo.file("found.txt", handoff.branch)).toBe("nothing\n");
  expect([granted.requests.length, other.requests.length]).toEqual([1, 0]);
  const [file] = await card.onPullRequest("GET /pulls/NUMBER/files");
  expect(file.patch).toContain("+Hello, shop");
  expect(model.requests[1].body).toMatch(/Greet the shop in the README\..*Append one line to the README\./);
  expect(model.requests.map(({ key }) => key)).toEqual([DUMMY_KEY, DUMMY_KEY, DUMMY_KEY]);

  // Turns count from the start of a conversation, so a copy of the card's begins at the second. OpenCode gets none.
  const read = { shell: "tail -1 README.md | tr a-z A-Z; touch README.md 2>&1" };
  const earlierTurns = agent === "opencode" ? [] : [{ say: "I remember nothing." }];
  model.script = inTurns(() => [...earlierTurns, read, { say: "It is the last line." }]);
  await card.say("/lane ask Where is the greeting?");
  expect(await card.replyWith("answer")).toContain("It is the last line.");
  expect(model.requests.at(-1).body).toMatch(/HELLO, SHOP.*Read-only file system/s);
  const [asked] = stage.inStore((store) => [...store.runs.since(0)]);
  expect(asked.conclusion.handoff.usage).toMatchObject({ inputTokens: 2 * TOKENS.input });

  model.script = inTurns(() => [{ say: "Forgotten." }, { say: "Unspoilt." }, { say: "Spoilt." }]);
  await card.say("/lane revise Check it again.");
  expect((await card.handsOff(2)).agent.summary).toBe("Unspoilt.");
  expect((await execa("grep", ["-rlF", DUMMY_KEY, stage.dataDir], { reject: false })).stdout).toBe("");
});

test("a budget stops Codex in the middle of its turn, long before it would report any tokens", async () => {
  const model = await scriptedModel(() => [{ shell: "echo more >> work.txt" }]);
  const budgets = { card: { tokens: 3 * (TOKENS.input + TOKENS.output) } };
  const config = { ...ALLOW_LIST.config, budgets, github: { progressEvery: "1s" } };
  const stage = await openStage({ ...ALLOW_LIST, config, lanes: { codex: realLane("codex", model.url) } });
  const card = await stage.shop.issue({ lane: "codex" });

  const handoff = await card.handsOff(1, "blocked");
  await card.says("spent its budget of tokens");
  expect(model.requests).toHaveLength(3);
  expect(handoff).toMatchObject({ outcome: "stopped", usage: { inputTokens: 3 * TOKENS.input } });
  expect(await stage.shop.file("work.txt", handoff.branch)).toContain("more\nmore\n");
  expect(stage.inStore((store) => store.pauses.all())).toEqual([]);
});

test.for(CLI_NAMES)(
  "the real %s is steered twice in its own conversation, and is told each steer once",
  async (agent) => {
    const waits = (word) => ({ shell: `echo ${word} >> work.txt; touch ${word}.log; sleep 600` });
    const model = await startModel(({ body }) => {
      if (!body.includes("Use red.")) return waits("green");
      if (!body.includes("Use blue.")) return waits("red");
      return body.includes("echo blue") ? { say: "It is blue." } : { shell: "echo blue >> work.txt" };
    });
    onTestFinished(model.close);
    const stage = await openStage({ ...ALLOW_LIST, lanes: { agent: realLane(agent, model.url) } });
    const repo = await stage.repo({ files: { ".gitignore": "*.log\n" } });
    const card = await repo.issue({ lane: "agent" });
    const workspace = join(stage.dataDir, "workspaces", `${(await repo.call("GET ")).id}`, `${card.number}`);
    const isLogged = async (text) =>
      !(await execa("grep", ["-rqF", text, join(stage.dataDir, "logs")], { reject: false })).failed;

    for (const [done, text] of [
      ["green", "Use red."],
      ["red", "Use blue."],
    ]) {
      await until(`${done} to be written`, () => existsSync(join(workspace, `${done}.log`)));
      // Codex reports a command only some time after it has begun. Until then, nothing shows that its model answered.
      if (agent === "codex") await until("Codex to report its command", () => isLogged(`echo ${done}`));
      await card.say(`/lane steer ${text}`);
    }

    const handoff = await card.handsOff();
    expect(handoff).toMatchObject({ attempt: 1, agent: { summary: "It is blue." }, steers: [{}, {}] });
    expect(await repo.file("work.txt", handoff.branch)).toBe("green\nred\nblue\n");
    const { body } = model.requests.at(-1);
    expect(body.match(/Use (?:red|blue)\./g)).toEqual(["Use red.", "Use blue."]);
    expect(body).toContain("echo green");
    expect(handoff.usage.inputTokens).toBe(4 * TOKENS.input);
  },
);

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
