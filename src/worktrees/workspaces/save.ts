import { rename } from "node:fs/promises";
import { join } from "node:path";
import { clock } from "../../clock.ts";
import { privateRef } from "../clones/clone.ts";
import { createPrivateCommit, resolve, treeOf } from "../git/objects.ts";
import { entryAt } from "../git/paths.ts";
import { replay } from "../git/trees.ts";
import { type Checkout, locateCheckout } from "./checkout.ts";
import { hasNoLinkAbove } from "./copies.ts";
import { rescueLaneCommits } from "./lane-repository.ts";
import type { Baseline, WorkspacePaths, WorkspaceRecord } from "./record.ts";
import { type StagedTree, stage } from "./stage.ts";

/** The files as a checkpoint takes them: without the operator's copies, or what set-up did and the lane left alone. */
export async function stageWork(checkout: Checkout, baseline: Baseline, copied: string[]): Promise<StagedTree> {
  const staged = await stage(checkout, baseline.files, copied);
  return { ...staged, tree: await replay(checkout.clone.git, baseline.prepared, baseline.tree, staged.tree) };
}

function commitWork({ clone }: WorkspacePaths, baseline: Baseline, tree: string): Promise<string> {
  return createPrivateCommit(clone.git, {
    tree,
    parents: [baseline.commit],
    message: "Checkpoint",
    time: baseline.time,
  });
}

export async function checkpoint(paths: WorkspacePaths, record: WorkspaceRecord, baseline: Baseline): Promise<string> {
  const checkout = locateCheckout(paths);
  const { tree } = await stageWork(checkout, baseline, record.copied);
  const commit = tree === baseline.tree ? baseline.files : await commitWork(paths, baseline, tree);
  if (commit !== baseline.files) await paths.clone.keep("checkpoints", commit);
  // These may fail without costing the checkpoint: `rescue` insists on both before anything is replaced.
  await Promise.allSettled([rescueLaneCommits(checkout, baseline.commit), rescueSubmodules(paths, record)]);
  return commit;
}

/** Saves whatever no checkpoint has, before the files are replaced or removed. */
export async function rescue(paths: WorkspacePaths, record: WorkspaceRecord, baseline: Baseline): Promise<void> {
  const checkout = locateCheckout(paths);
  const { tree } = await stageWork(checkout, baseline, record.copied);
  if (!(await rescueLaneCommits(checkout, baseline.commit))) {
    await rename(checkout.laneRepository, join(paths.stateFolder, `replaced-${clock.now()}.git`));
  }
  await rescueSubmodules(paths, record);
  if (tree === baseline.tree) return;
  const commit = await commitWork(paths, baseline, tree);
  const [saved] = await resolve(paths.clone.git, [privateRef("checkpoints", commit, paths.clone.issue)]);
  if (saved === null) await paths.clone.keep("rescue", commit);
}

/** The baseline, less any part of it that was lost with a damaged clone. Null if even its commit is gone. */
export async function findSurvivingBaseline({ clone }: WorkspacePaths, baseline: Baseline): Promise<Baseline | null> {
  const names = [treeOf(baseline.commit), treeOf(baseline.files), baseline.prepared];
  const [committed, files, prepared] = await resolve(clone.git, names);
  if (!committed) return null;
  if (!files) return { ...baseline, files: baseline.commit, tree: committed, prepared: committed };
  return { ...baseline, prepared: prepared ?? files };
}

/** The submodules whose files are not their commit's. `inspect` passes a view that leaves the real index alone. */
export async function findEditedSubmodules(
  paths: WorkspacePaths,
  record: WorkspaceRecord,
  view: (checkout: Checkout) => Promise<Checkout> = async (checkout) => checkout,
): Promise<{ path: string; commit: string; tree: string }[]> {
  const edited = [];
  for (const { path, commit } of record.submodules) {
    const checkout = locateCheckout(paths, path);
    if (!(await hasNoLinkAbove(paths.folder, path)) || !(await entryAt(checkout.folder))?.isDirectory()) continue;
    const [pinned] = await resolve(paths.clone.git, [treeOf(commit)]);
    if (!pinned) continue;
    const copied = record.copied
      .filter((file) => file.startsWith(`${path}/`))
      .map((file) => file.slice(path.length + 1));
    const { tree } = await stage(await view(checkout), commit, copied);
    if (tree !== pinned) edited.push({ path, commit, tree });
  }
  return edited;
}

/** Edits inside a submodule belong to another repository and cannot be published, but they are not lost. */
async function rescueSubmodules(paths: WorkspacePaths, record: WorkspaceRecord): Promise<void> {
  const time = record.baseline?.time;
  for (const { path, commit, tree } of await findEditedSubmodules(paths, record)) {
    const message = `Edits in submodule ${path}`;
    await paths.clone.keep(
      "rescue",
      await createPrivateCommit(paths.clone.git, { tree, parents: [commit], message, time }),
    );
  }
}
