import type { Stats } from "node:fs";
import { constants, open } from "node:fs/promises";
import { joinFields, joinLines } from "../git/git.ts";
import { resolve } from "../git/objects.ts";
import { ancestors, entryAt, filterOnDisk, onDisk, type RawPath, readRegularFile } from "../git/paths.ts";
import { GitError } from "../git/process.ts";
import { setEntries, type TreeChange } from "../git/trees.ts";
import { type Checkout, gitIn } from "./checkout.ts";

/** Git succeeds when it passes over a path, and says so only in words. */
export const PASSED_OVER = /could not open directory|Permission denied|Ignoring path/;

const FATAL = 128;
/** Git would otherwise write each id by itself, and wake the server for each. */
const UNFLUSHED = { GIT_FLUSH: "0" };

/** Larger files are taken to have changed, which saves reading them twice. */
const MAX_COMPARED_BYTES = 8 * 1024 * 1024;

/** A file committed against its attributes (CRLF under `text`, say) would otherwise change by being looked at. */
export async function findReallyModified(checkout: Checkout, changes: TreeChange[]): Promise<RawPath[]> {
  const paths = changes.flatMap(({ before, after }) => (before.mode === after.mode ? after.path : []));
  const ids = await hashFiles(checkout, await filterOnDisk(checkout.folder, paths, isComparable));
  const same = changes.filter(({ before }) => ids.get(before.path) === before.id);
  const sameIds = same.map(({ before }) => before.id);
  const stored = new Set(await resolve(checkout.clone.git, sameIds));
  const unchanged = new Set(same.filter(({ before }) => stored.has(before.id)));
  return changes.filter((change) => !unchanged.has(change)).map(({ after }) => after.path);
}

function isComparable(entry: Stats): boolean {
  return entry.isFile() && entry.size <= MAX_COMPARED_BYTES && (entry.mode & constants.S_IRUSR) !== 0;
}

/** The ids of the files' bytes as they are. Git stops at a file that it cannot read, which is then left out. */
async function hashFiles(checkout: Checkout, paths: RawPath[]): Promise<Map<RawPath, string>> {
  const ids = new Map<RawPath, string>();
  for (let rest = paths; rest.length > 0; ) {
    const input = Buffer.from(joinLines(rest.map(quotePath)), "latin1");
    const args = ["hash-object", "--no-filters", "--stdin-paths"];
    const hashed = await gitIn(checkout).lines(args, { input, answers: [FATAL], env: UNFLUSHED });
    for (const [index, id] of hashed.entries()) ids.set(rest[index] ?? "", id);
    rest = rest.slice(hashed.length + 1);
  }
  return ids;
}

/** As a C string, which is how git reads a name that has a line break. */
function quotePath(path: RawPath): string {
  return `"${path.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`;
}

/** Whether git cannot read the index, or lacks objects that it names. */
export async function isIndexBroken(checkout: Checkout): Promise<boolean> {
  const { exitCode } = await gitIn(checkout).run(["write-tree"], { answers: [FATAL] });
  return exitCode === FATAL;
}

/** True if all were added. One file that git cannot take must not cost the others their checkpoint. */
export async function addFiles(checkout: Checkout, paths: RawPath[]): Promise<boolean> {
  if (paths.length === 0) return true;
  try {
    const args = ["update-index", "--add", "--remove", "--replace", "-z", "--stdin"];
    const { stderr } = await gitIn(checkout).run(args, { input: joinFields(paths) });
    return !PASSED_OVER.test(stderr);
  } catch (error) {
    if (!(error instanceof GitError) || (await isIndexBroken(checkout))) throw error;
    return addReadableFiles(checkout, paths);
  }
}

async function addReadableFiles(checkout: Checkout, paths: RawPath[]): Promise<boolean> {
  const readable: RawPath[] = [];
  for (const path of paths) {
    if (await canRead(checkout.folder, path)) readable.push(path);
  }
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
    if (entry?.isFile()) await (await open(onDisk(folder, path), constants.O_NONBLOCK)).close();
    return entry !== null && (entry.isFile() || entry.isSymbolicLink());
  } catch {
    return false;
  }
}

/** For a file that its attributes cannot convert, such as UTF-8 where they promise UTF-16. */
async function addVerbatim(checkout: Checkout, path: RawPath): Promise<boolean> {
  const file = onDisk(checkout.folder, path);
  const entry = await entryAt(file);
  const input = await readRegularFile(file);
  if (entry === null || input === null) return false;
  const git = gitIn(checkout);
  const id = await git.text(["hash-object", "-w", "--no-filters", "--stdin"], { input });
  await setEntries(git, [{ path, id, mode: entry.mode & constants.S_IXUSR ? "100755" : "100644" }]);
  return true;
}
