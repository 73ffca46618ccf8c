import { constants, realpathSync, type Stats } from "node:fs";
import { chmod, lstat, open, readdir } from "node:fs/promises";
import { join, relative, sep } from "node:path";
import type { JobResult } from "../../board/model/job.ts";
import { clock } from "../../clock.ts";

/** A handoff has room for no more. */
const MOST_FILES_LISTED = 200;

export function isWithin(path: string, folder: string): boolean {
  return path === folder || path.startsWith(folder.endsWith(sep) ? folder : folder + sep);
}

/** Where the paths really lead, leaving out those that lead nowhere. */
export function resolvePaths(paths: string[]): string[] {
  const found = paths.flatMap((path) => {
    try {
      return [realpathSync.native(path)];
    } catch {
      return [];
    }
  });
  return [...new Set(found)];
}

/** Everything under a folder but `.git`, shallowest first, without following links. */
async function* walk(root: string): AsyncGenerator<{ path: string; stats: Stats }> {
  const folders = [root];
  for (const folder of folders) {
    const names = await readdir(folder).catch(() => []);
    for (const name of names.filter((candidate) => candidate !== ".git").sort()) {
      const path = join(folder, name);
      const stats = await lstat(path).catch(() => null);
      if (stats?.isDirectory()) folders.push(path);
      if (stats) yield { path, stats };
    }
  }
}

export async function listFiles(root: string): Promise<JobResult["files"]> {
  const files: JobResult["files"] = [];
  for await (const { path, stats } of walk(root)) {
    if (!stats.isDirectory()) files.push({ path: relative(root, path), bytes: stats.size });
    if (files.length === MOST_FILES_LISTED) break;
  }
  return files;
}

/**
 * How long nothing under `root` has changed, by the inodes' change times, which a deletion moves for its folder and
 * no program can set ahead. The present time comes from the same clock, by touching the folder `scratch`.
 */
export async function measureUnchanged(root: string, scratch: string): Promise<number> {
  const changes = [(await lstat(root).catch(() => null))?.ctimeMs ?? 0];
  for await (const { stats } of walk(root)) changes.push(stats.ctimeMs);
  const now = await chmod(scratch, 0o700)
    .then(async () => (await lstat(scratch)).ctimeMs)
    .catch(() => clock.machine());
  // A later one is from before the clock was set back.
  return now - changes.reduce((latest, time) => (time > now ? latest : Math.max(latest, time)), 0);
}

/** Reads a file that a lane could have made into anything. Null if there is none; rejects if it is not a small file. */
export async function readUntrusted(path: string, limit: number): Promise<string | null> {
  const stats = await lstat(path).catch(() => null);
  if (stats === null) return null;
  if (!stats.isFile()) throw new Error("it is not a regular file");
  if (stats.size > limit) throw new Error(`it is larger than ${limit / 1024} KB`);

  const file = await open(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  try {
    return new TextDecoder().decode(await file.readFile());
  } finally {
    await file.close();
  }
}
