import { realpath, rm, stat } from "node:fs/promises";
import { devNull } from "node:os";
import { dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { entryAt, onDisk } from "../git/paths.ts";
import { locateCheckout } from "./checkout.ts";
import { runFind } from "./modified.ts";
import type { WorkspacePaths } from "./record.ts";
import { makeWritable } from "./remove.ts";

// Git opens some files by name, without asking what they are, and waits for ever on a FIFO or a device. Looking for
// those means walking the whole workspace, so that is done only once git has been slow.

const FIRST_SEARCH_MS = 1000;
const OPENED_BY_GIT = /(^|\/)(\.git(ignore|attributes|modules)|\.lfsconfig|HEAD|commondir|packed-refs)$|\.git\//;

/** Does work that is safe to repeat. If a special file may be holding git up, removes it and starts again. */
export async function withSpecialFileRemoval<T>(
  paths: WorkspacePaths,
  work: (paths: WorkspacePaths) => Promise<T>,
): Promise<T> {
  const [restart, over] = [new AbortController(), new AbortController()];
  const watching = watch(paths, restart, over.signal);
  try {
    return await work({ ...paths, clone: paths.clone.withSignal(restart.signal) });
  } catch (error) {
    if (!restart.signal.aborted || paths.clone.signal?.aborted) throw error;
  } finally {
    over.abort();
    await watching;
  }
  return withSpecialFileRemoval(paths, work);
}

async function watch(paths: WorkspacePaths, restart: AbortController, signal: AbortSignal): Promise<void> {
  const roots = [paths.folder, dirname(locateCheckout(paths).laneRepository)];
  for (let wait = FIRST_SEARCH_MS; await sleep(wait, true, { signal }).catch(() => false); wait *= 2) {
    const found = await Promise.all(roots.map((root) => findSpecialFiles(root, signal).catch(() => [])));
    const removals = await Promise.allSettled(found.flat().map(removeSpecialFile));
    if (removals.some(({ status }) => status === "fulfilled")) return restart.abort();
  }
}

async function findSpecialFiles(root: string, signal: AbortSignal): Promise<Buffer[]> {
  if (!(await entryAt(root))?.isDirectory()) return [];
  const special: Buffer[] = [];
  for (const path of await runFind(root, [".", "!", "-type", "f", "!", "-type", "d", "-print0"], signal)) {
    const file = onDisk(root, path);
    if (OPENED_BY_GIT.test(path) && (await isSpecial(file))) special.push(file);
  }
  return special;
}

/** Also through a link, except one to the null device, which a repository may well commit. */
async function isSpecial(file: Buffer): Promise<boolean> {
  const target = await stat(file).catch(() => null);
  if (target === null || target.isFile() || target.isDirectory()) return false;
  return (await realpath(file).catch(() => null)) !== devNull;
}

/** It holds no data, and git cannot store it. */
async function removeSpecialFile(file: Buffer): Promise<void> {
  await rm(file).catch(async () => {
    await makeWritable(file.subarray(0, file.lastIndexOf("/")));
    await rm(file);
  });
}
