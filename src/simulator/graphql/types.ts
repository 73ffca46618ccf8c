import type { Node } from "../state/nodes.ts";
import type { FieldValue } from "../state/projects.ts";
import { accountTypes } from "./accounts.ts";
import { checkTypes } from "./checks.ts";
import { gitTypes } from "./git.ts";
import { issueTypes } from "./issues.ts";
import { mutationType } from "./mutations.ts";
import { fieldTypeName, projectTypes, valueTypeName } from "./projects.ts";
import { pullTypes } from "./pulls.ts";
import { repositoryTypes } from "./repositories.ts";
import type { Resolvers } from "./resolvers.ts";
import { EVENT_TYPES, timelineTypes } from "./timeline.ts";

export const types: Record<string, Resolvers<never>> = {
  ...accountTypes,
  ...repositoryTypes,
  ...gitTypes,
  ...issueTypes,
  ...timelineTypes,
  ...pullTypes,
  ...checkTypes,
  ...projectTypes,
  Mutation: mutationType,
};

/** A record's `kind` is its GraphQL type, except where one kind stands for several. */
export function typeNameOf(source: Node | FieldValue): string {
  if (source.kind === "IssueEvent") return EVENT_TYPES[source.event];
  if (source.kind === "ProjectV2Field") return fieldTypeName(source);
  return source.kind === "FieldValue" ? valueTypeName(source) : source.kind;
}
