import { z } from "zod";
import { addItem, deleteItem, setValue } from "../actions/project-items.ts";
import { createField } from "../actions/projects.ts";
import { fieldJson, itemJson, projectJson } from "../json/projects.ts";
import type { Call, Reply } from "../network/gateway.ts";
import { actorOf, canSee, canUseProjects, notAccessible } from "../state/access.ts";
import { found, notFound } from "../state/errors.ts";
import { allAsOf, asOf } from "../state/history.ts";
import type { Issue } from "../state/issues.ts";
import type { Project, ProjectField, ProjectItem } from "../state/projects.ts";
import { acting, created, input, noContent, ok, pagedByCursor, param, type Route, route } from "./route.ts";

const contentKind = z.object({ type: z.enum(["Issue", "PullRequest"]) });
const newItem = z.union([
  contentKind.extend({ id: z.int() }),
  contentKind.extend({ owner: z.string(), repo: z.string(), number: z.int() }),
]);
const itemChange = z.object({
  fields: z.array(z.object({ id: z.int(), value: z.union([z.string(), z.number(), z.null()]) })),
});
const newField = z.object({
  name: z.string(),
  data_type: z.enum(["text", "number", "date", "single_select"]),
  single_select_options: z
    .array(z.object({ name: z.string(), color: z.string().default("GRAY"), description: z.string().default("") }))
    .optional(),
});

function projectsOf({ hub, caller, params, method }: Call): Project[] {
  actorOf(caller);
  const owner = found(hub.account(params.org ?? params.username ?? ""));
  if ((owner.kind === "Organization") !== "org" in params) throw notFound();
  if (!canUseProjects(caller, owner, method === "GET" ? "read" : "write")) {
    throw caller.kind === "installation" ? notAccessible() : notFound();
  }
  return hub.projects.filter((project) => project.owner === owner);
}

function projectOf(call: Call): Project {
  return found(projectsOf(call).find(({ number }) => number === Number(param(call, "project_number"))));
}

function itemOf(call: Call): ProjectItem {
  return asOf(found(projectOf(call).items.find(({ id }) => id === Number(param(call, "item_id")))), call.horizon);
}

function fieldOf(project: Project, id: number): ProjectField {
  return found(project.fields.find((field) => field.id === id));
}

/** Unless asked for more, GitHub shows only the title. */
function requestedFields({ url }: Call, project: Project): ProjectField[] {
  const ids = [...url.searchParams.getAll("fields"), ...url.searchParams.getAll("fields[]")].flatMap((list) =>
    list.split(","),
  );
  return ids.length > 0 ? ids.map((id) => fieldOf(project, Number(id))) : project.fields.slice(0, 1);
}

function contentOf({ hub }: Call, request: z.infer<typeof newItem>): Issue | undefined {
  if (!("id" in request)) return hub.repository(`${request.owner}/${request.repo}`)?.issues.get(request.number);
  return request.type === "Issue" ? hub.find("Issue", request.id) : hub.find("PullRequest", request.id)?.issue;
}

function listItems(call: Call): Reply {
  if (call.url.searchParams.get("q")) throw call.hub.lacks("the `q` filter on project items");
  const project = projectOf(call);
  const fields = requestedFields(call, project);
  const items = allAsOf(project.items, call.horizon).filter((item) => item.archivedAt === null);
  return pagedByCursor(call, "after", items, (item) => itemJson(item, fields));
}

function createItem(call: Call): Reply {
  const project = projectOf(call);
  const issue = found(contentOf(call, input(call, newItem)));
  if (!canSee(call.caller, issue.repository)) throw notFound();
  return created(itemJson(addItem(acting(call), project, issue)));
}

function updateItem(call: Call): Reply {
  const item = itemOf(call);
  const changes = input(call, itemChange).fields.map(({ id, value }) => ({ field: fieldOf(item.project, id), value }));
  for (const { field, value } of changes) setValue(acting(call), item, field, value);
  return ok(
    itemJson(
      item,
      changes.map(({ field }) => field),
    ),
  );
}

function routesUnder(owner: string): Route[] {
  const project = `${owner}/projectsV2/{project_number}`;
  return [
    route(`GET ${owner}/projectsV2`, (call) => pagedByCursor(call, "after", projectsOf(call), projectJson)),
    route(`GET ${project}`, (call) => ok(projectJson(projectOf(call)))),
    route(`GET ${project}/fields`, (call) => pagedByCursor(call, "after", projectOf(call).fields, fieldJson)),
    route(`POST ${project}/fields`, (call) => {
      const { name, data_type: dataType, single_select_options: options } = input(call, newField);
      return created(fieldJson(createField(call.hub, projectOf(call), name, dataType.toUpperCase(), options)));
    }),
    route(`GET ${project}/fields/{field_id}`, (call) =>
      ok(fieldJson(fieldOf(projectOf(call), Number(param(call, "field_id"))))),
    ),
    route(`GET ${project}/items`, listItems),
    route(`POST ${project}/items`, createItem),
    route(`GET ${project}/items/{item_id}`, (call) =>
      ok(itemJson(itemOf(call), requestedFields(call, projectOf(call)))),
    ),
    route(`PATCH ${project}/items/{item_id}`, updateItem),
    route(`DELETE ${project}/items/{item_id}`, (call) => {
      deleteItem(acting(call), itemOf(call));
      return noContent();
    }),
  ];
}

export const projectRoutes: Route[] = [...routesUnder("/orgs/{org}"), ...routesUnder("/users/{username}")];
