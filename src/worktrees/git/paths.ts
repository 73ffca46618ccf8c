import { lstatSync, type Stats } from "node:fs";
import { constants, lstat, mkdir, open } from "node:fs/promises";
import { dirname } from "node:path";
import writeFileAtomic from "write-file-atomic";
import { mapInSlices } from "../../slices.ts";

/** Files are dated by a clock that lags up to this much. */
export const FILE_CLOCK_LAG_MS = 20;

/** A path inside a repository, one character to a byte: file names need not be UTF-8, and must survive anyway. */
export type RawPath = string;

/** Such a path is the same either way. */
const ASCII = /^\p{ASCII}*$/u;

export function toRaw(path: string): RawPath {
  return ASCII.test(path) ? path : Buffer.from(path).toString("latin1");
}

export function toText(path: RawPath): string {
  return ASCII.test(path) ? path : Buffer.from(path, "latin1").toString();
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

/** The paths that are there, and pass the test if one is given. */
export async function filterOnDisk(
  folder: string,
  paths: RawPath[],
  test: (entry: Stats) => boolean = () => true,
): Promise<RawPath[]> {
  const passes = await mapInSlices(paths, (path) => {
    const entry = lookAt(onDisk(folder, path));
    return entry !== undefined && test(entry);
  });
  return paths.filter((_, index) => passes[index]);
}

/** For thousands of files, since the thread spends several times as long on handing a call to the pool. */
export function lookAt(path: Buffer): Stats | undefined {
  try {
    return lstatSync(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

/** For a file that a lane can replace: a plain read of a FIFO would never return. Null unless it is a regular file. */
export async function readRegularFile(path: string | Buffer): Promise<Buffer | null> {
  if (!(await entryAt(path))?.isFile()) return null;
  const file = await ifPresent(open(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK));
  try {
    return (await file?.readFile()) ?? null;
  } finally {
    await file?.close();
  }
}

/** A reader, or a restart, finds the old content or the new and never a part. */
export async function replaceFile(file: string, content: string | Buffer, { flush = false } = {}): Promise<void> {
  await mkdir(dirname(file), { recursive: true });
  await writeFileAtomic(file, content, { fsync: flush });
}
