import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { mapInSlices } from "../../slices.ts";
import { type Git, joinFields } from "./git.ts";
import { ancestors, type RawPath } from "./paths.ts";

export const ABSENT = "000000";
export const SUBMODULE = "160000";
const NO_ID = "0".repeat(40);

export interface TreeEntry {
  path: RawPath;
  mode: string;
  id: string;
}

export interface TreeChange {
  before: TreeEntry;
  after: TreeEntry;
}

export function toRemoval(path: RawPath): TreeEntry {
  return { path, mode: ABSENT, id: NO_ID };
}

export function isBlob({ mode }: TreeEntry): boolean {
  return mode !== ABSENT && mode !== SUBMODULE;
}

/** Reads git's raw diff format, as far as it goes. Only a rename has two paths. */
export function parseChanges(fields: string[]): Promise<TreeChange[]> {
  return mapInSlices(readChanges(fields), (change) => change);
}

/** Each begins ":MODE MODE ID ID STATUS", whose parts have fixed widths. */
function* readChanges(fields: string[]): Iterable<TreeChange> {
  for (let at = 0; fields[at]?.startsWith(":"); at++) {
    const header = fields[at] ?? "";
    const oldPath = fields[++at] ?? "";
    const newPath = header[97] === "R" ? (fields[++at] ?? "") : oldPath;
    yield {
      before: { path: oldPath, mode: header.slice(1, 7), id: header.slice(15, 55) },
      after: { path: newPath, mode: header.slice(8, 14), id: header.slice(56, 96) },
    };
  }
}

export async function diffTrees(git: Git, from: string, to: string, flags: string[] = []): Promise<TreeChange[]> {
  return parseChanges(await git.fields(["diff-tree", "-r", "-z", "--ignore-submodules=none", ...flags, from, to]));
}

/** Puts entries into the index that `git` is bound to, without looking at any file. */
export async function setEntries(git: Git, entries: TreeEntry[]): Promise<void> {
  if (entries.length === 0) return;
  const fields = await mapInSlices(entries, ({ mode, id, path }) => `${mode} ${id}\t${path}`);
  await git.run(["update-index", "-z", "--index-info"], { input: joinFields(fields) });
}

export async function withTemporaryFolder<T>(work: (folder: string) => Promise<T>): Promise<T> {
  const folder = await mkdtemp(join(tmpdir(), "laneway-git-"));
  try {
    return await work(folder);
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

export function editTree(git: Git, tree: string, entries: TreeEntry[]): Promise<string> {
  return withTemporaryFolder(async (folder) => {
    const editor = git.with({ env: { GIT_INDEX_FILE: join(folder, "index") } });
    await editor.run(["read-tree", tree]);
    await setEntries(editor, entries);
    return editor.text(["write-tree"]);
  });
}

/** Makes the change between two trees in a third, except where the third has a change of its own. */
export async function replay(git: Git, from: string, to: string, onto: string): Promise<string> {
  if (from === to) return onto;
  if (from === onto) return to;
  const [changes, own] = await Promise.all([diffTrees(git, from, to), diffTrees(git, from, onto)]);
  const ownPaths = new Set(own.map(({ after }) => after.path));
  const ownFolders = new Set([...ownPaths].flatMap(ancestors));
  const entries = changes
    .map(({ after }) => after)
    .filter(({ path }) => !ownPaths.has(path))
    .filter((entry) => entry.mode === ABSENT || !clashes(entry.path, ownPaths, ownFolders));
  return editTree(git, onto, entries);
}

/** One name cannot be both a file and a folder. */
function clashes(path: RawPath, files: Set<RawPath>, folders: Set<RawPath>): boolean {
  return folders.has(path) || ancestors(path).some((folder) => files.has(folder));
}
