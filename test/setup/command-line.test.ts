import { readdirSync } from "node:fs";
import { describe, expect, it, onTestFinished } from "vitest";
import { parseCardName, parseRepositoryName } from "../../src/cli/options.ts";
import { startSimulator } from "../../src/simulator/index.ts";
import { folderWith } from "../config/folder.ts";
import { laneway } from "./command-line.ts";

describe("the command line", () => {
  it("leads from start to init, with no stack", async () => {
    const { exitCode, stdout, stderr } = await laneway(["start"]);
    expect({ exitCode, stdout }).toEqual({ exitCode: 1, stdout: "" });
    expect(stderr).toMatch(/^error: There is no \S+laneway.yml. Run "laneway init"[^\n]*$/);
  });

  it.each([
    ["with webhooks and no secret", { APP_ID: "1" }, "WEBHOOK_SECRET"],
    ["as an App that GitHub does not know", { APP_ID: "9", WEBHOOK_SECRET: "hush" }, "not found. Check APP_ID"],
  ])("refuses to start %s", async (_, variables, advice) => {
    const simulator = await startSimulator({ dir: folderWith() });
    onTestFinished(() => simulator.close());
    const cwd = folderWith({ "laneway.yml": "dataDir: data\nallowTempDataDir: true\nsandbox: none" });
    const env = {
      ...variables,
      PRIVATE_KEY_PATH: simulator.info.privateKeyPath,
      GITHUB_API_URL: simulator.info.apiUrl,
    };
    expect(await laneway(["start"], { cwd, env })).toMatchObject({
      exitCode: 1,
      stderr: expect.stringContaining(advice),
    });
  });

  it("looks a schedule's lane up in the operator's file", async () => {
    const cwd = folderWith({
      "laneway.yml": "dataDir: ./data\nallowTempDataDir: true\nlanes: { codex: { agent: codex } }",
      ".github/laneway.yml": "defaultLane: Codex\nschedules:\n  deps: { cron: '@daily', title: Update, lane: codx }",
    });
    expect(await laneway(["validate", ".github/laneway.yml"], { cwd })).toMatchObject({
      exitCode: 1,
      stderr: expect.stringMatching(/^\S+:3: schedules.deps.lane: .* no lane "codx". Did you mean "codex"\?\nIt was/),
    });
  });

  it("validates a file as the kind that its folder suggests", async () => {
    const cwd = folderWith({ ".github/laneway.yml": "setup: npm ci" });
    const [fitting, misread] = await Promise.all([
      laneway(["validate", ".github/laneway.yml"], { cwd }),
      laneway(["validate", ".github/laneway.yml", "--as", "operator", "--json"], { cwd }),
    ]);
    expect(fitting).toMatchObject({ exitCode: 0, stdout: ".github/laneway.yml is a valid repository's file." });
    expect(misread.exitCode).toBe(1);
    expect(JSON.parse(misread.stdout)).toMatchObject({
      valid: false,
      problems: [expect.stringContaining(":1: setup:")],
    });
  });

  it("names the flag for a question that it cannot ask", async () => {
    const cwd = folderWith();
    const { exitCode, stderr } = await laneway(["init"], { cwd });
    expect(stderr).toContain("Answer with --webhook-url, --proxy-url or --no-webhooks");
    expect([exitCode, readdirSync(cwd)]).toEqual([1, []]);
  });

  it("serves a simulated GitHub until it is stopped", async () => {
    const simulate = laneway(["simulate", "--dir", "github"]);
    const { apiUrl, repo } = JSON.parse(await simulate.printed(/^.*\n/));
    expect(await (await fetch(`${apiUrl}/repos/${repo}`)).json()).toMatchObject({ full_name: "acme/shop" });
    simulate.kill("SIGINT");
    expect((await simulate).exitCode).toBe(0);
  });

  it("reads cards and repositories by name or by address", () => {
    const card = { repository: "acme/shop.js", number: 12 };
    expect(parseCardName("acme/shop.js#12")).toEqual(card);
    expect(parseCardName("https://github.com/acme/shop.js/issues/12#issuecomment-3")).toEqual(card);
    expect(parseRepositoryName("https://github.com/acme/shop.git")).toBe("acme/shop");
    expect(() => parseCardName("shop#12")).toThrow("OWNER/REPO#N");
  });
});
