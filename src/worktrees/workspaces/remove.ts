import { chmod, readdir, realpath, rename, rm } from "node:fs/promises";
import { basename, dirname, isAbsolute, join, relative, sep } from "node:path";
import { WorkspaceError } from "../../board/ports/git.ts";
import type { OperatorConfig } from "../../config/operator.ts";
import { entryAt, ifPresent } from "../git/paths.ts";
import { readRecord, type Site } from "./record.ts";

/** A folder's real path, relative to the data folder's. */
export async function placeOf(dataDir: string, folder: string): Promise<string> {
  return relative(await realpath(dataDir), await realpath(folder));
}

function leadsOutside(path: string): boolean {
  return path.split(sep)[0] === ".." || isAbsolute(path);
}

/** Rejects unless everything in the folder is Laneway's to delete. */
export async function assertOurs(site: Site, config: OperatorConfig): Promise<void> {
  const objection = await objectionTo(site, config);
  if (objection === null) return;
  throw new WorkspaceError(`Laneway will not delete anything in ${site.folder}: ${objection}. Remove it by hand.`);
}

async function objectionTo(site: Site, { dataDir, lanes }: OperatorConfig): Promise<string | null> {
  if (!(await entryAt(site.folder))?.isDirectory()) return "it is a symbolic link or a file";
  const place = await placeOf(dataDir, site.folder);
  if (place === "" || leadsOutside(place)) return "its real path is not inside the data folder";
  if ((await readRecord(site))?.place !== place) return "there is no record that Laneway made it";
  for (const [name, { dir }] of Object.entries(lanes)) {
    const inside = dir === undefined ? null : await ifPresent(placeOf(site.folder, dir));
    if (inside !== null && !leadsOutside(inside)) return `it holds the folder of lane ${name}`;
  }
  return null;
}

export async function removeWorkspace(site: Site, config: OperatorConfig): Promise<void> {
  // The workspace goes in one step, so a crash cannot leave half of it to pass for unpushed work. No key has this name.
  const doomed = join(dirname(site.folder), `.removing-${basename(site.folder)}`);
  if ((await entryAt(site.folder)) !== null) {
    await assertOurs(site, config);
    await removeAll(doomed);
    await rename(site.folder, doomed);
  }
  if ((await readRecord(site)) !== null) await removeAll(doomed);
  await removeAll(site.stateFolder);
}

/** Some tools, Go among them, leave folders that even their owner may not write. */
export async function removeAll(path: string | Buffer): Promise<void> {
  try {
    await rm(path, { recursive: true, force: true });
  } catch (error) {
    if (!(await entryAt(path))?.isDirectory()) throw error;
    await makeWritable(Buffer.from(path));
    await rm(path, { recursive: true, force: true });
  }
}

/** Gives the owner every right to a folder and those inside it, following no link. */
export async function makeWritable(folder: Buffer): Promise<void> {
  const entry = await entryAt(folder);
  if (!entry?.isDirectory()) return;
  if ((entry.mode & 0o700) !== 0o700) await ifPresent(chmod(folder, entry.mode | 0o700));
  for (const child of await childrenOf(folder)) await makeWritable(child);
}

export async function childrenOf(folder: Buffer): Promise<Buffer[]> {
  const names = (await ifPresent(readdir(folder, { encoding: "buffer" }))) ?? [];
  return names.map((name) => Buffer.concat([folder, Buffer.from(sep), name]));
}
