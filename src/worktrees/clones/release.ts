import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { type Git, joinLines } from "../git/git.ts";
import { lfsObjectFile } from "../git/lfs.ts";
import { resolve, treeOf } from "../git/objects.ts";
import { entryAt, ifPresent, replaceFile } from "../git/paths.ts";
import { isBranchName, parseRefs, REMOTE_BRANCHES, type Refs } from "../git/repository.ts";
import type { Clone } from "./clone.ts";
import { findNewLfsObjects } from "./lfs-objects.ts";

/** Counts the bytes that deleted refs held, until the clone is pruned. */
const RELEASED_BYTES = "released-bytes";

/** A card that has no more need of its private refs, or of the clone's copies of its branches. */
export interface CardRelease {
  issue: number;
  branches: string[];
  /** Commits whose refs stay. */
  needed: string[];
  /** Commits whose refs stay unless one of `safeCommits` has the same files. */
  lastCheckpoints: string[];
  safeCommits: string[];
  /** Asked once the refs have been listed, so that none of a run that has started meanwhile is among them. */
  isCurrent(): boolean;
}

/** Deletes refs, and no object. */
export async function releaseRefs(clone: Clone, releases: CardRelease[]): Promise<void> {
  const patterns = releases.flatMap((each) => [`refs/laneway/*/${each.issue}/*`, ...nameRemoteRefs(each)]);
  const refs = parseRefs(await clone.git.text(["for-each-ref", "--format=%(objectname) %(refname)", ...patterns]));
  if (refs.size === 0) return;
  const current = releases.filter((release) => release.isCurrent());
  const trees = await readTrees(clone.git, current);
  const released = new Map(current.flatMap((release) => selectRefs(refs, release, trees)));
  if (released.size === 0) return;

  const input = joinLines([...released].map(([name, id]) => `delete ${name} ${id}`));
  await clone.withLock(() => clone.git.run(["update-ref", "--stdin"], { input }));
  const bytes = await measureUnreferenced(clone, [...new Set(released.values())]);
  await writeReleasedBytes(clone, (await readReleasedBytes(clone)) + bytes);
}

function nameRemoteRefs({ branches }: CardRelease): string[] {
  return branches.filter(isBranchName).map((branch) => REMOTE_BRANCHES + branch);
}

async function readTrees(git: Git, releases: CardRelease[]): Promise<Map<string, string | null>> {
  const commits = releases.flatMap(({ lastCheckpoints, safeCommits }) => [...lastCheckpoints, ...safeCommits]);
  const trees = await resolve(git, commits.map(treeOf));
  return new Map(commits.map((commit, index) => [commit, trees[index] ?? null]));
}

function selectRefs(refs: Refs, release: CardRelease, trees: Map<string, string | null>): [string, string][] {
  const safeTrees = release.safeCommits.map((commit) => trees.get(commit));
  const kept = [...release.needed, ...release.lastCheckpoints.filter((each) => !safeTrees.includes(trees.get(each)))];
  const remote = nameRemoteRefs(release);
  const isOwn = (name: string, id: string): boolean =>
    name.startsWith("refs/laneway/") ? name.endsWith(`/${release.issue}/${id}`) : remote.includes(name);
  return [...refs].filter(([name, id]) => isOwn(name, id) && !kept.includes(id));
}

async function measureUnreferenced(clone: Clone, commits: string[]): Promise<number> {
  const range = [...commits, "--not", "--all"];
  let bytes = Number(await clone.git.text(["rev-list", "--objects", "--disk-usage", ...range]));
  for (const id of await findNewLfsObjects(clone, range))
    bytes += (await entryAt(lfsObjectFile(clone.path, id)))?.size ?? 0;
  return bytes;
}

export async function readReleasedBytes(clone: Clone): Promise<number> {
  return Number(await ifPresent(readFile(join(clone.path, RELEASED_BYTES), "utf8"))) || 0;
}

export function writeReleasedBytes(clone: Clone, bytes: number): Promise<void> {
  return replaceFile(join(clone.path, RELEASED_BYTES), `${bytes}\n`);
}
