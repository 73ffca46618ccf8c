import type { BareRepository } from "./bare.ts";

export const EMPTY_TREE = "4b825dc642cb6eb9a060e54bf8d69288fbee4904";
const STATUSES: Record<string, string> = { A: "added", D: "removed", M: "modified", R: "renamed" };

export interface ChangedFile {
  path: string;
  previousPath?: string;
  status: string;
  sha: string;
  additions: number;
  deletions: number;
  /** The hunks. Empty for a binary file or a plain rename. */
  patch: string;
}

export type Side = "LEFT" | "RIGHT";

export interface DiffLine {
  /** Lines below the file's first hunk header, which is how GitHub counts. */
  position: number;
  hunkStart: number;
  LEFT?: number;
  RIGHT?: number;
}

/** Each webhook and reply about a pull request asks for the same diff, which may be of 50,000 files. */
const lastDiffs = new WeakMap<BareRepository, { from: string; to: string; files: ChangedFile[] }>();

/** Between two commits, given by their ids. */
export function changedFiles(git: BareRepository, from: string, to: string): ChangedFile[] {
  const last = lastDiffs.get(git);
  const files = last?.from === from && last.to === to ? last.files : readDiff(git, from, to);
  lastDiffs.set(git, { from, to, files });
  return files;
}

function readDiff(git: BareRepository, from: string, to: string): ChangedFile[] {
  const output = git.text("diff", "--raw", "--patch", "-z", "--no-abbrev", "--find-renames", from, to);
  const boundary = output.indexOf("\0\0");
  const fields = output.slice(0, Math.max(boundary, 0)).split("\0").reverse();
  const sections = output
    .slice(boundary + 2)
    .split(/^diff --git /m)
    .slice(1)
    .reverse();
  const files: ChangedFile[] = [];
  while (fields.length > 1) {
    const [, , before = "", after = "", [letter = ""] = ""] = fields.pop()?.split(" ") ?? [];
    const previousPath = letter === "R" ? fields.pop() : undefined;
    // git prints a change of type as a removal and an addition.
    const section = sections.splice(letter === "T" ? -2 : -1)[0] ?? "";
    const patch = /^@@.*/ms.exec(section)?.[0].replace(/\n$/, "") ?? "";
    const lines = patch.split("\n");
    files.push({
      path: fields.pop() ?? "",
      previousPath,
      status: STATUSES[letter] ?? "changed",
      sha: letter === "D" ? before : after,
      additions: lines.filter((line) => line.startsWith("+")).length,
      deletions: lines.filter((line) => line.startsWith("-")).length,
      patch,
    });
  }
  return files;
}

/** What `head` changes since it left `base`: the three-dot diff that a pull request shows. */
export function proposedFiles(git: BareRepository, base: string, head: string): ChangedFile[] {
  return changedFiles(git, git.mergeBase(base, head) ?? EMPTY_TREE, head);
}

export function diffLines(patch: string): DiffLine[] {
  const lines: DiffLine[] = [];
  const next: Record<Side, number> = { LEFT: 0, RIGHT: 0 };
  let hunkStart = 0;
  for (const [position, text] of patch.split("\n").entries()) {
    const header = /^@@ -(\d+)\S* \+(\d+)/.exec(text);
    if (header) {
      hunkStart = position;
      next.LEFT = Number(header[1]);
      next.RIGHT = Number(header[2]);
    } else if (/^[-+ ]/.test(text)) {
      const line: DiffLine = { position, hunkStart };
      if (!text.startsWith("+")) line.LEFT = next.LEFT++;
      if (!text.startsWith("-")) line.RIGHT = next.RIGHT++;
      lines.push(line);
    }
  }
  return lines;
}

/** Where a line of `from` is in `to`, or null if it was changed. */
export function followLine(git: BareRepository, from: string, to: string, path: string, line: number): number | null {
  if (from === to) return line;
  let shift = 0;
  const patch = git.text("diff", "--unified=0", from, to, "--", path);
  for (const [, start, removed = "1", added = "1"] of patch.matchAll(/^@@ -(\d+)(?:,(\d+))? \+\d+(?:,(\d+))? @@/gm)) {
    const firstAffected = Number(start) + (removed === "0" ? 1 : 0);
    if (line < firstAffected) break;
    if (line < firstAffected + Number(removed)) return null;
    shift += Number(added) - Number(removed);
  }
  return line + shift;
}
