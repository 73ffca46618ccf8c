import { rm } from "node:fs/promises";
import { entryAt, onDisk, type RawPath } from "../git/paths.ts";

// To keep a command from making `.bashrc`, `.mcp.json` and some twenty more, Claude Code's sandbox mounts over them.
// bubblewrap makes an empty, read-only file for each, which is there during a command and stays if the CLI is killed.

const DOTTED = /(?:^|\/)\./;
const READ_ONLY = 0o444;

export async function mountPointsAmong(folder: string, untracked: RawPath[]): Promise<RawPath[]> {
  const dotted = untracked.filter((path) => DOTTED.test(path));
  const entries = await Promise.all(dotted.map((path) => entryAt(onDisk(folder, path)).catch(() => null)));
  return dotted.filter((_, index) => {
    const entry = entries[index];
    return entry?.isFile() && entry.size === 0 && (entry.mode & 0o777) === READ_ONLY;
  });
}

export async function removeMountPoints(folder: string, paths: RawPath[]): Promise<void> {
  await Promise.all(paths.map((path) => rm(onDisk(folder, path), { force: true })));
}
