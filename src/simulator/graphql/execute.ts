import { readFileSync } from "node:fs";
import {
  buildClientSchema,
  type DocumentNode,
  executeSync,
  GraphQLError,
  type GraphQLResolveInfo,
  getNamedType,
  getOperationAST,
  parse,
  validate,
} from "graphql";
import type { Call } from "../network/gateway.ts";
import { ApiError } from "../state/errors.ts";
import { asOf } from "../state/history.ts";
import { connection } from "./connection.ts";
import type { GraphqlRequest } from "./endpoint.ts";
import { missingFeatureErrors } from "./features.ts";
import type { Args } from "./resolvers.ts";
import { typeNameOf, types } from "./types.ts";

const ERROR_TYPES: Record<number, string> = {
  403: "FORBIDDEN",
  404: "NOT_FOUND",
  422: "UNPROCESSABLE",
  501: "NOT_SIMULATED",
};

// Importing the package would parse and build its schema a second time.
const published = new URL("schema.json", import.meta.resolve("@octokit/graphql-schema"));
const schema = buildClientSchema(JSON.parse(readFileSync(published, "utf8")), { assumeValid: true });
const documents = new Map<string, DocumentNode | readonly GraphQLError[]>();

function compile(query: string): DocumentNode | readonly GraphQLError[] {
  try {
    const document = parse(query);
    const errors = validate(schema, document);
    return errors.length > 0 ? errors : document;
  } catch (error) {
    if (error instanceof GraphQLError) return [error];
    throw error;
  }
}

function compiled(query: string): DocumentNode | readonly GraphQLError[] {
  const document = documents.get(query) ?? compile(query);
  documents.set(query, document);
  return document;
}

/** Hands `use` the arguments, and refuses any that the query gave and `use` never read. */
function watchArguments(args: Args, call: Call, info: GraphQLResolveInfo, use: (args: Args) => unknown): unknown {
  const unread = new Set(info.fieldNodes[0]?.arguments?.map((argument) => argument.name.value));
  if (unread.size === 0) return use(args);
  const watched = new Proxy(args, {
    get: (target, name: keyof Args): unknown => {
      unread.delete(name);
      return target[name];
    },
  });
  const result = use(watched);
  if (unread.size > 0)
    throw call.hub.lacks(`the GraphQL argument ${info.parentType.name}.${info.fieldName}(${[...unread]})`);
  return result;
}

function resolveField(source: Record<string, unknown>, args: Args, call: Call, info: GraphQLResolveInfo): unknown {
  const { parentType, fieldName, returnType } = info;
  const resolvers = types[parentType.name];
  // A type without resolvers is served from a plain object that already has GraphQL's shape.
  if (resolvers ? !(fieldName in resolvers) : !(fieldName in source)) {
    throw call.hub.lacks(`the GraphQL field ${parentType.name}.${fieldName}`);
  }
  return watchArguments(args, call, info, (watched) => {
    const value = resolvers
      ? resolvers[fieldName]?.(asOf(source, call.horizon) as never, watched, call)
      : source[fieldName];
    const isConnection = Array.isArray(value) && getNamedType(returnType).name.endsWith("Connection");
    return isConnection ? connection(fieldName, value, watched) : value;
  });
}

function formatError(error: GraphQLError, call: Call): object {
  const cause = error.originalError;
  if (!(cause instanceof ApiError)) {
    if (error.path) call.hub.lacks(`this case of ${error.path.join(".")}: ${cause?.stack}`);
    return error.toJSON();
  }
  const [detail] = cause.details.errors ?? [];
  const message = (typeof detail === "string" ? detail : detail?.message) ?? cause.message;
  return { type: cause.details.type ?? ERROR_TYPES[cause.status], ...error.toJSON(), message };
}

export function isMutation({ query, operationName }: GraphqlRequest): boolean {
  const document = compiled(query);
  return "kind" in document && getOperationAST(document, operationName)?.operation === "mutation";
}

export function run({ query, variables, operationName }: GraphqlRequest, call: Call): object {
  const document = compiled(query);
  if (!("kind" in document)) return { errors: document };
  const missing = missingFeatureErrors(schema, document, call.hub.features);
  if (missing.length > 0) return { errors: missing };
  const { data, errors } = executeSync({
    schema,
    document,
    operationName,
    variableValues: variables,
    rootValue: {},
    contextValue: call,
    fieldResolver: resolveField,
    typeResolver: (source) => typeNameOf(source),
  });
  return { data, errors: errors?.map((error) => formatError(error, call)) };
}
