import { rm } from "node:fs/promises";
import { repairedSince } from "../clones/repair.ts";
import { type Git, splitFields } from "../git/git.ts";
import { hashBlob } from "../git/objects.ts";
import { entryAt, filterOnDisk, onDisk, type RawPath, toRaw } from "../git/paths.ts";
import { GitError } from "../git/process.ts";
import {
  ABSENT,
  parseChanges,
  SUBMODULE,
  setEntries,
  type TreeChange,
  type TreeEntry,
  toRemoval,
} from "../git/trees.ts";
import { addFiles, findReallyModified, isIndexBroken, PASSED_OVER } from "./add.ts";
import { type Checkout, gitIn, unlockIndex } from "./checkout.ts";
import { followLaneIndex, without } from "./ignored.ts";
import { findDroppedSubmodules } from "./submodules.ts";

// `git add` would run git inside any nested repository, with that repository's config. So the changed paths are
// listed first, by commands that start nothing, and then staged by name.

export interface StagedTree {
  tree: string;
  /** False if some file could not be read, and so is not in the tree as it is on disk. */
  complete: boolean;
  /** What an agent's own sandbox left, which is not in the tree. */
  mountPoints: RawPath[];
}

interface FileStatus {
  changes: TreeChange[];
  untracked: RawPath[];
  complete: boolean;
}

/** Brings Laneway's index up to date with the files. `origin` is the commit to rebuild a lost index from. */
export async function stage(checkout: Checkout, origin: string, excluded: string[]): Promise<StagedTree> {
  const skipped = new Set(excluded.map(toRaw));
  await unlockIndex(checkout);
  try {
    const index = await entryAt(checkout.index);
    if (index !== null && !(await repairedSince(checkout.clone, index.mtimeMs))) return await update(checkout, skipped);
  } catch (error) {
    if (!(error instanceof GitError && (await isIndexBroken(checkout)))) throw error;
  }
  await rm(checkout.index, { force: true });
  await gitIn(checkout).run(["read-tree", origin]);
  return update(checkout, skipped);
}

async function update(checkout: Checkout, skipped: Set<RawPath>): Promise<StagedTree> {
  const git = gitIn(checkout);
  const forced = await followLaneIndex(checkout, skipped);
  const { changes, untracked, complete } = await readStatusThroughRepositories(checkout);
  const wanted = changes.filter(({ before }) => !skipped.has(before.path));
  const files = wanted.filter(({ before }) => before.mode !== SUBMODULE);

  const deleted = files.filter(isGone).map(({ before }) => before.path);
  await setEntries(git, [...deleted, ...(await findDroppedSubmodules(checkout, wanted))].map(toRemoval));

  const present = files.filter((file) => !isGone(file));
  const mountPoints = await findMountPoints(checkout.folder, untracked);
  const created = [...without(untracked, mountPoints), ...forced].filter((path) => !skipped.has(path));
  const added = await addFiles(checkout, [...created, ...(await findReallyModified(checkout, present))]);
  return { tree: await git.text(["write-tree"]), complete: complete && added, mountPoints };
}

/** A file whose place a repository has taken shows as a submodule. */
function isGone({ after }: TreeChange): boolean {
  return after.mode === ABSENT || after.mode === SUBMODULE;
}

async function readStatus(git: Git): Promise<FileStatus> {
  const [changed, others] = await Promise.all([
    git.run(["diff-files", "-z", "--ignore-submodules=dirty"]),
    git.run(["ls-files", "-z", "--others", "--exclude-standard"]),
  ]);
  return {
    changes: await parseChanges(splitFields(changed.stdout)),
    untracked: splitFields(others.stdout),
    complete: !PASSED_OVER.test(changed.stderr + others.stderr),
  };
}

/**
 * Git lists a nested repository as `folder/` and goes no further, unless the index has an entry below it. A
 * placeholder there makes it an ordinary folder; having no file, the placeholder is then staged as deleted.
 */
async function readStatusThroughRepositories(checkout: Checkout): Promise<FileStatus> {
  const git = gitIn(checkout);
  const opened = new Set<RawPath>();
  for (;;) {
    const found = await readStatus(git);
    const nested = found.untracked.filter((path) => path.endsWith("/"));
    const closed = [...nested, ...(await findFilesTurnedFolders(checkout, found))].filter((path) => !opened.has(path));
    if (closed.length === 0) {
      const untracked = found.untracked.filter((path) => !path.endsWith("/"));
      return { ...found, untracked, complete: found.complete && nested.length === 0 };
    }
    for (const folder of closed) opened.add(folder);
    await setEntries(git, closed.map(toPlaceholder));
  }
}

function toPlaceholder(folder: RawPath): TreeEntry {
  return { path: `${folder}.laneway-placeholder`, mode: "100644", id: hashBlob(Buffer.alloc(0)) };
}

/** A repository in the place of a tracked file is not listed at all. */
async function findFilesTurnedFolders({ folder }: Checkout, { changes }: FileStatus): Promise<RawPath[]> {
  const gone = changes.filter((change) => change.before.mode !== SUBMODULE && isGone(change));
  const paths = gone.map(({ before }) => before.path);
  return (await filterOnDisk(folder, paths, (entry) => entry.isDirectory())).map((path) => `${path}/`);
}

// To keep a command from making `.bashrc`, `.mcp.json` and some twenty more, Claude Code's sandbox mounts over them.
// bubblewrap makes an empty, read-only file for each, which is there during a command and stays if the CLI is killed.

const DOTTED = /(?:^|\/)\./;
const READ_ONLY = 0o444;

export function findMountPoints(folder: string, untracked: RawPath[]): Promise<RawPath[]> {
  const dotted = untracked.filter((path) => DOTTED.test(path));
  return filterOnDisk(
    folder,
    dotted,
    (entry) => entry.isFile() && entry.size === 0 && (entry.mode & 0o777) === READ_ONLY,
  );
}

export async function removeMountPoints(folder: string, paths: RawPath[]): Promise<void> {
  await Promise.all(paths.map((path) => rm(onDisk(folder, path), { force: true })));
}
