import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { afterEach, beforeEach, describe, expect, it, vi } from "vitest";
import { environmentSchema, loadEnvironment } from "../../src/config/environment.ts";
import { loadOperatorConfig, parseOperatorConfig } from "../../src/config/load.ts";
import { siteOf } from "../../src/setup/clients.ts";
import { initialise } from "../../src/setup/init/index.ts";
import { type Simulator, startSimulator } from "../../src/simulator/index.ts";
import { folderWith } from "../config/folder.ts";
import { openRegistration } from "./browser.ts";

const MACHINE = {
  findAgents: () => [{ agent: "claude-code", keyVariable: "ANTHROPIC_API_KEY" }],
  createSandbox: async () => ({ kind: "bubblewrap" }),
  tryLane: async () => null,
};

let simulator: Simulator;

beforeEach(async () => {
  for (const name of [...Object.keys(environmentSchema.shape), "ANTHROPIC_API_KEY"]) vi.stubEnv(name, undefined);
  vi.stubEnv("XDG_DATA_HOME", "/var/lib");
  simulator = await startSimulator({ dir: folderWith() });
  vi.spyOn(process, "cwd").mockReturnValue(folderWith());
});
afterEach(async () => {
  await simulator.close();
  vi.unstubAllEnvs();
  vi.restoreAllMocks();
});

/** Starts init, which gets `answers` to its questions in turn and then the usual ones. */
function startInit({ folder = folderWith(), flags = {}, answers = [], machine = {} }) {
  const config = join(folder, "laneway.yml");
  const said = [];
  const dialogue = {
    say: (text) => said.push(text),
    ask: async (question) => said.push(question.text) && (answers.shift() ?? question.usual),
  };
  const given = { config, webhooks: true, sandbox: true, port: 0, apiUrl: simulator.info.apiUrl, ...flags };
  const finished = initialise(given, { ...MACHINE, ...machine }, dialogue).then(() => said.join("\n"));
  const link = () =>
    vi.waitUntil(() => /http\S+state=\S+/.exec(said.join("\n"))?.[0], { timeout: 20_000, interval: 5 });
  return { folder, config, finished, link };
}

async function completeInit(options) {
  const init = startInit(options);
  const form = await openRegistration(await init.link());
  await form.submit();
  return { ...init, form, output: await init.finished };
}

describe("laneway init", () => {
  it.each([
    ["3.15.9", [], true],
    ["3.18.1", [], false],
    ["3.19.0", ["issue_dependencies"], false],
  ])(
    "asks Enterprise Server %s only for events that it has, and ends by offering verify",
    async (serverVersion, events, tooOld) => {
      await simulator.close();
      simulator = await startSimulator({ dir: folderWith(), serverVersion });
      const { form, output } = await completeInit({ flags: { org: "acme" } });
      expect(form.manifest.default_events.filter((event) => /sub_issues|dependencies/.test(event))).toEqual(events);
      expect(form.manifest.default_permissions.members).toBe("read");
      expect(output.includes("older than 3.16")).toBe(tooOld);
      expect(output.split("\n").at(-1)).toContain("laneway verify acme/SCRATCH");
    },
  );

  it("asks until it understands, registers a private App and keeps its secrets private", async () => {
    const receiver = simulator.info.apiUrl;
    const answers = ["laneway.example.com", receiver, "API key", "acme", "Shop <bot>", "no"];
    const { folder, config, form, output } = await completeInit({
      answers,
      flags: { apiUrl: `${simulator.info.apiUrl}/api/v3` },
    });

    expect(form.action).toContain("/organizations/acme/settings/apps/new?state=");
    expect(form.manifest).toMatchObject({
      name: "Shop <bot>",
      public: false,
      hook_attributes: { url: `${receiver}/api/github/webhooks`, active: true },
    });
    expect(form.manifest.default_permissions).not.toHaveProperty("workflows");
    expect(loadOperatorConfig(config)).toMatchObject({
      webhooks: true,
      sandbox: "auto",
      egress: "allow-list",
      lanes: { claude: { agent: "claude-code", billing: "api-key", env: ["ANTHROPIC_API_KEY"] } },
    });
    expect(loadEnvironment(config)).toMatchObject({
      apiUrl: `${simulator.info.apiUrl}/api/v3`,
      webhookSecret: expect.any(String),
    });
    const secrets = readdirSync(folder).filter((name) => name !== "laneway.yml");
    expect(secrets.map((name) => statSync(join(folder, name)).mode & 0o777)).toEqual([0o600, 0o600]);
    expect(output).toMatch(/Put ANTHROPIC_API_KEY in .env\n.*laneway board init acme\/shop/);
  });

  it("polls by default, keeps what .env held, and changes nothing when it is run again", async () => {
    const folder = folderWith({ ".env": "MODEL_KEY=abc" });
    const { config, form, output } = await completeInit({ folder, flags: { personal: true, workflows: true } });
    expect(form.manifest).toMatchObject({
      hook_attributes: { active: false },
      default_permissions: { workflows: "write" },
    });
    expect(loadOperatorConfig(config).webhooks).toBe(false);
    expect(loadEnvironment(config)).toMatchObject({ webhookSecret: undefined, variables: { MODEL_KEY: "abc" } });
    expect(output).toContain("laneway login claude");

    const files = () => readdirSync(folder).map((name) => readFileSync(join(folder, name), "utf8"));
    const before = files();
    expect(await startInit({ folder }).finished).toMatch(/Keeping .*laneway.yml.*\nKeeping App \d+/);
    expect(files()).toEqual(before);
  });

  it("takes a code only with its own state, and survives a wrong one", async () => {
    const init = startInit({ flags: { org: "acme", webhooks: false } });
    const link = await init.link();
    expect((await fetch(new URL("/", link))).status).toBe(403);

    const back = (await (await openRegistration(link)).submit("manual")).headers.get("location");
    expect((await fetch(back.replace(/state=[\w-]+/, "state=other"))).status).toBe(403);
    expect((await fetch(back.replace(/code=\w+/, "code=other"))).status).toBe(502);
    expect(readFileSync(join(init.folder, ".env"), "utf8")).toBe("");

    await fetch(back);
    expect(await init.finished).toContain("The App is installed");
  });

  it.each([
    ["no", "auto"],
    ["yes", "none"],
  ])("explains a broken sandbox, and on %j writes %j", async (answer, sandbox) => {
    const { appId, privateKeyPath, apiUrl } = simulator.info;
    const folder = folderWith({
      ".env": `APP_ID=${appId}\nPRIVATE_KEY_PATH=${privateKeyPath}\nGITHUB_API_URL=${apiUrl}`,
    });
    const machine = { findAgents: () => [], createSandbox: () => Promise.reject(new Error("Install bubblewrap.")) };
    const init = startInit({ folder, machine, answers: [answer] });

    expect(await init.finished).toMatch(/No agent CLI.*\nInstall bubblewrap/);
    expect(loadOperatorConfig(init.config)).toMatchObject({ sandbox, egress: "open", lanes: {} });
  });

  it("writes a lane that cannot run only as a comment, which works once its marks are removed", async () => {
    const { appId, privateKeyPath, apiUrl } = simulator.info;
    const folder = folderWith({
      ".env": `APP_ID=${appId}\nPRIVATE_KEY_PATH=${privateKeyPath}\nGITHUB_API_URL=${apiUrl}`,
    });
    const machine = {
      findAgents: () => [{ agent: "codex" }, { agent: "gemini" }],
      tryLane: async (lane) => (lane === "codex" ? "bwrap: no\rsandbox: none\nAllow namespaces." : null),
    };
    const init = startInit({ folder, machine });

    expect(await init.finished).toMatch(/The lane codex cannot run here.*Allow namespaces.*lane:gemini/s);
    expect(Object.keys(loadOperatorConfig(init.config).lanes)).toEqual(["gemini"]);
    const mended = readFileSync(init.config, "utf8").replace(/# (codex:| {2}agent| {2}billing)/g, "$1");
    expect(parseOperatorConfig(mended, init.config).lanes.codex.agent).toBe("codex");
  });

  it("stops before registering anything that would clash with what is there", async () => {
    const stray = startInit({ folder: folderWith({ ".env": "WEBHOOK_SECRET=old" }) });
    await expect(stray.finished).rejects.toThrow("WEBHOOK_SECRET is set, but APP_ID is not");
    expect(existsSync(stray.config)).toBe(false);

    const hooked = startInit({ folder: folderWith({ "laneway.yml": "" }), flags: { webhooks: false } });
    await expect(hooked.finished).rejects.toThrow("has webhooks on");
  });

  it("takes answers and paths as people type them", async () => {
    vi.stubEnv("HOME", "/home/operator");
    const answers = ["None", "subscription", "NONE"];
    const { config, form } = await completeInit({ answers, flags: { dataDir: "~/lanes" } });
    expect(form.action).not.toContain("organizations");
    expect(loadOperatorConfig(config)).toMatchObject({ webhooks: false, dataDir: "/home/operator/lanes" });
  });

  it("takes a data folder in a temp folder only with the flag that its refusal names", async () => {
    const dataDir = folderWith();
    await expect(startInit({ flags: { dataDir } }).finished).rejects.toThrow(
      /^The data folder .*--allow-temp-data-dir/,
    );
    const { config, output } = await completeInit({
      flags: { dataDir, allowTempDataDir: true },
      machine: { findAgents: () => [] },
    });
    expect(loadOperatorConfig(config).dataDir).toBe(dataDir);
    expect(output).toMatch(/1\. Add a lane to .* or any program/);
  });

  it("says what to do about a name or a key that GitHub would not take", async () => {
    await expect(startInit({ flags: { name: "x".repeat(35) } }).finished).rejects.toThrow("--name: Use from 1 to 34");

    const { privateKeyPath, apiUrl } = simulator.info;
    const folder = folderWith({ ".env": `APP_ID=99\nPRIVATE_KEY_PATH=${privateKeyPath}\nGITHUB_API_URL=${apiUrl}` });
    await expect(startInit({ folder }).finished).rejects.toThrow(/not accept this key for App 99.*\nCheck APP_ID/);
  });

  it.each([
    ["https://api.github.com", "https://github.com"],
    ["https://api.acme.ghe.com", "https://acme.ghe.com"],
    ["https://api.example.com/api/v3", "https://api.example.com"],
  ])("finds the site of %s", (apiUrl, site) => {
    expect(siteOf(apiUrl)).toBe(site);
  });
});
