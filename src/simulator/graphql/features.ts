import { type DocumentNode, GraphQLError, type GraphQLSchema, TypeInfo, visit, visitWithTypeInfo } from "graphql";
import type { Features } from "../state/hub.ts";

const FIELDS: Record<keyof Features, string[]> = {
  dependencies: ["blockedBy", "blocking", "issueDependenciesSummary", "addBlockedBy", "removeBlockedBy"],
  subIssues: ["parent", "subIssues", "subIssuesSummary", "addSubIssue", "removeSubIssue"],
};

/** An older server's schema lacks these fields, so it refuses the whole query. */
export function missingFeatureErrors(
  schema: GraphQLSchema,
  document: DocumentNode,
  features: Features,
): GraphQLError[] {
  const absent = [
    ...(features.dependencies ? [] : FIELDS.dependencies),
    ...(features.subIssues ? [] : FIELDS.subIssues),
  ];
  const errors: GraphQLError[] = [];
  if (absent.length === 0) return errors;
  const types = new TypeInfo(schema);
  const visitor = visitWithTypeInfo(types, {
    Field: (node) => {
      const typeName = types.getParentType()?.name;
      const fieldName = node.name.value;
      if (!absent.includes(fieldName) || (typeName !== "Issue" && typeName !== "Mutation")) return;
      const extensions = { code: "undefinedField", typeName, fieldName };
      errors.push(
        new GraphQLError(`Field '${fieldName}' doesn't exist on type '${typeName}'`, { nodes: node, extensions }),
      );
    },
  });
  visit(document, visitor);
  return errors;
}
