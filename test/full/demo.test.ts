import { chmodSync, mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { networkInterfaces } from "node:os";
import { join, resolve } from "node:path";
import { LLMock } from "@copilotkit/aimock";
import { execa } from "execa";
import { beforeAll, describe, expect, it, onTestFinished, vi } from "vitest";
import { folderWith } from "../config/folder.ts";
import { barePath, laneway } from "../setup/command-line.ts";

const AGENTS = resolve("test/full/agents/node_modules/.bin");
const SYSTEM = process.env.PATH;

/** Answers `login` and `exec` as Codex does, and works only where it has been signed in. */
const SIGNED_IN_CODEX = `#!/bin/sh
case $1 in
  --version) echo "codex 1.0.0" ;;
  login) echo "Signing in"; echo token > "$CODEX_HOME/auth.json" ;;
  exec) cat > /dev/null; test -f "$CODEX_HOME/auth.json" && echo worked > seen.txt && echo '{"type":"turn.completed"}' ;;
esac
`;

/** Not under /tmp, where Codex refuses to keep its helpers. */
function lastingHome() {
  const home = mkdtempSync("/var/tmp/laneway-home-");
  onTestFinished(() => rmSync(home, { recursive: true, force: true }));
  return home;
}

async function ownRepository(files) {
  const cwd = folderWith(files);
  const identity = { GIT_AUTHOR_NAME: "maintainer", GIT_COMMITTER_NAME: "maintainer", EMAIL: "maintainer@example.com" };
  const shell = async (line) => (await execa(line, { cwd, shell: true, env: identity })).stdout;
  await shell("git init --initial-branch trunk && git add . && git commit --message Start");
  return { cwd, shell };
}

beforeAll(() => {
  const outward = Object.values(networkInterfaces())
    .flat()
    .filter((address) => !address.internal);
  expect(outward, 'Real agents run only without a network: use "npm run test:full".').toEqual([]);
});

describe("laneway demo", () => {
  it("has the real Codex work on a copy of a repository, and says how to take the commit", async () => {
    const model = new LLMock({ port: 0, host: "127.0.0.1" });
    const edit = { name: "exec_command", arguments: JSON.stringify({ cmd: "echo hello > greeting.txt" }) };
    model.addFixture({ match: { toolName: "exec_command", sequenceIndex: 0 }, response: { toolCalls: [edit] } });
    model.addFixture({ match: { predicate: () => true }, response: { content: "Greeted." } });
    await model.start();
    onTestFinished(() => model.stop());

    const settings = "base: trunk\nreviewLane: other\nchecks: { greets: grep hello greeting.txt }";
    const { cwd, shell } = await ownRepository({ "greeting.txt": "hi\n", ".github/laneway.yml": settings });
    const state = () => shell("git status --short && git for-each-ref && git count-objects");
    const before = await state();

    const flags = [
      "--repo",
      ".",
      "--agent",
      "codex",
      "--task",
      "Say hello",
      "--model",
      "gpt-5.5",
      "--base-url",
      `${model.url}/v1`,
    ];
    const env = { PATH: `${AGENTS}:${SYSTEM}`, HOME: lastingHome(), OPENAI_API_KEY: "dummy-key-for-tests" };
    const { exitCode, stdout, stderr } = await laneway(["demo", ...flags], { cwd, env });

    expect({ exitCode, stderr }).toEqual({ exitCode: 0, stderr: "" });
    expect(stdout).toMatch(/Sandbox: bubblewrap.\ncodex is billed to the key in OPENAI_API_KEY[\s\S]*greets passed/);
    expect(await state()).toBe(before);

    await shell(stdout.split("\n").at(-1));
    expect(await shell("git diff --name-only HEAD~ && git rev-list --count HEAD")).toBe("greeting.txt\n2");
    expect(readFileSync(join(cwd, "greeting.txt"), "utf8")).toBe("hello\n");
  });

  it("signs a subscription in once, and never runs an agent unconfined unless told to", async () => {
    const bin = folderWith({ codex: SIGNED_IN_CODEX });
    chmodSync(join(bin, "codex"), 0o755);
    const env = { PATH: `${bin}:${SYSTEM}`, HOME: lastingHome() };
    const demo = (more) => laneway(["demo", "--agent", "codex"], { env: { ...env, ...more } });

    const [first, second] = [await demo(), await demo()];
    expect([first.stderr, second.stderr]).toEqual(["", ""]);
    expect(first.stdout).toMatch(/Signing in[\s\S]*\+worked/);
    expect(second.stdout).toMatch(/login from an earlier demo[\s\S]*\+worked/);
    expect(second.stdout).not.toContain("Signing in");
    expect(await demo({ PATH: `${bin}:${barePath()}` })).toMatchObject({
      exitCode: 1,
      stderr: expect.stringContaining("--no-sandbox"),
    });
  });

  it("fails, in the card's own words, when the card does not reach review", async () => {
    const bin = folderWith({ codex: SIGNED_IN_CODEX });
    chmodSync(join(bin, "codex"), 0o755);
    const { cwd } = await ownRepository({ ".github/laneway.yml": "setup: echo no toolchain; exit 1" });
    const env = { PATH: `${bin}:${SYSTEM}`, HOME: lastingHome() };

    const { exitCode, stdout, stderr } = await laneway(["demo", "--repo", cwd, "--agent", "codex", "--task", "Tidy"], {
      env,
    });
    expect([exitCode, stdout]).toEqual([1, expect.stringMatching(/\[Blocked\][\s\S]*no toolchain/)]);
    expect(stderr).toMatch(/did not reach review. It says:[\s\S]*could not be set up/);
  });

  it("serves a board with a card in every column until it is stopped", async () => {
    const temp = folderWith();
    const demo = laneway(["demo", "--serve"], { env: { PATH: SYSTEM, TMPDIR: temp } });
    const link = await demo.printed(/http\S+(?=\n)/);
    const [folder] = readdirSync(temp).filter((name) => name.startsWith("laneway-demo-"));
    const cwd = folderWith({ "laneway.yml": `dataDir: ${join(temp, folder, "data")}\nallowTempDataDir: true` });

    await vi.waitFor(
      async () => {
        const { columns } = JSON.parse((await laneway(["board", "--json"], { cwd })).stdout);
        expect(columns.map(({ cards }) => cards.length)).toEqual([2, 1, 2, 2, 2, 1, 2]);
      },
      { timeout: 90_000, interval: 1000 },
    );
    expect((await fetch(link, { redirect: "manual" })).status).toBeLessThan(400);

    demo.kill("SIGINT");
    expect(await demo).toMatchObject({ exitCode: 0, stderr: "" });
    expect(readdirSync(temp)).toEqual([]);
  });
});
