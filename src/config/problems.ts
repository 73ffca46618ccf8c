/** A setting cannot be used. The message names the place, the cause and the fix. */
export class ConfigError extends Error {}

export type KeyPath = readonly PropertyKey[];

/** What is wrong with one key, and how to put it right. */
export interface Problem {
  path: KeyPath;
  message: string;
}

export const NO_BREAK_SPACE = "This line has a no-break space. Type an ordinary space in its place.";

/** Past this many, the rest of a file's problems are only counted. */
const MAX_LISTED = 10;

/** Longer than any real key or value, and short enough for a message. */
const MAX_EXCERPT = 80;

export function excerpt(text: string): string {
  const line = text.replace(/[\p{Cc}\s]+/gu, " ");
  return line.length > MAX_EXCERPT ? `${line.slice(0, MAX_EXCERPT)}…` : line;
}

export function quoted(text: string): string {
  return `"${excerpt(text)}"`;
}

/** A key as people refer to it: `lanes.codex.env[0]`. */
export function keyName(path: KeyPath): string {
  const steps = path.map((step) => (typeof step === "number" ? `[${step}]` : `.${excerpt(String(step))}`));
  return steps.join("").slice(1);
}

export function listProblems(lines: string[], undescribed = 0): string {
  const unlisted = lines.length + undescribed - MAX_LISTED;
  return [...lines.slice(0, MAX_LISTED), ...(unlisted > 0 ? [`And ${unlisted} more.`] : [])].join("\n");
}

/** The entries whose name an earlier entry already has, in any letter case. */
export function findRepeats<Entry extends { name: string }>(entries: Entry[]): Entry[] {
  const names = entries.map((entry) => entry.name.toLowerCase());
  return entries.filter((entry, index) => names.indexOf(entry.name.toLowerCase()) < index);
}
