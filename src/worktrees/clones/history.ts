import { StringDecoder } from "node:string_decoder";
import type { ChangedFile } from "../../board/model/change.ts";
import { mapInSlices } from "../../slices.ts";
import { type Git, splitFields } from "../git/git.ts";
import { createPrivateCommit, findMissingCommits, treeOf } from "../git/objects.ts";
import { toRaw, toText } from "../git/paths.ts";
import { GitError } from "../git/process.ts";
import { ABSENT, diffTrees, editTree, parseChanges, type TreeChange, type TreeEntry } from "../git/trees.ts";
import type { Clone } from "./clone.ts";

/** Git knows this tree whether or not it is stored. */
const EMPTY_TREE = "4b825dc642cb6eb9a060e54bf8d69288fbee4904";

export async function contains(git: Git, commit: string, ancestor: string): Promise<boolean> {
  try {
    const { exitCode } = await git.run(["merge-base", "--is-ancestor", ancestor, commit], { answers: [1] });
    return exitCode === 0;
  } catch (error) {
    if ((await findMissingCommits(git, [ancestor])).length > 0) return false;
    throw error;
  }
}

export async function mergeBase(git: Git, left: string, right: string): Promise<string> {
  const base = await git.text(["merge-base", left, right], { answers: [1] });
  if (base === "") throw new Error(`Commits ${left} and ${right} have no history in common.`);
  return base;
}

/** After a history is rewritten from its root there is no merge base, and all of `to` is new. */
async function findForkPoint(git: Git, from: string, to: string): Promise<string> {
  return (await git.text(["merge-base", from, to], { answers: [1] })) || EMPTY_TREE;
}

export async function countFiles(git: Git, commit: string): Promise<number> {
  return (await git.fields(["ls-tree", "-r", "-z", "--name-only", commit])).length;
}

/** The commits that `commit` has from an earlier tip of the base and that the base no longer has, and the newest. */
export async function findDropped(
  git: Git,
  { earlier, base, commit }: { earlier: string; base: string; commit: string },
): Promise<{ fork: string; count: number } | null> {
  if ((await findMissingCommits(git, [earlier])).length > 0) return null;
  const fork = await findForkPoint(git, earlier, commit);
  const count = fork === EMPTY_TREE ? 0 : Number(await git.text(["rev-list", "--count", fork, `^${base}`]));
  return count === 0 ? null : { fork, count };
}

export async function diff(git: Git, from: string, to: string): Promise<ChangedFile[]> {
  return listChanges(git, await findForkPoint(git, from, to), to);
}

/** What a branch's own change gained between two of its heads, whatever it took in from the base meanwhile. */
export async function diffHeads(git: Git, base: string, from: string, to: string): Promise<ChangedFile[]> {
  if ((await findMissingCommits(git, [from])).length > 0) return diff(git, base, to);
  const [before, after] = await Promise.all([findForkPoint(git, base, from), findForkPoint(git, base, to)]);
  if (before === after || [before, after].includes(EMPTY_TREE)) return listChanges(git, from, to);

  const { tree, conflicts } = await rebaseTree(git, { from: before, to: from, onto: after });
  // A file that conflicts is compared with the earlier head's version, and not with conflict markers.
  const earlier = conflicts.length === 0 ? [] : await findEntries(git, tree, from, conflicts);
  return listChanges(git, earlier.length === 0 ? tree : await editTree(git, tree, earlier), to);
}

/** Those of the paths that differ between the two, as `to` has them (or lacks them). */
async function findEntries(git: Git, from: string, to: string, paths: string[]): Promise<TreeEntry[]> {
  const wanted = new Set(paths.map(toRaw));
  return (await diffTrees(git, from, to)).map(({ after }) => after).filter(({ path }) => wanted.has(path));
}

async function listChanges(git: Git, from: string, to: string): Promise<ChangedFile[]> {
  const fields = await git.fields(["diff-tree", "--raw", "--numstat", "-r", "-z", "-M", from, to]);
  const changes = await parseChanges(fields);

  // The counts follow the changes, in the same order. A rename's counts are followed by its two paths.
  let at = changes.reduce((sum, change) => sum + (isRename(change) ? 3 : 2), 0);
  return mapInSlices(changes, (change) => {
    const [added = "", removed = ""] = (fields[at] ?? "").split("\t");
    at += isRename(change) ? 3 : 1;
    const counts =
      added === "-" ? { added: 0, removed: 0, binary: true } : { added: Number(added), removed: Number(removed) };
    return { path: toText(change.after.path), ...counts, ...describeChange(change) };
  });
}

function isRename({ before, after }: TreeChange): boolean {
  return before.path !== after.path;
}

function describeChange(change: TreeChange): Pick<ChangedFile, "change" | "from" | "mode"> {
  const { before, after } = change;
  if (before.mode === ABSENT) return { change: "added" };
  if (after.mode === ABSENT) return { change: "deleted" };
  const mode = before.mode !== after.mode && { mode: { from: before.mode, to: after.mode } };
  return isRename(change) ? { change: "renamed", from: toText(before.path), ...mode } : { change: "modified", ...mode };
}

export async function patch(git: Git, from: string, to: string, limit: number, paths?: string[]): Promise<string> {
  if (paths?.length === 0) return "";
  const args = [
    "diff-tree",
    "-r",
    "-p",
    "-M",
    await findForkPoint(git, from, to),
    to,
    "--",
    ...takeShown(paths ?? [], limit),
  ];
  const decoder = new StringDecoder();
  let text = "";
  for await (const chunk of git.stream(args)) {
    text += decoder.write(chunk);
    if (text.length >= limit) break;
  }
  return text.slice(0, limit).replace(/[\ud800-\udbff]$/, "");
}

/** A patch names each file twice, so it reaches its limit within these paths. All might not fit on a command line. */
function takeShown(paths: string[], limit: number): string[] {
  let length = 0;
  return paths.filter((path) => {
    const isShown = length <= limit;
    length += 2 * path.length;
    return isShown;
  });
}

async function mergeTrees(git: Git, ours: string, theirs: string): Promise<{ tree: string; conflicts: string[] }> {
  const flags = ["--write-tree", "--name-only", "--no-messages", "--allow-unrelated-histories", "-z"];
  const { stdout, stderr } = await git.run(["merge-tree", ...flags, ours, theirs], { answers: [1] });
  const [tree, ...conflicts] = splitFields(stdout);
  if (tree === undefined) throw new GitError("merge-tree", stderr);
  return { tree, conflicts: conflicts.filter(Boolean).map(toText) };
}

/** As children of `forks`, the two sides have those for their merge bases, whatever became of their history. */
async function mergeTreesFrom(
  git: Git,
  forks: string[],
  ours: string,
  theirs: string,
): Promise<{ tree: string; conflicts: string[] }> {
  function side(commit: string): Promise<string> {
    return createPrivateCommit(git, { tree: treeOf(commit), parents: forks, message: commit });
  }
  return mergeTrees(git, ...(await Promise.all([side(ours), side(theirs)])));
}

export async function merge(
  clone: Clone,
  ours: string,
  theirs: string,
  forks?: string[],
): Promise<{ checkpoint: string; conflicts: string[] }> {
  const { git } = clone;
  const { tree, conflicts } = await (forks ? mergeTreesFrom(git, forks, ours, theirs) : mergeTrees(git, ours, theirs));
  const checkpoint = await createPrivateCommit(clone.git, { tree, parents: [ours, theirs], message: "Trial merge" });
  await clone.keep("merges", checkpoint);
  return { checkpoint, conflicts };
}

/** The change between two commits, and a third to make it on. */
export interface Rebase {
  from: string;
  to: string;
  onto: string;
}

export async function rebaseTree(git: Git, { from, to, onto }: Rebase): Promise<{ tree: string; conflicts: string[] }> {
  if (onto === from) return { tree: treeOf(to), conflicts: [] };
  return mergeTreesFrom(git, [from], onto, to);
}

export async function rebase(clone: Clone, change: Rebase): Promise<{ checkpoint: string; conflicts: string[] }> {
  const { tree, conflicts } = await rebaseTree(clone.git, change);
  const checkpoint = await createPrivateCommit(clone.git, { tree, parents: [change.onto], message: "Rebased work" });
  await clone.keep("merges", checkpoint);
  return { checkpoint, conflicts };
}

export async function overlay(clone: Clone, base: string, from: string, paths: string[]): Promise<string> {
  const parent = await mergeBase(clone.git, base, from);
  const tree = await editTree(clone.git, treeOf(parent), await findEntries(clone.git, parent, from, paths));
  // With its parent's date, the same files make the same commit, whose checks' results may have been kept.
  const time = Number(await clone.git.text(["log", "-1", "--format=%ct", parent]));
  const commit = await createPrivateCommit(clone.git, { tree, parents: [parent], message: "Part of a change", time });
  await clone.keep("merges", commit);
  return commit;
}
