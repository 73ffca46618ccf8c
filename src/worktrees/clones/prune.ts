import { readdir, rm } from "node:fs/promises";
import { basename, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { clock } from "../../clock.ts";
import { joinLines } from "../git/git.ts";
import { formatLfsPointer } from "../git/lfs.ts";
import { hashBlob, resolve } from "../git/objects.ts";
import { entryAt, FILE_CLOCK_LAG_MS, ifPresent } from "../git/paths.ts";
import type { Clone } from "./clone.ts";
import { readReleasedBytes, writeReleasedBytes } from "./release.ts";

/** Pruning rewrites the whole clone, so it waits until it may free this much, and this share of what is packed. */
const LEAST_BYTES = 1024 * 1024;
const LEAST_SHARE = 0.05;

export async function isWorthPruning(clone: Clone): Promise<boolean> {
  const { looseBytes, packedBytes } = await clone.countObjects();
  return looseBytes + (await readReleasedBytes(clone)) >= Math.max(LEAST_BYTES, packedBytes * LEAST_SHARE);
}

/** Packs what refs reach, and leaves all else as loose objects. It drops nothing, so it needs no lock. */
export async function separateUnreferenced(clone: Clone): Promise<void> {
  const settings = { "pack.threads": "1" };
  await clone.git.run(["repack", "-A", "-d", "-n", "-q", "--no-write-bitmap-index"], { settings });
  await writeReleasedBytes(clone, 0);
}

/**
 * Deletes the loose objects that nothing uses, beside live runs. Work that began before the cutoff is waited for, after
 * which its objects are on a ref or among `listInUse`. Later work dates each object that it writes, even one that
 * exists, and git spares those. Only a fetch builds on objects without dating them, so it is locked out.
 */
export async function deleteUnused(clone: Clone, listInUse: () => Promise<string[]>): Promise<void> {
  // A fast clock may be put right before this is done.
  const cutoff = Math.floor(clock.earliest() / 1000);
  await sleep(1000 - (clock.machine() % 1000) + FILE_CLOCK_LAG_MS, null, { signal: clone.signal });
  await clone.awaitPresentWork();
  const inUse = (await resolve(clone.git, [...new Set(await listInUse())])).filter((id) => id !== null);

  await clone.withLock(async () => {
    // After the clock was set back, new objects would pass for old ones.
    if (clock.machine() < (cutoff + 1) * 1000) return;
    await packLoose(clone, inUse);
    await clone.git.run(["prune", `--expire=@${cutoff} +0000`]);
    await clone.git.run(["pack-refs", "--all"]);
    await deleteUnusedLfsObjects(clone, (cutoff + 1) * 1000);
  });
}

/** `git prune` leaves packs alone. */
async function packLoose({ git, path }: Clone, objects: string[]): Promise<void> {
  const referenced = await git.lines(["for-each-ref", "--format=^%(objectname)"]);
  const args = ["pack-objects", "--revs", "--incremental", "--non-empty", "-q", join(path, "objects/pack/pack")];
  await git.run(args, { input: joinLines([...objects, ...referenced]) });
}

/** A file that a lane wrote has the usual pointer. Any other came from the server, which still has it. */
async function deleteUnusedLfsObjects(clone: Clone, before: number): Promise<void> {
  const folder = join(clone.path, "lfs", "objects");
  const old: { file: string; pointer: string }[] = [];
  for (const name of (await ifPresent(readdir(folder, { recursive: true }))) ?? []) {
    const file = join(folder, name);
    const entry = await entryAt(file);
    if (entry?.isFile() && entry.mtimeMs < before)
      old.push({ file, pointer: hashBlob(formatLfsPointer(basename(name), entry.size)) });
  }
  const found = await resolve(
    clone.git,
    old.map(({ pointer }) => pointer),
  );
  for (const { file } of old.filter((_, index) => found[index] === null)) await rm(file, { force: true });
}
