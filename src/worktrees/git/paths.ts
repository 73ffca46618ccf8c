import type { Stats } from "node:fs";
import { lstat } from "node:fs/promises";

/** A path inside a repository, one character to a byte: file names need not be UTF-8, and must survive anyway. */
export type RawPath = string;

export function toRaw(path: string): RawPath {
  return Buffer.from(path).toString("latin1");
}

export function toText(path: RawPath): string {
  return Buffer.from(path, "latin1").toString();
}

export function onDisk(folder: string, path: RawPath): Buffer {
  return Buffer.from(`${toRaw(folder)}/${path}`, "latin1");
}

/** The folders above a path, outermost first. */
export function ancestors(path: string): string[] {
  const parts = path.split("/").filter(Boolean);
  return parts.slice(1).map((_, index) => parts.slice(0, index + 1).join("/"));
}

/** Turns "there is no such file" into null. Any other trouble still rejects. */
export async function ifPresent<T>(reading: Promise<T>): Promise<T | null> {
  try {
    return await reading;
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === "ENOENT" || code === "ENOTDIR") return null;
    throw error;
  }
}

export function entryAt(path: string | Buffer): Promise<Stats | null> {
  return ifPresent(lstat(path));
}
