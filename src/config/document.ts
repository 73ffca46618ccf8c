import { readFileSync, statSync } from "node:fs";
import { type Document, isMap, isNode, isScalar, isSeq, LineCounter, parseDocument, visit, type YAMLError } from "yaml";
import type { z } from "zod";
import { ConfigError, excerpt, type KeyPath, keyName, listProblems, NO_BREAK_SPACE, type Problem } from "./problems.ts";
import { conform, type Shape } from "./shape.ts";
import { describeIssue, plainMessage } from "./wording.ts";

/** Many times any real config, and small enough to refuse or parse at once. */
const MAX_FILE_BYTES = 128 * 1024;

/** Many times the keys that either file can have there. */
const MAX_TOP_LEVEL_KEYS = 1000;

/** Few problems are listed, and each takes a search for its line and for what was meant. */
const MAX_DESCRIBED = 100;

/** Room to share settings among many lanes, and none for aliases that multiply each other. */
const MAX_ALIASES = 200;

const QUOTE_IT = 'Check the indentation, and put quotes around a value that starts with a symbol or holds ": ".';

const SYNTAX_ADVICE: Partial<Record<YAMLError["code"], string>> = {
  MULTIPLE_DOCS: 'A second document starts here. Remove the "---" line.',
  TAB_AS_INDENT: "YAML cannot be indented with tabs. Use spaces.",
  TAG_RESOLVE_FAILED: 'A value that starts with "!" needs quotes around it.',
};

/** What comes along when YAML is copied from a web page. The parser's own error would only puzzle. */
const PASTE_DEBRIS = [
  { pattern: /^```/m, message: "This is Markdown's code fence. Remove it, and the closing one." },
  { pattern: /^(?: *|[ \w-]+:)\u00a0/m, message: NO_BREAK_SPACE },
];

export interface FileFormat<Config> {
  schema: z.ZodType<Config>;
  shape: Shape;
  /** The rules that span several keys. */
  check(config: Config): Problem[];
}

interface Fault {
  offset: number;
  message: string;
}

function tooLarge(file: string): ConfigError {
  return new ConfigError(
    `${file}: The file is larger than ${MAX_FILE_BYTES / 1024} KB. Check that it is the right one.`,
  );
}

/** Counted without parsing, since parsing thousands of keys would hold up a running server. */
function requireFewKeys(source: string, file: string): void {
  const keys = source.match(/^[\w.-]+:(?=\s)/gm)?.length ?? 0;
  if (keys <= MAX_TOP_LEVEL_KEYS) return;
  const cause = `The file has ${keys} keys at its top level, far more than Laneway knows.`;
  throw new ConfigError(`${file}: ${cause} Check that it is the right one.`);
}

/** Where the key is written, or else the nearest key above it that is. */
function offsetOf(node: unknown, [step, ...rest]: KeyPath): number | undefined {
  if (isSeq(node) && typeof step === "number") {
    const item = node.items[step];
    return isNode(item) ? (offsetOf(item, rest) ?? item.range?.[0]) : undefined;
  }
  if (!isMap(node)) return undefined;
  const pair = node.items.find(({ key }) => isScalar(key) && key.value === step);
  return isNode(pair?.key) ? (offsetOf(pair.value, rest) ?? pair.key.range?.[0]) : undefined;
}

function pasteFault(text: string): Fault | null {
  const faults = PASTE_DEBRIS.map(({ pattern, message }) => ({ offset: text.search(pattern), message }));
  return faults.find(({ offset }) => offset !== -1) ?? null;
}

function syntaxFault(document: Document): Fault | null {
  // Later errors mostly follow from the first.
  const error = document.errors[0] ?? document.warnings.find(({ code }) => code === "TAG_RESOLVE_FAILED");
  if (error !== undefined) {
    const message = SYNTAX_ADVICE[error.code] ?? `This is not valid YAML: ${excerpt(error.message)}. ${QUOTE_IT}`;
    return { offset: error.pos[0], message };
  }

  const anchors = new Set<string>();
  let fault: Fault | null = null;
  visit(document, {
    Value(_key, node): void {
      if (node.anchor !== undefined) anchors.add(node.anchor);
    },
    Alias(_key, alias): void {
      if (anchors.has(alias.source)) return;
      const message =
        'YAML reads this as an alias, but there is no such anchor. A value that starts with "*" needs quotes around it.';
      fault ??= { offset: alias.range?.[0] ?? 0, message };
    },
  });
  return fault;
}

function repeatedKeyFault(document: Document): Fault | null {
  const offsets: number[] = [];
  visit(document, {
    Map(_key, { items }): void {
      const names = new Set<unknown>();
      for (const { key } of items) {
        if (!isScalar(key)) continue;
        if (names.has(key.value)) offsets.push(key.range?.[0] ?? 0);
        names.add(key.value);
      }
    },
  });
  const [offset] = offsets.sort((left, right) => left - right);
  return offset === undefined ? null : { offset, message: "This key is set twice. Keep one of the two." };
}

/** Unquoted, `Fix #{number}` is the word `Fix` and a comment. */
function cutTemplateFault(document: Document): Fault | null {
  let fault: Fault | null = null;
  visit(document, {
    Scalar(_key, { type, comment, range }): void {
      if (type !== "PLAIN" || !comment?.startsWith("{")) return;
      fault ??= { offset: range?.[0] ?? 0, message: 'The "#" here starts a comment. Put quotes around the value.' };
    },
  });
  return fault;
}

function expand(document: Document, file: string): unknown {
  try {
    return document.toJS({ maxAliasCount: MAX_ALIASES });
  } catch (cause) {
    const fix = `Use at most ${MAX_ALIASES}, merge only sets of keys, or write the values out.`;
    throw new ConfigError(`${file}: The file's aliases cannot be expanded. ${fix}`, { cause });
  }
}

/** Reads YAML in the given format, or throws a `ConfigError` with a line for each thing that is wrong. */
export function readDocument<Config>(text: string, file: string, format: FileFormat<Config>): Config {
  if (new TextEncoder().encode(text).length > MAX_FILE_BYTES) throw tooLarge(file);

  const source = text.replace(/\r\n?/g, "\n");
  requireFewKeys(source, file);
  const lineCounter = new LineCounter();
  // The failsafe schema leaves scalars as text, for `conform` to type.
  const document = parseDocument(source, {
    schema: "failsafe",
    customTags: ["null"],
    merge: true,
    // Its own check compares every key with every other.
    uniqueKeys: false,
    prettyErrors: false,
    logLevel: "error",
    lineCounter,
  });

  function refusal(faults: Fault[], undescribed = 0): ConfigError {
    const inOrder = faults.toSorted((left, right) => left.offset - right.offset);
    const lines = inOrder.map(({ offset, message }) => `${file}:${lineCounter.linePos(offset).line}: ${message}`);
    return new ConfigError(listProblems(lines, undescribed));
  }

  function locate({ path, message }: Problem): Fault {
    const offset = offsetOf(document.contents, path) ?? 0;
    return { offset, message: path.length === 0 ? message : `${keyName(path)}: ${message}` };
  }

  /** To YAML, no-break spaces before a key are part of its name. */
  function blameIndentation({ offset, message }: Fault): Fault {
    return { offset, message: source[offset] === "\u00a0" ? NO_BREAK_SPACE : message };
  }

  const fault = syntaxFault(document) ?? repeatedKeyFault(document) ?? cutTemplateFault(document);
  if (fault !== null) throw refusal([pasteFault(source) ?? fault]);

  const parsed = format.schema.safeParse(conform(expand(document, file), format.shape), { error: plainMessage });
  if (!parsed.success) {
    const issues = parsed.error.issues.flatMap((issue): z.core.$ZodIssue[] =>
      issue.code === "unrecognized_keys" ? issue.keys.map((key) => ({ ...issue, keys: [key] })) : [issue],
    );
    const faults = issues.splice(0, MAX_DESCRIBED).flatMap((issue) => describeIssue(issue, format.shape));
    throw refusal(faults.map(locate).map(blameIndentation), issues.length);
  }

  const problems = format.check(parsed.data);
  if (problems.length > 0) throw refusal(problems.map(locate));
  return parsed.data;
}

export const DEFAULT_CONFIG_FILE = "laneway.yml";

function unreadable(file: string, error: unknown): ConfigError {
  const { code, message } = error as NodeJS.ErrnoException;
  if (code === "ERR_ENCODING_INVALID_ENCODED_DATA") return new ConfigError(`${file}: Save the file as UTF-8 text.`);
  return new ConfigError(`${file}: The file cannot be read (${message}). Check its path and permissions.`);
}

/** The text of a small file that a person saved. */
export function readSettingsFile(file: string): string {
  try {
    if (statSync(file).size > MAX_FILE_BYTES) throw tooLarge(file);
    return new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(file));
  } catch (error) {
    throw error instanceof ConfigError ? error : unreadable(file, error);
  }
}
