import { access, constants, readFile, rm } from "node:fs/promises";
import { blobId } from "../git/objects.ts";
import { ancestors, entryAt, ifPresent, onDisk, type RawPath, toRaw } from "../git/paths.ts";
import { failedWith, type Git, GitError, joinFields, splitFields } from "../git/run.ts";
import { ABSENT, type Change, type Entry, parseChanges, removal, SUBMODULE, setEntries } from "../git/trees.ts";
import { type Checkout, gitIn, unlockIndex } from "./checkout.ts";
import { followLaneIndex } from "./ignored.ts";
import { droppedSubmodules } from "./submodules.ts";

// `git add` would run git inside any nested repository, with that repository's config. So the changed paths are
// listed first, by commands that start nothing, and then staged by name.

export interface Staged {
  tree: string;
  /** False if some file could not be read, and so is not in the tree as it is on disk. */
  complete: boolean;
}

interface Survey {
  changes: Change[];
  untracked: RawPath[];
  complete: boolean;
}

const BROKEN_INDEX = /index file|bad signature|bad index|index uses|index entry|invalid object|error building trees/;
const PASSED_OVER = /could not open directory|Permission denied|Ignoring path/;

/** Larger files are left for git to compare, which does not hold them in memory. */
const MAX_COMPARED_BYTES = 8 * 1024 * 1024;

/** Brings Laneway's index up to date with the files. `origin` is the commit to rebuild a lost index from. */
export async function stage(checkout: Checkout, origin: string, excluded: string[]): Promise<Staged> {
  const skipped = new Set(excluded.map(toRaw));
  await unlockIndex(checkout);
  try {
    if ((await entryAt(checkout.index)) !== null) return await update(checkout, skipped);
  } catch (error) {
    if (!failedWith(error, BROKEN_INDEX)) throw error;
    await rm(checkout.index, { force: true });
  }
  await gitIn(checkout).run(["read-tree", origin]);
  return update(checkout, skipped);
}

async function update(checkout: Checkout, skipped: Set<RawPath>): Promise<Staged> {
  const git = gitIn(checkout);
  const forced = await followLaneIndex(checkout, skipped);
  const { changes, untracked, complete } = await surveyThroughRepositories(checkout);
  const wanted = changes.filter(({ before }) => !skipped.has(before.path));
  const files = wanted.filter(({ before }) => before.mode !== SUBMODULE);

  const deleted = files.filter(isGone).map(({ before }) => before.path);
  await setEntries(git, [...deleted, ...(await droppedSubmodules(checkout, wanted))].map(removal));

  const paths = [...untracked, ...forced].filter((path) => !skipped.has(path));
  for (const change of files.filter((file) => !isGone(file))) {
    if (!(await hasSameBytes(checkout, change))) paths.push(change.after.path);
  }
  const added = await addFiles(checkout, paths);
  return { tree: await git.text(["write-tree"]), complete: complete && added };
}

/** A file whose place a repository has taken shows as a submodule. */
function isGone({ after }: Change): boolean {
  return after.mode === ABSENT || after.mode === SUBMODULE;
}

async function survey(git: Git): Promise<Survey> {
  const [changed, others] = await Promise.all([
    git.run(["diff-files", "-z", "--ignore-submodules=dirty"]),
    git.run(["ls-files", "-z", "--others", "--exclude-standard"]),
  ]);
  return {
    changes: parseChanges(splitFields(changed.stdout)),
    untracked: splitFields(others.stdout),
    complete: !PASSED_OVER.test(changed.stderr + others.stderr),
  };
}

/**
 * Git lists a nested repository as `folder/` and goes no further, unless the index has an entry below it. A
 * placeholder there makes it an ordinary folder; having no file, the placeholder is then staged as deleted.
 */
async function surveyThroughRepositories(checkout: Checkout): Promise<Survey> {
  const git = gitIn(checkout);
  const opened = new Set<RawPath>();
  for (;;) {
    const found = await survey(git);
    const nested = found.untracked.filter((path) => path.endsWith("/"));
    const closed = [...nested, ...(await filesTurnedFolders(checkout, found))].filter((path) => !opened.has(path));
    if (closed.length === 0) {
      const untracked = found.untracked.filter((path) => !path.endsWith("/"));
      return { ...found, untracked, complete: found.complete && nested.length === 0 };
    }
    for (const folder of closed) opened.add(folder);
    await setEntries(git, closed.map(placeholder));
  }
}

function placeholder(folder: RawPath): Entry {
  return { path: `${folder}.laneway-placeholder`, mode: "100644", id: blobId(Buffer.alloc(0)) };
}

/** A repository in the place of a tracked file is not listed at all. */
async function filesTurnedFolders({ folder }: Checkout, { changes }: Survey): Promise<RawPath[]> {
  const gone = changes.filter((change) => change.before.mode !== SUBMODULE && isGone(change));
  const entries = await Promise.all(gone.map(({ before }) => entryAt(onDisk(folder, before.path)).catch(() => null)));
  return gone.filter((_, index) => entries[index]?.isDirectory()).map(({ before }) => `${before.path}/`);
}

/** A file committed against its attributes (CRLF under `text`, say) would otherwise change by being looked at. */
async function hasSameBytes({ folder }: Checkout, { before, after }: Change): Promise<boolean> {
  if (before.mode !== after.mode) return false;
  const file = onDisk(folder, after.path);
  const entry = await entryAt(file).catch(() => null);
  if (!entry?.isFile() || entry.size > MAX_COMPARED_BYTES) return false;
  const content = await readFile(file).catch(() => null);
  return content !== null && blobId(content) === before.id;
}

/** True if all were added. One file that git cannot take must not cost the others their checkpoint. */
async function addFiles(checkout: Checkout, paths: RawPath[]): Promise<boolean> {
  if (paths.length === 0) return true;
  try {
    const args = ["update-index", "--add", "--remove", "--replace", "-z", "--stdin"];
    const { stderr } = await gitIn(checkout).run(args, { input: joinFields(paths) });
    return !PASSED_OVER.test(stderr);
  } catch (error) {
    if (!(error instanceof GitError) || failedWith(error, BROKEN_INDEX)) throw error;
    return addWithCare(checkout, paths);
  }
}

async function addWithCare(checkout: Checkout, paths: RawPath[]): Promise<boolean> {
  const verdicts = await Promise.all(paths.map((path) => canRead(checkout.folder, path)));
  const readable = paths.filter((_, index) => verdicts[index]);
  if (readable.length < paths.length) return addFiles(checkout, readable).then(() => false);
  if (paths.length === 1) return addVerbatim(checkout, paths[0] ?? "");

  const middle = Math.ceil(paths.length / 2);
  const first = await addFiles(checkout, paths.slice(0, middle));
  return (await addFiles(checkout, paths.slice(middle))) && first;
}

async function canRead(folder: string, path: RawPath): Promise<boolean> {
  try {
    for (const ancestor of ancestors(path)) {
      if (!(await entryAt(onDisk(folder, ancestor)))?.isDirectory()) return false;
    }
    const entry = await entryAt(onDisk(folder, path));
    if (entry?.isFile()) await access(onDisk(folder, path), constants.R_OK);
    return entry !== null && (entry.isFile() || entry.isSymbolicLink());
  } catch {
    return false;
  }
}

/** For a file that its attributes cannot convert, such as UTF-8 where they promise UTF-16. */
async function addVerbatim(checkout: Checkout, path: RawPath): Promise<boolean> {
  const file = onDisk(checkout.folder, path);
  const entry = await entryAt(file);
  const input = entry?.isFile() ? await ifPresent(readFile(file)) : null;
  if (entry === null || input === null) return false;
  const git = gitIn(checkout);
  const id = await git.text(["hash-object", "-w", "--no-filters", "--stdin"], { input });
  await setEntries(git, [{ path, id, mode: entry.mode & constants.S_IXUSR ? "100755" : "100644" }]);
  return true;
}
