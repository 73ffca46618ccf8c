import { readFileSync } from "node:fs";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { operatorSchema } from "../../../src/config/operator.ts";
import { verify } from "../../../src/setup/verify/index.ts";
import { startSimulator } from "../../../src/simulator/index.ts";
import { folderWith } from "../../config/folder.ts";
import { laneway } from "../../setup/command-line.ts";

const PACE = { writeGap: "0s", readLag: "0s", retryAfter: "10ms" };

async function setUp(options = {}) {
  const simulator = await startSimulator({ dir: folderWith(), ...options });
  onTestFinished(() => simulator.close());
  const { apiUrl, appId, privateKeyPath, webhookSecret, tokens } = simulator.info;
  const environment = { apiUrl, appId, webhookSecret, privateKey: readFileSync(privateKeyPath, "utf8") };

  async function asMaintainer(path, method = "GET", body = undefined) {
    const headers = { authorization: `Bearer ${tokens.maintainer}` };
    return (await fetch(apiUrl + path, { method, headers, body: JSON.stringify(body) })).json();
  }
  const names = async (path, key) => (await asMaintainer(path)).map((each) => each[key]);

  return {
    simulator,
    world: simulator.world,
    writes: () => simulator.requests.filter(({ write }) => write),
    configure: (text) =>
      asMaintainer("/repos/acme/shop/contents/.github/laneway.yml", "PUT", { message: "Set", content: btoa(text) }),
    /** Open issues, pull requests and projects, labels, and branches besides main. */
    leftovers: async () => [
      ...(await names("/repos/acme/shop/issues", "title")),
      ...(await names("/repos/acme/shop/labels", "name")),
      ...(await names("/repos/acme/shop/branches", "name")).filter((name) => name !== "main"),
      ...(await asMaintainer("/orgs/acme/projectsV2")).flatMap(({ closed_at, title }) => (closed_at ? [] : title)),
    ],
    run: (changes = {}) =>
      verify({
        config: operatorSchema.parse({ github: PACE }),
        environment,
        repository: "acme/shop",
        project: true,
        signal: new AbortController().signal,
        confirm: async () => {},
        tellPerson: null,
        onProbe: () => {},
        ...changes,
      }),
    command(args, pace = {}) {
      const cwd = folderWith({
        "laneway.yml": JSON.stringify({ github: { ...PACE, ...pace }, allowTempDataDir: true }),
      });
      const env = { APP_ID: `${appId}`, PRIVATE_KEY_PATH: privateKeyPath, GITHUB_API_URL: apiUrl };
      return laneway(["verify", "acme/shop", ...args], { cwd, env: { ...env, WEBHOOK_SECRET: webhookSecret } });
    },
  };
}

const named = (report, status) => report.assumptions.flatMap((each) => (each.status === status ? each.name : []));

describe("verify", () => {
  it("finds that the simulator is as assumed, says what it cannot observe, and closes what it opened", async () => {
    const { world, run, configure, leftovers } = await setUp();
    world.addTeam("core", { members: ["maintainer", "reader"] });
    await configure("reviewers: [maintainer, acme/core]");
    const report = await run({ tellPerson: () => world.project(1).drag(1, "In Progress") });
    expect(report.assumptions.filter(({ status }) => status !== "holds")).toMatchObject(
      ["manifest events", "job names", "hard limits"].map((name) => ({ name, status: "unobserved" })),
    );
    expect(report).toMatchObject({ passed: true, leftOpen: [] });
    expect([await leftovers(), world.unsupported]).toEqual([[], []]);
  });

  it("notices each behaviour that has changed", async () => {
    const { simulator, run, leftovers } = await setUp();
    simulator.setFaults({
      dropProjectEvents: 1,
      forbiddenFields: ["CheckSuite.app"],
      rateLimits: { pointsPerHour: 1000 },
      failRoutes: [{ path: "graphql", body: "createProjectV2Field", status: 422, message: "Name is reserved" }],
    });
    const report = await run();
    expect(named(report, "differs")).toEqual(["allowances", "checks", "field name", "drag"]);
    expect([report.passed, await leftovers()]).toEqual([false, []]);
  });

  it("waits for young tokens, and says how long that took", async () => {
    const { simulator, run } = await setUp();
    simulator.setFaults({ tokenLagMs: 1500 });
    const stopping = new AbortController();
    const onProbe = (name) => name !== "token lag" && stopping.abort();
    const { assumptions } = await run({ signal: stopping.signal, onProbe });
    expect(assumptions[0].observed).toMatch(/^The API took it after \d.* and git after \d/);
  });

  it("carries on where an older server and a narrower App offer less", async () => {
    const { world, run, configure } = await setUp({ serverVersion: "3.17.4", permissions: { members: "none" } });
    world.addTeam("core");
    await configure("reviewers: [acme/core]");
    const report = await run({ project: false });
    expect(report).toMatchObject({ passed: true, serverVersion: "3.17.4" });
    expect(named(report, "unobserved")).toEqual(
      expect.arrayContaining(["sub-issues", "dependencies", "team reviewers", "drag"]),
    );
  });

  it("closes what it made although every reply was lost", async () => {
    const { simulator, run, leftovers } = await setUp();
    const lost = { status: 502, after: true, method: "POST" };
    const failRoutes = ["/issues$", "/labels$"].map((path) => ({ ...lost, path }));
    simulator.setFaults({ failRoutes: [...failRoutes, { ...lost, path: "graphql", body: "createProjectV2(" }] });
    const report = await run();
    expect(named(report, "failed")).toEqual(expect.arrayContaining(["feeds", "deleted label", "drafts", "drag"]));
    expect([report.leftOpen, await leftovers()]).toEqual([[], []]);
  });

  it("refuses a repository that has cards, by label or on its project, and asks before it writes", async () => {
    const { world, run, configure, writes } = await setUp();
    const project = world.addProject();
    await configure(`project: ${project.url}`);
    const [plain] = world.seedIssues(1, { labels: ["bug"] });
    await expect(run({ confirm: (plan) => Promise.reject(new Error(plan)) })).rejects.toThrow("open two issues");
    project.drag(plain, "Todo");
    await expect(run()).rejects.toThrow("acme/shop has cards, such as #1.");
    world.seedIssues(1, { labels: ["Lane:any"] });
    await expect(run()).rejects.toThrow("acme/shop has cards, such as #2.");
    await expect(run({ repository: "acme/none" })).rejects.toThrow("not installed on acme/none");
    expect(writes()).toEqual([]);
  });
});

describe("laneway verify", () => {
  it("writes nothing where there is nobody to ask", async () => {
    const { command, writes } = await setUp();
    expect(await command([])).toMatchObject({ exitCode: 1, stderr: expect.stringContaining("Pass --yes to go ahead") });
    expect(writes()).toEqual([]);
  });

  it("keeps secrets out of its JSON, and names what it could not close", async () => {
    const { simulator, command, leftovers } = await setUp();
    const { webhookSecret, privateKeyPath, tokens } = simulator.info;
    const secrets = [webhookSecret, tokens.maintainer, readFileSync(privateKeyPath, "utf8").split("\n")[1]];
    const failRoutes = [{ path: "/lock$" }, { method: "DELETE", path: "/git/refs/" }];
    simulator.setFaults({ failRoutes: failRoutes.map((route) => ({ ...route, status: 500, message: `${secrets}` })) });
    const { stdout, stderr, exitCode } = await command(["--yes", "--json"]);
    const report = JSON.parse(stdout);
    expect([exitCode, named(report, "failed")]).toEqual([1, ["locked issue"]]);
    expect([...secrets, "ghs_"].filter((secret) => (stdout + stderr).includes(secret))).toEqual([]);
    const [branch, ...others] = await leftovers();
    expect([stderr, others]).toEqual([expect.stringContaining(`Close these by hand:\n  the branch ${branch}`), []]);
  });

  it("closes what it opened after Ctrl-C", async () => {
    const { command, writes, leftovers } = await setUp();
    const child = command(["--yes"], { writeGap: "100ms" });
    await vi.waitUntil(() => writes().some(({ path }) => path.endsWith("/git/refs")), {
      timeout: 80_000,
      interval: 10,
    });
    child.kill("SIGINT");
    const { exitCode, stdout, stderr } = await child;
    expect([exitCode, await leftovers()]).toEqual([1, []]);
    expect(stdout).toMatch(/holds +edit history\n +Assumed: .*\n +Observed: /);
    expect(stderr).toContain("The test was stopped before it had finished.");
  });
});
