import type { z } from "zod";
import { excerpt, keyName, type Problem, quoted } from "./problems.ts";
import { GROUPED_NUMBER, type Shape, shapeAt } from "./shape.ts";
import { nearest, suggestion } from "./suggest.ts";

type RawIssue = z.core.$ZodRawIssue;

function wrongType(expected: string, input: unknown): string {
  if (input === undefined) return "This key is missing. Add it.";
  if (input === null) return "This has no value. Give it one, or remove it.";
  const given = typeof input === "object" ? "This" : quoted(String(input));
  switch (expected) {
    case "array":
      return typeof input === "string"
        ? `This must be a list. Write it like [${excerpt(input)
            .split(/[,\s]+/)
            .join(", ")}].`
        : "This must be a list. Write it like [first, second].";
    case "boolean":
      return `${given} is neither true nor false. Write one of those.`;
    case "int":
      return `${given} is not a whole number. Round it.`;
    case "number":
      if (GROUPED_NUMBER.test(String(input))) return `${given} could be read in two ways. Leave out the separators.`;
      return `${given} is not a number. Write digits only, such as 4.`;
    case "string":
      return 'This must be text. Put it in quotes if it starts with [ or {, or holds ": ".';
    default:
      return `${given} must be a set of keys. Write each as "key: value" on a line of its own.`;
  }
}

/** Plain words for the issues that a schema has no message of its own for. */
export function plainMessage(issue: RawIssue): string | undefined {
  switch (issue.code) {
    case "invalid_type":
      return wrongType(issue.expected, issue.input);
    case "invalid_value": {
      const choices = issue.values.map(String);
      if (typeof issue.input !== "string") return `Set this to one of: ${choices.join(", ")}.`;
      return `${quoted(issue.input)} is not one of the allowed values. ${suggestion(issue.input, choices)}`;
    }
    case "too_small":
      if (typeof issue.input !== "number") return "This is empty. Give it a value, or remove it.";
      return `${issue.input} is too small. It must be ${issue.inclusive ? "at least" : "above"} ${issue.minimum}.`;
    case "too_big":
      if (typeof issue.input === "number") return `${issue.input} is too large. The most is ${issue.maximum}.`;
      return `This is too long. Shorten it to ${issue.maximum} characters.`;
    default:
      return undefined;
  }
}

/** Where else in the file a key of this name belongs: the sign of a line that is indented wrongly. */
function homeOf(key: string, shape: Shape, path: string[] = []): string[] | null {
  if (Object.hasOwn(shape.properties ?? {}, key)) return path;
  const inner = Object.entries({ ...shape.properties, NAME: shape.additionalProperties });
  const homes = inner.map(([name, child]) => (typeof child === "object" ? homeOf(key, child, [...path, name]) : null));
  return homes.find((home) => home !== null) ?? null;
}

function unknownKey(key: string, known: string[], file: Shape): string {
  // Most programs' settings for an MCP server have this key, and a lane's `args` are something else.
  if (key === "args" && known.includes("command")) return 'Put the arguments in "command", after the program.';
  const home = nearest(key, known) === null ? homeOf(key, file) : null;
  if (home === null) return `There is no such key. ${suggestion(key, known)}`;
  return `This key belongs ${home.length === 0 ? "at the top level" : `under ${keyName(home)}`}. Check its indentation.`;
}

export function describeIssue(issue: z.core.$ZodIssue, file: Shape): Problem[] {
  if (issue.code === "invalid_key") return issue.issues.map(({ message }) => ({ path: issue.path, message }));
  if (issue.code !== "unrecognized_keys") return [{ path: issue.path, message: issue.message }];

  const known = Object.keys(shapeAt(file, issue.path).properties ?? {});
  return issue.keys.map((key) => ({ path: [...issue.path, key], message: unknownKey(key, known, file) }));
}
