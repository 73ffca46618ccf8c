import { expect, test } from "vitest";
import { REPO, useGitHub } from "./github.ts";

const github = useGitHub();

async function mutate(client, name, input, selection = "clientMutationId") {
  const type = `${name[0].toUpperCase()}${name.slice(1)}Input`;
  return (await client.data(`mutation($input: ${type}!) { ${name}(input: $input) { ${selection} } }`, { input }))[name];
}

async function select(client, id, type, fields) {
  return (await client.data(`query($id: ID!) { node(id: $id) { ... on ${type} { ${fields} } } }`, { id })).node;
}

const STATUS =
  'field(name: "Status") { ... on ProjectV2SingleSelectField { id options { id name color description } } }';

test("the maintainer makes a board, and the App hears of a move", async () => {
  const { maintainer, bot } = github;
  const { organization } = await maintainer.data('{ organization(login: "acme") { id } }');
  const { projectV2 } = await mutate(
    maintainer,
    "createProjectV2",
    { ownerId: organization.id, title: "Board" },
    `projectV2 { id ${STATUS} }`,
  );
  const projectId = projectV2.id;
  const issue = await github.issue();
  await mutate(bot, "linkProjectV2ToRepository", { projectId, repositoryId: (await bot.ok(`GET ${REPO}`)).node_id });
  await mutate(bot, "createProjectV2View", { projectId, name: "Lanes", layout: "BOARD_LAYOUT" });
  await mutate(bot, "createProjectV2Field", { projectId, name: "Lane", dataType: "TEXT" });
  const { item } = await mutate(
    maintainer,
    "addProjectV2ItemById",
    { projectId, contentId: issue.node_id },
    "item { id }",
  );
  const { projectItem } = await mutate(
    maintainer,
    "addProjectV2DraftIssue",
    { projectId, title: "Idea" },
    "projectItem { id }",
  );
  await mutate(maintainer, "archiveProjectV2Item", { projectId, itemId: projectItem.id });
  await github.heard();
  const cell = { projectId, itemId: item.id, fieldId: projectV2.field.id };
  await mutate(maintainer, "updateProjectV2ItemFieldValue", {
    ...cell,
    value: { singleSelectOptionId: projectV2.field.options[0].id },
  });

  const [{ name, payload }] = await github.heard();
  expect([name, payload.repository, payload.projects_v2_item.content_node_id]).toEqual([
    "projects_v2_item.edited",
    undefined,
    issue.node_id,
  ]);
  const items = `items(first: 5) { nodes { content { ... on Issue { number } }
    fieldValueByName(name: "Status") { ... on ProjectV2ItemFieldSingleSelectValue { name creator { login } } } } }`;
  expect(await select(bot, projectId, "ProjectV2", `views(last: 1) { nodes { layout } } ${items}`)).toEqual({
    views: { nodes: [{ layout: "BOARD_LAYOUT" }] },
    items: {
      nodes: [
        { content: { number: issue.number }, fieldValueByName: { name: "Todo", creator: { login: "maintainer" } } },
      ],
    },
  });
  await mutate(bot, "clearProjectV2ItemFieldValue", cell);
  expect(github.world.project(1).value(issue.number)).toBeUndefined();
  await mutate(bot, "deleteProjectV2Item", { projectId, itemId: item.id });
  expect(await select(bot, issue.node_id, "Issue", "projectItems { totalCount }")).toEqual({
    projectItems: { totalCount: 0 },
  });
});

test("options sent without their ids cost items their status", async () => {
  const project = github.world.addProject();
  const { number } = await github.issue();
  project.drag(number, "Todo");
  const { field } = await select(github.bot, project.id, "ProjectV2", STATUS);
  const update = (singleSelectOptions) =>
    mutate(github.bot, "updateProjectV2Field", { fieldId: field.id, singleSelectOptions });
  await update([...field.options, { name: "Ready", color: "BLUE", description: "" }]);
  expect([project.value(number), project.columns().at(-1)]).toEqual(["Todo", "Ready"]);
  await update(field.options.map(({ id, ...option }) => option));
  expect(project.value(number)).toBeUndefined();
});

test("built-in workflows move a card as the automation bot", async () => {
  const project = github.world.addProject();
  project.setWorkflow("Pull request linked to issue", "In Progress");
  const { number, node_id: id } = await github.issue();
  project.drag(number, "Todo");
  await github.pull("linked", { body: `Fixes #${number}` });
  await github.maintainer.ok(`PATCH ${REPO}/issues/${number}`, { state: "closed" });
  const moves = `timelineItems(last: 5, itemTypes: [PROJECT_V2_ITEM_STATUS_CHANGED_EVENT]) {
    nodes { ... on ProjectV2ItemStatusChangedEvent { actor { login } status wasAutomated } } }`;
  expect((await select(github.bot, id, "Issue", moves)).timelineItems.nodes).toEqual([
    { actor: { login: "maintainer" }, status: "Todo", wasAutomated: false },
    { actor: { login: "github-project-automation" }, status: "In Progress", wasAutomated: true },
    { actor: { login: "github-project-automation" }, status: "Done", wasAutomated: true },
  ]);
});

test("a person's project is silent, and out of the App's reach", async () => {
  const { number } = await github.issue();
  await github.heard();
  github.world.addProject({ owner: "maintainer" }).drag(number, "Todo");
  expect(await github.heard()).toEqual([]);
  const query = '{ user(login: "maintainer") { projectV2(number: 1) { items { totalCount } } } }';
  expect((await github.maintainer.data(query)).user.projectV2.items.totalCount).toBe(1);
  expect((await github.bot.graphql(query)).errors).toMatchObject([{ type: "NOT_FOUND" }]);
  expect((await github.bot("GET /users/maintainer/projectsV2/1")).status).toBe(403);
});
