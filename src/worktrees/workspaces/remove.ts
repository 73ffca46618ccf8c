import type { Dirent } from "node:fs";
import { chmod, readdir, realpath, rename, rm, unlink } from "node:fs/promises";
import { basename, dirname, isAbsolute, join, relative, sep } from "node:path";
import type { OperatorConfig } from "../../config/operator.ts";
import { entryAt, ifPresent } from "../git/paths.ts";
import { nameDraft, readRecord, WorkspaceError, type WorkspacePaths } from "./record.ts";

const UNLINKS_AT_ONCE = 100;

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

/** A folder at a time. Node's `rm` starts on all files at once, and with 50,000 their answers hold the thread. */
async function removeTree(path: Buffer): Promise<void> {
  const isFolder = (await entryAt(path))?.isDirectory();
  const entries = isFolder ? await ifPresent(readdir(path, { withFileTypes: true, encoding: "latin1" })) : null;
  const locate = ({ name }: Dirent): Buffer => Buffer.concat([path, Buffer.from(sep + name, "latin1")]);
  const files = entries?.filter((entry) => !entry.isDirectory()) ?? [];
  for (let at = 0; at < files.length; at += UNLINKS_AT_ONCE)
    await Promise.all(files.slice(at, at + UNLINKS_AT_ONCE).map((file) => ifPresent(unlink(locate(file)))));
  for (const entry of entries ?? []) if (entry.isDirectory()) await removeTree(locate(entry));
  await rm(path, { recursive: true, force: true });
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
