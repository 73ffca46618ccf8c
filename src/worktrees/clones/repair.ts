import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import { mkdir, readdir, readFile, rename, rm } from "node:fs/promises";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { createInflate } from "node:zlib";
import { clock } from "../../clock.ts";
import { failedWith, joinLines } from "../git/git.ts";
import { resolve } from "../git/objects.ts";
import { entryAt, ifPresent, replaceFile } from "../git/paths.ts";
import { GitError } from "../git/process.ts";
import {
  formatRefs,
  OBJECT_ID,
  parseRefs,
  REMOTE_BRANCHES,
  type Refs,
  readLooseRefs,
  readPackedRefs,
} from "../git/repository.ts";
import type { Clone } from "./clone.ts";

const STALE_LOCK = /Unable to create '.*\.lock': File exists/;
const SIGNS_OF_DAMAGE = new RegExp(
  [
    "corrupt|is empty|inflate|packfile|packed-refs|broken|unresolved deltas|did not send all necessary",
    "bad (tree )?object|invalid object|missing (blob|tree|commit|object)|nonexistent object",
    "(unable|failed) to (read|unpack|parse)|could not (read|parse) [0-9a-f]{40}|not a (valid|tree) (object|commit)",
  ].join("|"),
  "i",
);

/** Lists the refs whose commits were lost. While it exists, the clone is waiting to be fetched in full. */
const LOST_REFS = "lost-refs";

/** Written by each repair. An index older than it may name objects that are gone. */
const LAST_REPAIR = "last-repair";

export async function repairedSince(clone: Clone, time: number): Promise<boolean> {
  const marker = await entryAt(join(clone.path, LAST_REPAIR));
  return marker !== null && marker.mtimeMs >= time;
}

export function looksDamaged(error: unknown): boolean {
  return failedWith(error, SIGNS_OF_DAMAGE);
}

/** Does work that is safe to repeat. If the clone itself is at fault, repairs it and tries once more. */
export async function withCloneRepair<T>(clone: Clone, work: () => Promise<T>): Promise<T> {
  clone.signal?.throwIfAborted();
  await clone.ensure();
  try {
    return await work();
  } catch (error) {
    if (!failedWith(error, STALE_LOCK) && !looksDamaged(error)) throw error;
    await clone.withLock(async () => {
      await removeLocks(clone);
      if (looksDamaged(error)) await repair(clone);
    });
    return work();
  }
}

async function removeLocks(clone: Clone): Promise<void> {
  const refs = await readdir(join(clone.path, "refs"), { recursive: true });
  const locks = ["packed-refs.lock", ...refs.filter((name) => name.endsWith(".lock")).map((name) => `refs/${name}`)];
  await Promise.all(locks.map((lock) => rm(join(clone.path, lock), { force: true })));
}

/** Repairs in place and deletes no object: what cannot be read is moved to `damaged/`. */
async function repair(clone: Clone): Promise<void> {
  if (await succeeds(clone.git.run(["fsck", "--no-dangling", "--no-progress"]))) return;
  await mkdir(join(clone.path, "damaged"), { recursive: true });
  await setAsideLooseObjects(clone);
  await setAsidePacks(clone);
  await setAsideRefs(clone);
  await replaceFile(join(clone.path, LAST_REPAIR), "");
  await finishRepair(clone);
}

async function succeeds(call: Promise<unknown>): Promise<boolean> {
  try {
    await call;
    return true;
  } catch (error) {
    if (error instanceof GitError) return false;
    throw error;
  }
}

async function setAsideLooseObjects(clone: Clone): Promise<void> {
  const objects = join(clone.path, "objects");
  for (const name of await readdir(objects, { recursive: true })) {
    clone.signal?.throwIfAborted();
    const id = name.replace("/", "");
    if (!OBJECT_ID.test(id) || (await hashLooseObject(join(objects, name))) === id) continue;
    await rename(join(objects, name), join(clone.path, "damaged", id));
  }
}

async function hashLooseObject(file: string): Promise<string | null> {
  const hash = createHash("sha1");
  return pipeline(createReadStream(file), createInflate(), hash).then(
    () => hash.digest("hex"),
    () => null,
  );
}

async function setAsidePacks(clone: Clone): Promise<void> {
  const packs = join(clone.path, "objects", "pack");
  for (const name of (await readdir(packs)).filter((file) => file.endsWith(".pack"))) {
    const pack = join(packs, name);
    if (await succeeds(clone.git.run(["verify-pack", pack]))) continue;
    await Promise.all([".idx", ".rev"].map((ending) => rm(pack.replace(/\.pack$/, ending), { force: true })));
    if (await succeeds(clone.git.run(["index-pack", pack]))) continue;

    const damaged = join(clone.path, "damaged", name);
    await rename(pack, damaged);
    // This fails by its nature, having first saved every object that it could read.
    await succeeds(clone.git.run(["unpack-objects", "-r", "-q"], { input: await readFile(damaged) }));
  }
}

/** One ref to a lost commit makes every fetch fail. */
async function setAsideRefs(clone: Clone): Promise<void> {
  const [packed, loose] = await Promise.all([readPackedRefs(clone.path), readLooseRefs(clone.path)]);
  const packedRefs = join(clone.path, "packed-refs");
  await replaceFile(packedRefs, formatRefs(packed), { flush: true });

  // A private ref's name says what an unreadable file should have held.
  const named = [...loose].map(
    ([name, id]) => [name, OBJECT_ID.test(id) ? id : (name.split("/").pop() ?? "")] as const,
  );
  const intact = await filterKnownObjects(clone, new Map([...packed, ...loose]));
  const lost = [...packed, ...named].filter(([name]) => !intact.has(name));
  const earlier = (await readLostRefs(clone)) ?? [];
  await replaceFile(join(clone.path, LOST_REFS), formatRefs(new Map([...earlier, ...lost])), { flush: true });
  await replaceFile(packedRefs, formatRefs(intact), { flush: true });
  await Promise.all(lost.map(([name]) => rm(join(clone.path, name), { force: true })));
}

async function filterKnownObjects(clone: Clone, refs: Refs): Promise<Refs> {
  const candidates = [...refs].filter(([, id]) => OBJECT_ID.test(id));
  const found = await resolve(
    clone.git,
    candidates.map(([, id]) => id),
  );
  return new Map(candidates.filter((_, index) => found[index] !== null));
}

async function readLostRefs(clone: Clone): Promise<Refs | null> {
  const text = await ifPresent(readFile(join(clone.path, LOST_REFS), "utf8"));
  return text === null ? null : parseRefs(text);
}

/** The half of a repair that needs the network, and so may have to wait for a later fetch. Call it under the lock. */
export async function finishRepair(clone: Clone): Promise<void> {
  const lost = await readLostRefs(clone);
  const repository = clone.shared.source;
  if (lost === null || repository === null) return;

  const everything = ["--refetch", "--prune", "--", repository.cloneUrl, `+refs/heads/*:${REMOTE_BRANCHES}*`];
  await clone.withToken(repository, "read", (git) => git.run(["fetch", "--no-auto-maintenance", ...everything]));
  const regained = await filterKnownObjects(
    clone,
    new Map([...lost].filter(([name]) => name.startsWith("refs/laneway/"))),
  );
  const input = joinLines([...regained].map(([name, id]) => `update ${name} ${id}`));
  await clone.git.run(["update-ref", "--stdin"], { input });
  await rename(join(clone.path, LOST_REFS), join(clone.path, `${LOST_REFS}.${clock.now()}`));
}
