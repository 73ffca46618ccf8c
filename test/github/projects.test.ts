import { afterAll, describe, expect, test } from "vitest";
import { nextSecond } from "../support/project.ts";
import { useConnection } from "./connect.ts";

const hub = useConnection();
const columns = ["Backlog", "READY", "Done"];

afterAll(() => expect(hub.world.unsupported).toEqual([]));

async function cardOn(project, port = hub.port) {
  const { number, node_id: issueNodeId } = await hub.issue();
  const showing = { type: "show-on-project", project: project.url, issueNodeId, itemId: null };
  return {
    number,
    issueNodeId,
    view: () => port.project(hub.repository, project.url, issueNodeId),
    show: (changes) => port.write(hub.repository, { ...showing, ...changes }, "state"),
  };
}

test("a view says where the item is and who moved it", async () => {
  const project = hub.world.addProject({ columns });
  const card = await cardOn(project);
  expect(await card.view()).toEqual({ reachable: true, options: columns, madeByLaneway: false, item: null });

  const { itemId } = await card.show({ status: "Ready", lane: "codex" });
  expect((await card.view()).item).toMatchObject({ id: itemId, status: "READY", movedBy: { kind: "self" } });

  project.drag(card.number, "Backlog");
  hub.world.addProject({ columns }).drag(card.number, "Backlog", { by: "reader" });
  expect((await card.view()).item).toMatchObject({
    status: "Backlog",
    movedBy: { login: "maintainer", kind: "person" },
  });

  project.setWorkflow("Item closed", "Done");
  await hub.write({ type: "close-issue", number: card.number, reason: "completed" });
  project.archive(card.number);
  expect((await card.view()).item).toMatchObject({ status: "Done", archived: true, movedBy: { kind: "bot" } });
  expect((await card.view()).item.drag).toMatchObject({ status: "Backlog", by: { login: "maintainer" } });
});

test("the column, the lane and the pull request are shown in one call", async () => {
  const project = hub.world.addProject({ columns });
  for (const name of ["Lane", "Pull request"]) {
    await hub.maintainer.data(
      "mutation($input: CreateProjectV2FieldInput!) { createProjectV2Field(input: $input) { clientMutationId } }",
      { input: { projectId: project.id, name, dataType: "TEXT" } },
    );
  }
  const card = await cardOn(project);
  const { itemId } = await card.show({});
  const calls = await hub.calls(() => card.show({ itemId, status: "Done", lane: "codex", pullRequestUrl: "link" }));
  expect(calls).toHaveLength(1);
  const values = ["Status", "Lane", "Pull request"].map((field) => project.value(card.number, { field }));
  expect(values).toEqual(["Done", "codex", "link"]);
});

test("stale ids are refreshed, and a missing column is refused", async () => {
  const project = hub.world.addProject({ columns });
  const card = await cardOn(project);
  const { itemId } = await card.show({ status: "Backlog" });
  const { node } = await hub.maintainer.data(
    'query($id: ID!) { node(id: $id) { ... on ProjectV2 { field(name: "Status") { ... on Node { id } } } } }',
    { id: project.id },
  );
  await hub.maintainer.data(
    "mutation($input: UpdateProjectV2FieldInput!) { updateProjectV2Field(input: $input) { clientMutationId } }",
    {
      input: {
        fieldId: node.field.id,
        singleSelectOptions: columns.map((name) => ({ name, color: "GRAY", description: "" })),
      },
    },
  );
  await card.show({ itemId, status: "Done" });
  expect(project.value(card.number)).toBe("Done");

  project.remove(card.number);
  expect((await card.show({ itemId, status: "Ready" })).itemId).not.toBe(itemId);
  expect(project.value(card.number)).toBe("READY");
  await expect(card.show({ status: "Running" })).rejects.toMatchObject({
    status: 422,
    message: expect.stringContaining("Running"),
  });
});

test("a personal account's project needs the projects token", async () => {
  const project = hub.world.addProject({ owner: "maintainer", columns });
  expect(await (await cardOn(project)).view()).toEqual({ reachable: false, cause: "personal" });
  const card = await cardOn(project, await hub.connect({ projectsToken: hub.info.tokens.maintainer }));
  await card.show({ status: "Ready" });
  expect((await card.view()).item).toMatchObject({ status: "READY" });
});

test("a wrong address is not found, but an issue that is not shown yet is only unknown", async () => {
  for (const url of [`${hub.info.apiUrl}/orgs/acme/projects/999`, `${hub.info.apiUrl}/orgs/none/projects/1`, "board"]) {
    expect(await (await cardOn({ url })).view()).toEqual({ reachable: false, cause: "not-found" });
  }
  await expect(hub.port.project(hub.repository, hub.world.addProject().url, "I_none")).rejects.toThrow("does not show");
});

test("the scan reads a page a call, and reports only what differs from the last pass", async () => {
  const project = hub.world.addProject({ columns });
  const numbers = hub.world.seedIssues(130);
  for (const number of numbers) project.drag(number, "Backlog");
  await hub.maintainer.data(
    "mutation($input: AddProjectV2DraftIssueInput!) { addProjectV2DraftIssue(input: $input) { clientMutationId } }",
    { input: { projectId: project.id, title: "A draft, which is never reported" } },
  );
  await nextSecond();
  let bookmark = null;
  async function page() {
    const changes = await hub.port.projectChanges(hub.repository, project.url, bookmark);
    bookmark = JSON.parse(JSON.stringify(changes.bookmark));
    const places = changes.notices.map((notice) => hub.port.locate(notice.installationId, notice.contentNodeId));
    return (await Promise.all(places)).map(({ number }) => number);
  }
  expect(await hub.calls(page)).toHaveLength(1);
  expect(await page()).toEqual(numbers.slice(100));

  project.drag(numbers[3], "Ready");
  project.archive(numbers[120]);
  await nextSecond();
  expect([await page(), await page(), await page(), await page()]).toEqual([[numbers[3]], [numbers[120]], [], []]);
});

test("only an issue is located", async () => {
  const [issue, pull] = [await hub.issue(), await hub.pull("located")];
  const locate = (id) => hub.port.locate(hub.installation.id, id);
  expect(await locate(issue.node_id)).toEqual({ repositoryId: hub.repository.id, number: issue.number });
  expect([await locate(pull.node_id), await locate("I_none")]).toEqual([null, null]);
});

describe("without the permission", () => {
  const barred = useConnection({ permissions: { organization_projects: "none" } });

  test("the project is unreachable, and the scan does not read as empty", async () => {
    const { url } = barred.world.addProject();
    const view = await barred.port.project(barred.repository, url, (await barred.issue()).node_id);
    expect(view).toEqual({ reachable: false, cause: expect.stringMatching(/permission|not-found/) });
    await expect(barred.port.projectChanges(barred.repository, url, null)).rejects.toThrow();
  });
});
