import { mkdir, rename, stat } from "node:fs/promises";
import { dirname } from "node:path";
import type { Job, WorkspaceRef } from "../../board/model/job.ts";
import type { OperatorConfig } from "../../config/operator.ts";
import { withCloneRepair } from "../clones/repair.ts";
import { failedWith } from "../git/git.ts";
import { entryAt, ifPresent } from "../git/paths.ts";
import { canShareInstalls, createLinks, listLinks } from "./install.ts";
import { prepareWorktree } from "./prepare.ts";
import {
  createRecord,
  readRecord,
  WorkspaceError,
  type WorkspacePaths,
  type WorkspaceRecord,
  writeRecord,
} from "./record.ts";
import { makeWritable, removeWorkspace, resolveRelative } from "./remove.ts";

export async function isNew({ folder, stateFolder }: WorkspacePaths): Promise<boolean> {
  return (await Promise.all([folder, stateFolder].map(entryAt))).every((entry) => entry === null);
}

/** A new workspace whose making is called off is removed: half a checkout would pass for unpushed work. */
export async function openWorkspace(
  paths: WorkspacePaths,
  job: Job,
  config: OperatorConfig,
  spare: WorkspacePaths | null,
): Promise<WorkspaceRecord> {
  const wasNew = await isNew(paths);
  try {
    return await bringToStart(paths, job, config, wasNew ? spare : null);
  } catch (error) {
    if (wasNew && job.workspace.kind === "worktree" && paths.clone.signal?.aborted)
      await removeWorkspace(paths, config);
    throw error;
  }
}

async function bringToStart(
  paths: WorkspacePaths,
  job: Job,
  config: OperatorConfig,
  spare: WorkspacePaths | null,
): Promise<WorkspaceRecord> {
  // A spare's record moves before its files, so that a crash leaves no files without one.
  const hasRecord = spare !== null && (await move(spare.stateFolder, paths.stateFolder));
  // Until the last line the record names no job, so a crash cannot pass a half-made workspace off as anyone's work.
  const claimed = { ...(await claim(paths, job.workspace, config)), jobId: null };
  await writeRecord(paths, claimed, { flush: claimed.baseline !== null && !hasRecord });
  const isSpare = hasRecord && (await move(spare.folder, paths.folder));

  const prepare = (): Promise<WorkspaceRecord> =>
    withCloneRepair(paths.clone, () => prepareWorktree(paths, job, config, claimed, { isSpare }));
  const prepared = claimed.kind === "worktree" ? await withWritableFolders(paths, prepare) : claimed;
  if (!canShareInstalls(config)) await createLinks(listLinks(paths, prepared.install));
  const record = { ...prepared, jobId: job.id };
  await writeRecord(paths, record);
  return record;
}

/** False where it cannot be renamed, as onto another file system. The workspace is then made from nothing. */
async function move(from: string, to: string): Promise<boolean> {
  await mkdir(dirname(to), { recursive: true });
  return rename(from, to).then(
    () => true,
    () => false,
  );
}

/** A folder that a lane or a test left read-only would otherwise stop every later step of the card. */
async function withWritableFolders<T>(paths: WorkspacePaths, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    if (!failedWith(error, /Permission denied/) && (error as NodeJS.ErrnoException).code !== "EACCES") throw error;
    await makeWritable(Buffer.from(paths.folder));
    return work();
  }
}

/** Makes sure of the folder, and gives its record. */
async function claim(
  paths: WorkspacePaths,
  { kind, key }: WorkspaceRef,
  config: OperatorConfig,
): Promise<WorkspaceRecord> {
  const [record, entry] = await Promise.all([readRecord(paths), entryAt(paths.folder)]);
  if (kind === "dir") {
    if ((await ifPresent(stat(paths.folder)))?.isDirectory()) return record ?? createRecord(kind, paths.folder);
    throw new WorkspaceError(`The \`dir\` of lane ${key} is not a folder. Create it, or correct laneway.yml.`);
  }
  if (entry?.isDirectory() === false) {
    throw new WorkspaceError(`A symbolic link or a file is in the way of the workspace ${paths.folder}. Remove it.`);
  }
  if (entry !== null && record !== null && record.kind !== kind) {
    throw new WorkspaceError(
      `This card has a ${record.kind} workspace and the lane needs a ${kind} one. Archive it first.`,
    );
  }
  await mkdir(paths.folder, { recursive: true });
  const place = await resolveRelative(config.dataDir, paths.folder);
  if (record?.kind !== kind) return createRecord(kind, place);
  return { ...record, place, setupRunId: entry === null ? null : record.setupRunId };
}
