import { chmod, readdir, realpath, rename, rm } from "node:fs/promises";
import { basename, dirname, isAbsolute, join, relative, sep } from "node:path";
import { execa } from "execa";
import type { OperatorConfig } from "../../config/operator.ts";
import { buildProgramPath } from "../git/environment.ts";
import { entryAt, ifPresent, lookAt } from "../git/paths.ts";
import { nameDraft, readRecord, WorkspaceError, type WorkspacePaths } from "./record.ts";

const MOST_IN_SMALL_TREE = 200;

/** A folder's real path, relative to the data folder's. */
export async function resolveRelative(dataDir: string, folder: string): Promise<string> {
  return relative(await realpath(dataDir), await realpath(folder));
}

function leadsOutside(path: string): boolean {
  return path.split(sep)[0] === ".." || isAbsolute(path);
}

/** Rejects unless everything in the folder is Laneway's to delete. */
export async function assertOurs(paths: WorkspacePaths, config: OperatorConfig): Promise<void> {
  const blocker = await findRemovalBlocker(paths, config);
  if (blocker === null) return;
  throw new WorkspaceError(`Laneway will not delete anything in ${paths.folder}: ${blocker}. Remove it by hand.`);
}

async function findRemovalBlocker(paths: WorkspacePaths, { dataDir, lanes }: OperatorConfig): Promise<string | null> {
  if (!(await entryAt(paths.folder))?.isDirectory()) return "it is a symbolic link or a file";
  const place = await resolveRelative(dataDir, paths.folder);
  if (place === "" || leadsOutside(place)) return "its real path is not inside the data folder";
  if ((await readRecord(paths))?.place !== place) return "there is no record that Laneway made it";
  for (const [name, { dir }] of Object.entries(lanes)) {
    const inside = dir === undefined ? null : await ifPresent(resolveRelative(paths.folder, dir));
    if (inside !== null && !leadsOutside(inside)) return `it holds the folder of lane ${name}`;
  }
  return null;
}

export async function removeWorkspace(paths: WorkspacePaths, config: OperatorConfig): Promise<void> {
  // The workspace goes in one step, so a crash cannot leave half of it to pass for unpushed work. No key has this name.
  const trash = join(dirname(paths.folder), `.removing-${basename(paths.folder)}`);
  if ((await entryAt(paths.folder)) !== null) {
    await assertOurs(paths, config);
    await removeAll(trash);
    await rename(paths.folder, trash);
  }
  if ((await readRecord(paths)) !== null) await removeAll(trash);
  await removeAll(paths.stateFolder);
}

/** An install can take many seconds to delete, so no job waits for that: it joins the drafts, which are tidied later. */
export async function discardWorkspace(
  paths: WorkspacePaths,
  config: OperatorConfig,
  repositoryId: number,
): Promise<void> {
  try {
    await assertOurs(paths, config);
    await rename(paths.folder, join(paths.stateFolder, "files"));
    await rename(paths.stateFolder, await nameDraft(config.dataDir, repositoryId));
  } catch {
    await removeWorkspace(paths, config);
  }
}

/** Some tools, Go among them, leave folders that even their owner may not write. */
export async function removeAll(path: string | Buffer): Promise<void> {
  try {
    await removeTree(Buffer.from(path));
  } catch (error) {
    if (!(await entryAt(path))?.isDirectory()) throw error;
    await makeWritable(Buffer.from(path));
    await removeTree(Buffer.from(path));
  }
}

/** Node's `rm` takes a turn of the server's thread for each file, so a large tree is first left to the program. */
async function removeTree(path: Buffer): Promise<void> {
  if (await isLarge(path)) {
    const env = { PATH: buildProgramPath() };
    // A name need not be UTF-8, so it cannot be an argument.
    await execa("xargs", ["-0", "rm", "-rf", "--"], { input: path, env, extendEnv: false, reject: false });
  }
  await rm(path, { recursive: true, force: true });
}

async function isLarge(root: Buffer): Promise<boolean> {
  const found = [root];
  for (const path of found) {
    const children = lookAt(path)?.isDirectory() ? await listChildren(path) : [];
    if (found.length + children.length > MOST_IN_SMALL_TREE) return true;
    found.push(...children);
  }
  return false;
}

/** Gives the owner every right to a folder and those inside it, following no link. */
export async function makeWritable(folder: Buffer): Promise<void> {
  const entry = await entryAt(folder);
  if (!entry?.isDirectory()) return;
  if ((entry.mode & 0o700) !== 0o700) await ifPresent(chmod(folder, entry.mode | 0o700));
  for (const child of await listChildren(folder)) await makeWritable(child);
}

export async function listChildren(folder: Buffer): Promise<Buffer[]> {
  const names = (await ifPresent(readdir(folder, { encoding: "buffer" }))) ?? [];
  return names.map((name) => Buffer.concat([folder, Buffer.from(sep), name]));
}
