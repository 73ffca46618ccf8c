import { basename, join } from "node:path";
import type { WorkspaceRef } from "../../board/model/job.ts";
import { inSlices } from "../../slices.ts";
import { resolve, treeOf } from "../git/objects.ts";
import { entryAt, ifPresent, lookAt, onDisk, toRaw, toText } from "../git/paths.ts";
import { GitError } from "../git/process.ts";
import { OBJECT_ID } from "../git/repository.ts";
import { withTemporaryFolder } from "../git/trees.ts";
import { type Checkout, copyIndex, locateCheckout } from "./checkout.ts";
import { listIgnored, without } from "./ignored.ts";
import { locateHome, readRecord, type WorkspacePaths, type WorkspaceRecord } from "./record.ts";
import { listChildren, removeAll } from "./remove.ts";
import { findEditedSubmodules, stageWork } from "./save.ts";
import { stage } from "./stage.ts";

export interface WorkspaceState {
  path: string;
  exists: boolean;
  bytes: number;
  /** It holds files that none of the safe commits has. */
  unpushed: boolean;
  /** Git-ignored files and folders that neither set-up nor the operator's copy list made. */
  ignored: string[];
}

type UnsavedFiles = Pick<WorkspaceState, "unpushed" | "ignored">;

const IN_DOUBT: UnsavedFiles = { unpushed: true, ignored: [] };

/** Only a worktree has anywhere to push to, so only a worktree can be unpushed. */
export async function inspect(
  paths: WorkspacePaths,
  kind: WorkspaceRef["kind"],
  safeCommits: string[],
): Promise<WorkspaceState> {
  const entry = await entryAt(paths.folder);
  const state = { path: paths.folder, exists: entry !== null, bytes: 0, unpushed: false, ignored: [] };
  if (entry === null) return state;
  const bytes = await measureWorkspace(paths);
  if (kind !== "worktree") return { ...state, bytes };

  const record = await readRecord(paths);
  if (record === null || !entry.isDirectory()) return { ...state, bytes, ...IN_DOUBT };
  try {
    return {
      ...state,
      bytes,
      ...(await withTemporaryFolder((tempFolder) => examine(paths, record, safeCommits, tempFolder))),
    };
  } catch (error) {
    if (error instanceof GitError) return { ...state, bytes, ...IN_DOUBT };
    throw error;
  }
}

/** Works on copies of the indexes, since `laneway gc` may ask while a server is using them. */
async function examine(
  paths: WorkspacePaths,
  record: WorkspaceRecord,
  safeCommits: string[],
  tempFolder: string,
): Promise<UnsavedFiles> {
  async function onCopy(checkout: Checkout): Promise<Checkout> {
    const index = join(tempFolder, basename(checkout.index));
    await ifPresent(copyIndex(checkout.index, index));
    return { ...checkout, index };
  }

  if (record.baseline === null) return IN_DOUBT;
  const checkout = await onCopy(locateCheckout(paths));
  const { tree, complete } = await stageWork(checkout, record.baseline, record.copied);
  const safeTrees = await resolve(paths.clone.git, safeCommits.filter((id) => OBJECT_ID.test(id)).map(treeOf));
  const edited = await findEditedSubmodules(paths, record, onCopy);
  const accountedFor = [...record.ignoredFromSetup, ...record.copied.map(toRaw)];
  return {
    unpushed: !complete || !safeTrees.includes(tree) || edited.length > 0,
    ignored: without(await listIgnored(checkout), accountedFor).map(toText),
  };
}

export async function measureWorkspace(paths: WorkspacePaths): Promise<number> {
  let bytes = 0;
  for (const folder of [paths.folder, locateHome(paths)])
    bytes += await measureSize(Buffer.from(folder), paths.clone.signal);
  return bytes;
}

/** What cannot be read counts as nothing: the figure is only for a person's information. */
export async function measureSize(path: Buffer, signal?: AbortSignal): Promise<number> {
  signal?.throwIfAborted();
  const entry = lookAt(path);
  if (!entry?.isDirectory()) return entry?.size ?? 0;
  let bytes = 0;
  for await (const child of inSlices(await listChildren(path).catch(() => [])))
    bytes += await measureSize(child, signal);
  return bytes;
}

/** Removes the workspace's own home, and what set-up made and git still ignores. Git's listing passes through no symbolic link. */
export async function dropSetupFiles(paths: WorkspacePaths, record: WorkspaceRecord): Promise<void> {
  await removeAll(locateHome(paths));
  if (record.baseline === null) return;
  const checkout = locateCheckout(paths);
  await stage(checkout, record.baseline.files, record.copied);
  const made = new Set(without(record.ignoredFromSetup, record.copied.map(toRaw)));
  for (const path of await listIgnored(checkout)) {
    if (made.has(path)) await removeAll(onDisk(paths.folder, path.replace(/\/$/, "")));
  }
}
