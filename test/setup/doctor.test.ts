import { generateKeyPairSync } from "node:crypto";
import { once } from "node:events";
import { chmodSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { Octokit } from "@octokit/rest";
import { afterEach, beforeEach, describe, expect, it, onTestFinished, vi } from "vitest";
import { stringify } from "yaml";
import { environmentSchema } from "../../src/config/environment.ts";
import { DEFAULT_REPOSITORY_CONFIG } from "../../src/config/repository.ts";
import { installationVerdict } from "../../src/setup/doctor/app.ts";
import { diagnose } from "../../src/setup/doctor/index.ts";
import { readManifest } from "../../src/setup/manifest.ts";
import { startSimulator } from "../../src/simulator/index.ts";
import { folderWith } from "../config/folder.ts";

const SHOP = { owner: "acme", repo: "shop" };
const { lanePrefix, ...COLUMN_LABELS } = DEFAULT_REPOSITORY_CONFIG.labels;
const COLUMNS = Object.values(DEFAULT_REPOSITORY_CONFIG.columns);
const COMMITTER = { name: "Laneway", email: "laneway@example.com" };
const MACHINE = {
  minimumGitVersion: "2.38",
  gitVersion: async () => ({ version: "2.45.0", supported: true }),
  createSandbox: async ({ config }) => ({ kind: config.sandbox === "none" ? "none" : "bubblewrap" }),
  laneHome: (_lane, config) => config.dataDir,
  describeLane: async () => ({ program: "/usr/bin/codex", version: "1.2.3", billing: "subscription", problem: null }),
  tryLane: async () => null,
};

beforeEach(() => {
  for (const name of Object.keys(environmentSchema.shape)) vi.stubEnv(name, undefined);
});
afterEach(() => vi.unstubAllEnvs());

/** A set-up on a simulated GitHub, whose webhooks get `receiver.status` for an answer. */
async function setUp(simulatorOptions = {}) {
  const receiver = { status: 200 };
  const server = createServer((_request, response) => response.writeHead(receiver.status).end());
  await once(server.listen(0, "127.0.0.1"), "listening");
  const webhookUrl = `http://127.0.0.1:${server.address().port}`;
  const simulator = await startSimulator({ dir: folderWith(), webhookUrl, ...simulatorOptions });
  onTestFinished(() => simulator.close().finally(() => server.close()));

  const { apiUrl, appId, privateKeyPath, webhookSecret, tokens } = simulator.info;
  const maintainer = new Octokit({ baseUrl: apiUrl, auth: tokens.maintainer });
  const folder = folderWith();
  let sha: string | undefined;

  async function commitSettings(text) {
    const file = { ...SHOP, path: ".github/laneway.yml", message: "Configure", content: btoa(text), sha };
    sha = (await maintainer.repos.createOrUpdateFileContents(file)).data.content.sha;
  }

  /** Each finding as one line, by its check. */
  async function doctor({ config = {}, variables = {}, machine = {}, mode = 0o600 } = {}) {
    const usual = { dataDir: "data", allowTempDataDir: true, minFreeDiskMb: 1, lanes: { codex: { agent: "codex" } } };
    const app = {
      APP_ID: appId,
      PRIVATE_KEY_PATH: privateKeyPath,
      WEBHOOK_SECRET: webhookSecret,
      GITHUB_API_URL: apiUrl,
    };
    writeFileSync(join(folder, "laneway.yml"), stringify({ ...usual, ...config }));
    writeFileSync(
      join(folder, ".env"),
      Object.entries({ ...app, ...variables })
        .map((pair) => pair.join("="))
        .join("\n"),
    );
    chmodSync(join(folder, ".env"), mode);
    await simulator.idle();

    const lines = {};
    for await (const { check, status, message, fix } of diagnose(join(folder, "laneway.yml"), {
      ...MACHINE,
      ...machine,
    })) {
      lines[check] = [status, message, fix].filter(Boolean).join(" | ");
    }
    return lines;
  }
  return { simulator, world: simulator.world, receiver, maintainer, commitSettings, doctor };
}

describe("laneway doctor", () => {
  it("passes a sound set-up, and changes nothing on GitHub", async () => {
    const { simulator, world, maintainer, commitSettings, doctor } = await setUp();
    for (const name of [...Object.values(COLUMN_LABELS), "Lane:Codex"])
      await maintainer.issues.createLabel({ ...SHOP, name });
    await commitSettings(`defaultLane: codex\nproject: ${world.addProject({ columns: COLUMNS }).url}`);

    const lines = await doctor({ config: { egress: "allow-list" } });
    expect(Object.keys(lines)).toHaveLength(19);
    expect(Object.values(lines).filter((line) => !line.startsWith("ok"))).toEqual([
      expect.stringContaining("temp folder"),
    ]);
    expect(lines["lane codex"]).toBe("ok | /usr/bin/codex, 1.2.3, billed by subscription.");
    expect(simulator.requests.filter((request) => request.write)).toEqual([]);
    expect(world.unsupported).toEqual([]);
  });

  it("finds what is wrong with the machine", async () => {
    const { doctor } = await setUp();
    const machine = {
      gitVersion: async () => ({ version: "2.30.1", supported: false }),
      createSandbox: () => Promise.reject(new Error("Install bubblewrap.")),
      describeLane: async () => ({ program: null, version: null, billing: null, problem: "Install codex." }),
    };
    const broken = await doctor({ machine, config: { dataDir: ".env/data", minFreeDiskMb: 2 ** 40 }, mode: 0o644 });
    expect(broken.git).toBe("failed | Version 2.30.1 is too old. | Install git 2.38 or later, on the PATH.");
    expect(broken.sandbox).toMatch(/^failed \| Install bubblewrap/);
    expect(broken["data folder"]).toMatch(/^failed .*ENOTDIR.*Set "dataDir"/);
    expect(broken.disk).toMatch(/^failed .*no run starts.*minFreeDiskMb/);
    expect(broken["lane codex"]).toBe("failed | It cannot run. | Install codex.");
    expect(broken["secret files"]).toMatch(/^warning .*\.env.*chmod 600/);

    const bare = await doctor({ machine: { gitVersion: async () => null }, config: { lanes: {}, sandbox: "none" } });
    expect(bare.git).toMatch(/^failed \| git cannot be run/);
    expect(bare.lanes).toMatch(/^failed \| There are none/);
    expect(bare.egress).toMatch(/^warning .*send its key and the repository anywhere.*egress: allow-list/);
    expect(bare.sandbox).toMatch(/^warning .*can read the App's key/);

    const keyless = await doctor({ config: { lanes: { codex: { agent: "codex", env: ["UNSET_KEY"] } } } });
    expect(keyless["lane codex"]).toMatch(/^warning \| UNSET_KEY is not set/);
    const refusing = {
      tryLane: async () => "Allow namespaces.",
      checkLimits() {
        throw new Error("No group.\nDelegate a group.");
      },
    };
    const lanes = { codex: { agent: "codex", limits: { memoryMb: 4096 } } };
    const unfit = await doctor({ machine: refusing, config: { lanes } });
    expect(unfit["lane codex"]).toBe("failed | It cannot run. | Allow namespaces.");
    expect(unfit.limits).toMatch(/^warning .*would refuse to start from this terminal.*Delegate a group/);
    const cutOff = { egress: "allow-list", lanes: { goose: { agent: "acp", command: ["goose", "acp"] } } };
    expect((await doctor({ config: cutOff }))["lane goose"]).toMatch(/^warning .*Add that host to "hosts"/);
    const signedOut = await doctor({ machine: { laneHome: (lane, config) => join(config.dataDir, lane) } });
    expect(signedOut["lane codex"]).toMatch(/^warning .*not yet signed in.*laneway login codex/);
    expect((await doctor({ config: { sandbx: "auto" } })).config).toMatch(/^failed .*Did you mean "sandbox"/);
  });

  it("finds what is wrong with the App's key, secret and address", async () => {
    const { simulator, doctor } = await setUp();
    const otherKey = generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({
      type: "pkcs1",
      format: "pem",
    });
    expect((await doctor({ variables: { APP_ID: "" } }))["App key"]).toMatch(/^failed .*laneway init/);
    expect((await doctor({ variables: { PRIVATE_KEY: btoa(otherKey) } }))["App key"]).toMatch(
      /^failed .*does not accept/,
    );
    expect((await doctor({ variables: { WEBHOOK_SECRET: "" } }))["webhook secret"]).toMatch(/^failed .*not set/);
    expect(await doctor({ variables: { WEBHOOK_SECRET: "" }, config: { webhooks: false } })).not.toHaveProperty(
      "webhook secret",
    );

    simulator.setFaults({ offline: true });
    expect((await doctor())["App key"]).toMatch(/^failed .*cannot be reached.*GITHUB_API_URL/);
  });

  it("finds missing permissions and events", async () => {
    const lines = await (await setUp({ permissions: { contents: "read", statuses: "none" } })).doctor();
    expect(lines.permissions).toMatch(
      /^failed \| The App lacks contents: write, statuses: read.*acme\/settings\/apps\/laneway/,
    );
    expect(lines.events).toMatch(/^warning \| The App is not subscribed to status,/);
  });

  it("finds permissions that an installation has yet to accept", () => {
    const permissions = readManifest().default_permissions;
    const installation = { suspended_at: null, html_url: "its page", permissions: { ...permissions, checks: "read" } };
    expect(installationVerdict(installation, { permissions }, 1)).toEqual({
      status: "failed",
      message: "It has not accepted checks: write.",
      fix: "Accept them at its page.",
    });
  });

  it("reads the recent webhook deliveries", async () => {
    const { receiver, maintainer, doctor } = await setUp();
    async function afterDelivery(status) {
      receiver.status = status;
      await maintainer.issues.create({ ...SHOP, title: "A task" });
      return (await doctor())["webhook deliveries"];
    }
    expect((await doctor())["webhook deliveries"]).toMatch(/^warning \| GitHub has sent no webhook/);
    expect(await afterDelivery(400)).toMatch(/^failed .*The signature was refused/);
    expect(await afterDelivery(502)).toMatch(/^failed \| 2 of the last 2 .*can reach the webhook URL/);
    expect(await afterDelivery(200)).toMatch(/^ok .*but the newest did/);
  });

  it("only warns of a delivery that the App's set-up sent before Laneway ran", async () => {
    const { receiver, world, doctor } = await setUp();
    receiver.status = 502;
    world.suspend();
    expect((await doctor())["webhook deliveries"]).toMatch(
      /^warning \| GitHub has sent only the webhooks from setting up the App.*label an issue/,
    );
  });

  it("finds an App that is not at work anywhere", async () => {
    const { world, doctor } = await setUp();
    expect((await doctor({ config: { serve: ["other"] } }))["installation acme"]).toMatch(/^warning \| None of its/);
    world.suspend();
    expect((await doctor())["installation acme"]).toMatch(/^failed \| It is suspended/);
    world.uninstall();
    expect((await doctor()).installation).toMatch(/^failed .*apps\/laneway\/installations\/new/);
  });

  it("finds what is wrong with a repository's config, labels and branches", async () => {
    const { world, commitSettings, doctor } = await setUp();
    await commitSettings("chekcs: {}");
    const mistyped = await doctor();
    expect(mistyped["acme/shop config"]).toMatch(/^failed \| .github\/laneway.yml:1: chekcs/);
    expect(mistyped["acme/shop labels"]).toMatch(
      /^warning \| Missing: board:backlog.*lane:codex.*board init acme\/shop/,
    );

    await commitSettings("reviewLane: codx\nbase: develop");
    const misnamed = await doctor();
    expect(misnamed["acme/shop config"]).toMatch(/^failed .*"codx".*Did you mean "codex"/);
    expect(misnamed["acme/shop branches"]).toMatch(/^failed \| There is no branch develop/);

    await commitSettings("branch: agent/{number}");
    world.setBranchRules([{ pattern: "agent/*", type: "creation" }]);
    expect((await doctor())["acme/shop branches"]).toMatch(
      /^warning \| Rules will refuse pushes to agent\/1: creation/,
    );
    world.setBranchRules([{ pattern: "*", type: "required_signatures" }]);
    expect((await doctor())["acme/shop branches"]).toMatch(/^warning .*must be signed/);
  });

  it.each([false, true])("sees that the base demands signatures (classic protection: %s)", async (classic) => {
    const { world, doctor } = await setUp();
    world.setBranchRules([{ pattern: "main", type: "required_signatures", classic }]);
    expect((await doctor())["acme/shop branches"]).toMatch(/^warning \| Commits merged into main must be signed/);
    expect((await doctor({ config: { signing: { key: "key" }, committer: COMMITTER } }))["acme/shop branches"]).toMatch(
      /^ok/,
    );
  });

  it("holds a card's branch name, message and email against the rules", async () => {
    const { world, commitSettings, doctor } = await setUp();
    const rule = (pattern, type, operator, text, negate) => ({
      pattern,
      type,
      parameters: { operator, pattern: text, negate },
    });
    const rules = [
      rule("main", "branch_name_pattern", "starts_with", "main"),
      rule("*/*", "branch_name_pattern", "starts_with", "feature/"),
      rule("main", "commit_message_pattern", "regex", "(?i)\\AFEAT: "),
      rule("main", "commit_author_email_pattern", "contains", "noreply", true),
      rule("*", "committer_email_pattern", "ends_with", "@example.com"),
    ];
    world.setBranchRules(rules);
    expect((await doctor())["acme/shop branches"].split("\n")).toEqual([
      `warning | A card's branch name must start with "feature/". Laneway's is like "laneway/1-example".`,
      expect.stringMatching(/^The email of a commit on laneway.* must end with "@example.com".*laneway\[bot\]@users/),
      expect.stringMatching(/^The message of a commit merged into main must match/),
      expect.stringMatching(
        /^The email .* into main must not contain "noreply".*"branch".*"committer".*"commitMessage"/,
      ),
    ]);
    await commitSettings('branch: feature/{number}\ncommitMessage: "feat: {title}"');
    const examine = async () => (await doctor({ config: { committer: COMMITTER } }))["acme/shop branches"];
    expect(await examine()).toMatch(/^ok/);
    world.setBranchRules([rule("main", "commit_message_pattern", "regex", "[[:alpha:]]")]);
    expect(await examine()).toMatch(/^warning .*cannot judge/);
  });

  it("only warns of a missing members: read", async () => {
    const older = await setUp({ permissions: { members: "none" } });
    expect((await older.doctor()).permissions).toMatch(/^warning \| The App lacks members: read, so no team/);
    const { world, doctor } = await setUp();
    world.withholdPermission("members");
    expect(await doctor()).toMatchObject({
      "installation acme": expect.stringMatching(/^warning \| It has not accepted members: read/),
      "acme/shop branches": expect.stringMatching(/^ok/),
    });
  });

  it.each([
    ["3.16.0", /^ok/],
    ["3.9.2", /^warning .*older than 3.16/],
  ])("judges Enterprise Server %s, and asks for no event that it lacks", async (serverVersion, verdict) => {
    const { server, events } = await (await setUp({ serverVersion })).doctor();
    expect([server, events]).toEqual([expect.stringMatching(verdict), expect.stringMatching(/^ok/)]);
  });

  it("finds what is wrong with a project", async () => {
    const { simulator, world, commitSettings, doctor } = await setUp();
    async function withProject(url, variables) {
      await commitSettings(`project: ${url}`);
      return (await doctor({ variables }))["acme/shop project"];
    }
    const { url } = world.addProject();
    expect(await withProject(url)).toMatch(/^failed .*lacks Backlog, Waiting.*board init/);
    expect(await withProject(`${url}9`)).toMatch(/^failed .*cannot be read[\s\S]*Projects permission/);

    const personal = world.addProject({ owner: "maintainer", columns: COLUMNS }).url;
    expect(await withProject(personal)).toMatch(/^failed .*personal account.*PROJECTS_TOKEN/);
    expect(await withProject(`${personal}/views/1`, { PROJECTS_TOKEN: simulator.info.tokens.maintainer })).toMatch(
      /^ok/,
    );
  });
});
