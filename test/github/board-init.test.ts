import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, describe, expect, test, vi } from "vitest";
import { createBoardInitCommand } from "../../src/cli/board-init.ts";
import { initBoard } from "../../src/github/board-init/index.ts";
import { useConnection } from "./connect.ts";

const hub = useConnection();
const COLUMNS = ["Backlog", "Waiting", "Ready", "Running", "Review required", "Blocked", "Done"];

function init(repository, { dryRun = false, ...changes } = {}) {
  return initBoard(hub.settings(changes), { repository, lanes: ["codex"], dryRun });
}

async function labelsOf(repo) {
  return (await hub.maintainer.ok(`GET /repos/${repo}/labels`)).map(({ name }) => name);
}

function configure(repo, text) {
  return hub.maintainer.ok(`PUT /repos/${repo}/contents/.github/laneway.yml`, {
    message: "Configure",
    content: btoa(text),
  });
}

afterEach(() => {
  hub.setFaults({});
  vi.restoreAllMocks();
  vi.unstubAllEnvs();
});

test("a new board is made as the dry run said, and only once", async () => {
  const planned = await init("acme/shop", { dryRun: true });
  expect(hub.requests.filter(({ write }) => write)).toEqual([]);

  const report = await init("acme/shop");
  expect(report).toMatchObject({
    steps: planned.steps,
    configLine: `project: ${hub.world.project(1).url}`,
    warnings: [expect.stringContaining("Item closed")],
  });
  expect(await labelsOf("acme/shop")).toEqual(expect.arrayContaining(["board:ready", "review-required", "lane:codex"]));
  const view = await hub.port.project(hub.repository, report.project, (await hub.issue()).node_id);
  expect(view).toMatchObject({ options: COLUMNS, madeByLaneway: true });
  expect(await init("acme/shop")).toEqual({ ...report, steps: [] });
});

test("a team's board gains what it lacks under the repository's names, and no item loses its status", async () => {
  const repo = (await hub.addRepository("team")).fullName;
  const project = hub.world.addProject({ columns: ["Icebox", "todo", "DONE"] });
  const [number] = hub.world.seedIssues(1, { repo });
  project.drag(number, "Icebox", { repo });
  await configure(repo, `project: ${project.url}\ncolumns: { ready: Todo }\nlabels: { ready: go, lanePrefix: agent/ }`);

  const report = await init(repo);
  expect(report.configLine).toBeNull();
  expect(report.steps.map(({ type }) => type)).not.toContain("mark-project");
  expect(project.columns()).toEqual([
    "Icebox",
    "todo",
    "DONE",
    "Backlog",
    "Waiting",
    "Running",
    "Review required",
    "Blocked",
  ]);
  expect(project.value(number, { repo })).toBe("Icebox");
  expect(await labelsOf(repo)).toEqual(expect.arrayContaining(["go", "agent/codex"]));
  expect((await init(repo)).steps).toEqual([]);
});

test("a run that was cut short is finished without a second project", async () => {
  const repo = (await hub.addRepository("interrupted")).fullName;
  hub.setFaults({ failRoutes: [{ path: "graphql", body: "CreateProject(", status: 502, after: true, times: 1 }] });
  await expect(init(repo)).rejects.toThrow("502");
  const steps = (await init(repo)).steps.map(({ type }) => type);
  expect(steps).toEqual(["mark-project", "add-columns", "add-field", "add-field", "add-board-view"]);
});

test("a personal account gets labels alone, and a project once there is a token", async () => {
  const { repo } = hub.world.addRepository({ owner: "maintainer", ownerType: "User", name: "own" });
  expect(await init(repo)).toMatchObject({ project: null, warnings: [expect.stringContaining("PROJECTS_TOKEN")] });
  expect(await labelsOf(repo)).toContain("lane:codex");
  expect((await init(repo, { projectsToken: hub.info.tokens.maintainer })).project).toContain("/users/maintainer/");
});

test("what stands in the way is named", async () => {
  await expect(init("acme/absent")).rejects.toThrow(/not installed on acme\/absent.*that must be acme\./);
  const repo = (await hub.addRepository("mistyped")).fullName;
  await configure(repo, "projcet: x");
  await expect(init(repo)).rejects.toThrow("projcet");
});

test("the command prints the steps and the line to add", async () => {
  const repo = (await hub.addRepository("printed")).fullName;
  const file = join(hub.dir, "laneway.yml");
  writeFileSync(
    file,
    "allowTempDataDir: true\ngithub: { writeGap: 0s }\nlanes: { format: { agent: command, command: [fmt] } }",
  );
  vi.stubEnv("APP_ID", `${hub.info.appId}`).stubEnv("PRIVATE_KEY", hub.pem).stubEnv("GITHUB_API_URL", hub.info.apiUrl);
  const printed = vi.spyOn(console, "log").mockImplementation(() => {});
  vi.spyOn(console, "error").mockImplementation(() => {});

  await createBoardInitCommand().parseAsync([repo, "--config", file], { from: "user" });
  expect(printed.mock.calls.join("\n")).toMatch(/Create the label "lane:format".*\n {2}project: http/s);
  await createBoardInitCommand().parseAsync([repo, "--config", file, "--json", "--dry-run"], { from: "user" });
  expect(JSON.parse(printed.mock.lastCall[0])).toMatchObject({ dryRun: true, steps: [] });
});

describe("on Enterprise Server 3.21, which can neither make a view nor keep a column's id", () => {
  const server = useConnection({ serverVersion: "3.21.0" });
  const initThere = (repository) => initBoard(server.settings(), { repository, lanes: [], dryRun: false });

  test("a new project gets its columns, and the view is left to a person", async () => {
    const { warnings, project } = await initThere("acme/shop");
    expect(server.world.project(1).columns()).toEqual(COLUMNS);
    expect(warnings[0]).toContain(`Do it by hand at ${project}: Add a board view.`);
    expect(await initThere("acme/shop")).toMatchObject({ steps: [], warnings });
  });

  test("a team's columns are left to a person, so that no item loses its status", async () => {
    const repo = (await server.addRepository("team")).fullName;
    const project = server.world.addProject();
    const [issue] = server.world.seedIssues(1, { repo });
    project.drag(issue, "Todo", { repo });
    const file = { message: "Configure", content: btoa(`project: ${project.url}`) };
    await server.maintainer.ok(`PUT /repos/${repo}/contents/.github/laneway.yml`, file);
    expect((await initThere(repo)).warnings[0]).toMatch(/by hand .*Add the columns "Backlog", "Waiting"/);
    expect(project.value(issue, { repo })).toBe("Todo");
  });
});
