import { existsSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { parse } from "dotenv";
import { DEFAULT_CONFIG_FILE, readSettingsFile } from "./document.ts";
import { ConfigError } from "./problems.ts";

export type Variables = Record<string, string>;

export interface VariableSource {
  /** The `.env` that was read, if there is one. */
  file: string | null;
  variables: Variables;
  /** The line of `.env` that gave this variable its value; null if it came from the process. */
  lineOf(name: string): number | null;
}

const ASSIGNMENT = /^\s*(?:export\s+)?(\w+)\s*[=:]\s*(.*)/;
/** dotenv passes over such a line, so the variable would quietly have its default. */
const LACKS_EQUALS = /^\s*(?:export\s+)?([A-Z][A-Z\d]*_\w+|PORT|HOST)\s+[^\s=:#]/;

/** Why dotenv, which never complains, may not have read a value as it was meant. */
function findAmbiguity(written: string, read: string): string | null {
  // Shells keep a `#` in the middle of a word, while dotenv starts a comment there and so cuts a secret short.
  if (/^[^\s"'`#]+#/.test(written)) {
    return "The # may be part of the value or start a comment. Put quotes around the value, or a space before the comment.";
  }
  if (/^[“‘]/.test(written)) return "The value starts with a curly quote. Use straight quotes, or none.";
  const keptItsQuote = /^["'`]/.test(written) && read[0] === written[0];
  return keptItsQuote ? "The quotes do not enclose the value. Put one at each end." : null;
}

function refuseAmbiguous(file: string, lines: string[], read: Variables): void {
  for (const [index, line] of lines.entries()) {
    const [, name, written] = ASSIGNMENT.exec(line) ?? LACKS_EQUALS.exec(line) ?? [];
    if (name === undefined) continue;
    const ambiguity = written === undefined ? 'Put "=" before the value.' : findAmbiguity(written, read[name] ?? "");
    if (ambiguity !== null) throw new ConfigError(`${file}:${index + 1}: ${name}: ${ambiguity}`);
  }
}

/** An empty variable counts as unset, as when a template or a compose file leaves it blank. */
function filled(variables: Record<string, string | undefined>): Variables {
  return Object.fromEntries(Object.entries(variables).flatMap(([name, value]) => (value ? [[name, value]] : [])));
}

/** Where `.env` may be. The first that exists is read. */
export function listVariableFiles(configFile: string): string[] {
  return [resolve(dirname(configFile), ".env"), resolve(".env")];
}

export function readVariables(configFile: string = DEFAULT_CONFIG_FILE): VariableSource {
  const file = listVariableFiles(configFile).find((path) => existsSync(path)) ?? null;
  const text = file === null ? "" : readSettingsFile(file);
  const lines = text.split(/\r\n?|\n/);
  const read = parse(text);
  if (file !== null) refuseAmbiguous(file, lines, read);

  function lineOf(name: string): number | null {
    const index = lines.findLastIndex((line) => ASSIGNMENT.exec(line)?.[1] === name);
    return process.env[name] || index === -1 ? null : index + 1;
  }
  return { file, variables: { ...filled(read), ...filled(process.env) }, lineOf };
}

/** The process's variables over those of the `.env` beside the config file, or else in the working folder. */
export function loadVariables(configFile?: string): Variables {
  return readVariables(configFile).variables;
}

/** What is wrong with one variable, with its line where it has one. */
export function variableProblem(source: VariableSource, name: string, message: string): string {
  const line = source.lineOf(name);
  return `${line === null ? "" : `${source.file}:${line}: `}${name}: ${message}`;
}
