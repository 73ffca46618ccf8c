import { z } from "zod";
import { sameName } from "../../board/model/column.ts";
import { LANEWAY_MARK, LAYOUT, type Layout, layoutNode, STATUS_FIELD, statusField } from "../projects/layout.ts";
import type { Client, Operation } from "../transport/client.ts";
import { refusedWith } from "../transport/trouble.ts";
import type { ProjectStep, Step } from "./plan.ts";
import { explainRefusal, type Site } from "./survey.ts";

/** Nothing else is being written, so the whole allowance is this command's. */
const PRIORITY = "handoff";

const DESCRIPTION = `${LANEWAY_MARK}. Drag a card to start or stop its work.`;

function mutation(name: string, inputType: string): Operation<unknown> {
  return {
    document: `mutation ChangeBoard($input: ${inputType}!) { result: ${name}(input: $input) { clientMutationId } }`,
    reply: z.object({ result: z.object({}) }),
  };
}

export const createProjectMutation = {
  document: `mutation CreateProject($input: CreateProjectV2Input!) {
    result: createProjectV2(input: $input) { projectV2 { ${LAYOUT} } }
  }`,
  reply: z.object({ result: z.object({ projectV2: layoutNode }) }).transform(({ result }) => result.projectV2),
};
export const updateProjectMutation = mutation("updateProjectV2", "UpdateProjectV2Input");
export const createFieldMutation = mutation("createProjectV2Field", "CreateProjectV2FieldInput");
export const updateFieldMutation = mutation("updateProjectV2Field", "UpdateProjectV2FieldInput");
export const createViewMutation = mutation("createProjectV2View", "CreateProjectV2ViewInput");

type Change = [operation: Operation<unknown>, input: Record<string, unknown>];

/** GitHub replaces the whole list of options, and an item keeps its status only if its option is sent with its id. */
function addColumns(layout: Layout, { columns, replace }: ProjectStep & { type: "add-columns" }): Change {
  const field = statusField(layout);
  if (!field) {
    const input = { projectId: layout.id, name: STATUS_FIELD, dataType: "SINGLE_SELECT", singleSelectOptions: columns };
    return [createFieldMutation, input];
  }
  const singleSelectOptions = replace
    ? columns.map((column) => ({ ...column, id: field.options.find(({ name }) => sameName(name, column.name))?.id }))
    : [...field.options, ...columns];
  return [updateFieldMutation, { fieldId: field.id, singleSelectOptions }];
}

function changeFor(layout: Layout, step: ProjectStep): Change {
  const projectId = layout.id;
  switch (step.type) {
    case "mark-project":
      return [updateProjectMutation, { projectId, shortDescription: DESCRIPTION }];
    case "add-columns":
      return addColumns(layout, step);
    case "add-field":
      return [createFieldMutation, { projectId, name: step.name, dataType: "TEXT" }];
    case "add-board-view":
      return [createViewMutation, { projectId, name: "Board", layout: "BOARD_LAYOUT" }];
  }
}

async function createLabel(
  { api }: Site,
  { name, color, description }: Step & { type: "create-label" },
): Promise<void> {
  try {
    await api.send("POST /labels", { name, color, description }, PRIORITY);
  } catch (error) {
    if (!refusedWith(error, 422) || !error.message.includes("already_exists")) throw error;
  }
}

function mutate<T>(client: Client, operation: Operation<T>, input: Record<string, unknown>): Promise<T> {
  return client.graphql(operation, { input }, PRIORITY).catch(explainRefusal);
}

/** Resolves to the project's address, if there is a project. */
export async function applyPlan(site: Site, steps: Step[]): Promise<string | undefined> {
  const { survey, projectClient, nodeIds } = site;
  let layout = typeof survey.project === "string" ? undefined : survey.project.layout;
  for (const step of steps) {
    if (step.type === "create-label") await createLabel(site, step);
    else if (projectClient && step.type === "create-project") {
      layout = await mutate(projectClient, createProjectMutation, { ...nodeIds, title: step.title });
    } else if (projectClient && layout && step.type !== "create-project") {
      await mutate(projectClient, ...changeFor(layout, step));
    }
  }
  return layout?.url;
}
