import { mkdir, readdir, rename, rm, symlink, writeFile } from "node:fs/promises";
import { dirname, join, relative } from "node:path";
import { clock } from "../../clock.ts";
import { joinLines } from "../git/git.ts";
import { hasLfs } from "../git/lfs.ts";
import { findMissingCommits, resolve } from "../git/objects.ts";
import { entryAt, ifPresent, readRegularFile } from "../git/paths.ts";
import { GitError } from "../git/process.ts";
import {
  BARE_CONFIG,
  formatRefs,
  layOutRepository,
  OBJECT_ID,
  type Refs,
  readLooseRefs,
  readPackedRefs,
} from "../git/repository.ts";
import { diffTrees, setEntries } from "../git/trees.ts";
import { type Checkout, copyIndex, gitIn, laneIndex } from "./checkout.ts";
import { listTrackedIgnored } from "./ignored.ts";
import { removeAll } from "./remove.ts";

// Each workspace is the linked worktree of a small repository of its own, which borrows the clone's objects. So a
// lane's config, hooks, stash and branches reach neither other lanes nor Laneway, which never runs git there.

export interface LaneRepositoryState {
  commit: string;
  /** Null for a detached HEAD. */
  branch: string | null;
  /** The tree that the lane's work starts from, where it is not the commit's. */
  work: string | null;
  /** Whether Laneway's index holds exactly the commit. */
  clean: boolean;
  refs: Refs;
  excluded: string[];
}

const IDENTITY = "[user]\n\tname = Laneway lane\n\temail = lane@localhost\n";
const LFS_FILTER = '[filter "lfs"]\n\tclean = git-lfs clean -- %f\n\tsmudge = git-lfs smudge --skip -- %f\n';

/** Makes the lane's repository afresh, which also ends any stale lock or half-done rebase in it. */
export async function writeLaneRepository(checkout: Checkout, view: LaneRepositoryState): Promise<void> {
  const { clone, folder, laneRepository, laneWorktree } = checkout;
  const indexFolder = dirname(laneIndex(checkout));
  await Promise.all([removeAll(laneRepository), removeAll(indexFolder), clearGitEntry(checkout)]);
  await Promise.all(
    [laneWorktree, indexFolder, join(laneRepository, "info")].map((part) => mkdir(part, { recursive: true })),
  );
  await layOutRepository(laneRepository, BARE_CONFIG + IDENTITY + (hasLfs() ? LFS_FILTER : ""));

  const branch = view.branch === null ? null : `refs/heads/${view.branch}`;
  const refs = branch === null ? view.refs : new Map([...view.refs, [branch, view.commit]]);
  await Promise.all([
    writeFile(join(laneRepository, "objects/info/alternates"), `${join(clone.path, "objects")}\n`),
    writeFile(join(laneRepository, "packed-refs"), formatRefs(refs)),
    writeFile(join(laneRepository, "info/exclude"), joinLines(view.excluded.map(toIgnoreRule))),
    writeFile(join(laneWorktree, "HEAD"), branch === null ? `${view.commit}\n` : `ref: ${branch}\n`),
    writeFile(join(laneWorktree, "commondir"), "../..\n"),
    writeFile(join(laneWorktree, "gitdir"), `${join(folder, ".git")}\n`),
    writeFile(join(folder, ".git"), `gitdir: ${laneWorktree}\n`, { flag: "wx" }),
    symlink(relative(laneWorktree, laneIndex(checkout)), join(laneWorktree, "index")),
    writeLaneIndex(checkout, view),
  ]);
}

function toIgnoreRule(path: string): string {
  return `/${path.replace(/[\\*?[ ]/g, "\\$&")}`;
}

/** A lane that ran `git init` at the top may have history there, so that is moved rather than deleted. */
async function clearGitEntry({ folder, index }: Checkout): Promise<void> {
  const entry = join(folder, ".git");
  if ((await entryAt(entry))?.isDirectory()) return rename(entry, join(dirname(index), `replaced-${clock.now()}.git`));
  return rm(entry, { force: true });
}

/** A copy of Laneway's index already knows each file's size and time, which spares the lane's git reading them all. */
async function writeLaneIndex(checkout: Checkout, { commit, work, clean }: LaneRepositoryState): Promise<void> {
  await copyIndex(checkout.index, laneIndex(checkout));
  if (clean) return;
  const git = gitIn({ ...checkout, index: laneIndex(checkout) });
  await git.run(["read-tree", "--reset", commit]);
  if (work === null) return;

  // Ignored files that earlier work added by force stay added.
  const [ignored, changes] = await Promise.all([listTrackedIgnored(checkout), diffTrees(git, commit, work)]);
  const forced = new Set(ignored);
  const entries = changes.map(({ after }) => after).filter(({ path }) => forced.has(path));
  await setEntries(git, entries);
}

/** Copies the lane's own commits and stash to private refs. False if its repository is too broken for that. */
export async function rescueLaneCommits(checkout: Checkout, origin: string): Promise<boolean> {
  const { clone, laneRepository } = checkout;
  const objects = join(laneRepository, "objects");
  if (!(await hasOwnObjects(objects))) return true;
  try {
    const tips = await findMissingCommits(clone.git, await readLaneTips(checkout));
    if (tips.length === 0) return true;
    const git = clone.git.with({ env: { GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(objects) } });
    const found = (await resolve(git, tips)).filter((tip) => tip !== null);
    const input = joinLines([...found, `^${origin}`]);
    await git.run(["pack-objects", "--revs", "-q", "--non-empty", join(clone.path, "objects/pack/pack")], { input });
    await clone.keep("rescue", ...found);
    return true;
  } catch (error) {
    if (error instanceof GitError) return false;
    throw error;
  }
}

async function hasOwnObjects(objects: string): Promise<boolean> {
  const [loose, packs] = await Promise.all([objects, join(objects, "pack")].map((part) => ifPresent(readdir(part))));
  return [...(loose ?? []), ...(packs ?? [])].some((name) => name !== "info" && name !== "pack");
}

async function readLaneTips({ laneRepository, laneWorktree }: Checkout): Promise<string[]> {
  const refs = new Map([...(await readPackedRefs(laneRepository)), ...(await readLooseRefs(laneRepository))]);
  const own = [...refs].filter(([name]) => /^refs\/(heads\/|stash$)/.test(name)).map(([, id]) => id);
  // HEAD's log also has the commits that were made while detached, and then left.
  const log = (await readRegularFile(join(laneWorktree, "logs/HEAD")))?.toString() ?? "";
  const visited = log.split("\n").map((line) => line.split(" ")[1] ?? "");
  return [...new Set([...own, ...visited])].filter((id) => OBJECT_ID.test(id));
}
