import { existsSync } from "node:fs";
import { join } from "node:path";
import { type GitVariables, listProgramFolders } from "./environment.ts";

export const LFS_MISSING =
  "This repository uses Git LFS, but the program `git-lfs` is not installed on the machine that runs Laneway.";

/** The LFS specification's bound on the size of a pointer. */
const POINTER_BYTES = 1024;
export const POINTER_START = "version https://git-lfs.github.com/spec/v1\n";
const POINTER = /^version https:\/\/git-lfs\.github\.com\/spec\/v1\noid sha256:([0-9a-f]{64})\nsize \d+\n$/;

export function hasLfs(): boolean {
  return listProgramFolders().some((folder) => existsSync(join(folder, "git-lfs")));
}

/** The only filter that Laneway runs. Git starts it only on meeting a file that has `filter=lfs`. */
export function buildLfsFilter(): GitVariables {
  return hasLfs() ? { "filter.lfs.process": "git-lfs filter-process", "filter.lfs.required": "true" } : {};
}

/** Outranks `.lfsconfig`, which a lane can write. */
export function buildLfsServerSettings(cloneUrl: string): GitVariables {
  const remote = { "remote.origin.url": cloneUrl, "lfs.locksverify": "false" };
  if (!/^https?:/.test(cloneUrl)) return remote;
  const url = `${cloneUrl.replace(/(\.git)?\/?$/, ".git")}/info/lfs`;
  return { ...remote, "lfs.url": url, "lfs.pushurl": url };
}

/** The id of the LFS object that a blob points to, if it is a pointer. */
export function parseLfsPointer(blob: Buffer): string | null {
  return blob.length > POINTER_BYTES ? null : (POINTER.exec(blob.toString("latin1"))?.[1] ?? null);
}

export function formatLfsPointer(id: string, bytes: number): Buffer {
  return Buffer.from(`${POINTER_START}oid sha256:${id}\nsize ${bytes}\n`);
}

export function lfsObjectFile(gitFolder: string, id: string): string {
  return join(gitFolder, "lfs", "objects", id.slice(0, 2), id.slice(2, 4), id);
}
