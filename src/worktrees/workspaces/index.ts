import { mkdir, stat, statfs } from "node:fs/promises";
import type { Job, WorkspaceRef } from "../../board/model/job.ts";
import { type OpenWorkspace, WorkspaceError, type WorkspaceState, type Workspaces } from "../../board/ports/git.ts";
import { grantsFor, type OperatorConfig } from "../../config/operator.ts";
import type { CloneFinder } from "../clones/clone.ts";
import { mending } from "../clones/repair.ts";
import { tidy } from "../clones/tidy.ts";
import { entryAt, ifPresent } from "../git/paths.ts";
import { failedWith } from "../git/run.ts";
import { dropSetupFiles, inspect } from "./inspect.ts";
import { OpenedWorkspace } from "./opened.ts";
import { prepareWorktree } from "./prepare.ts";
import { newRecord, readRecord, type Site, siteOf, type WorkspaceRecord, writeRecord } from "./record.ts";
import { assertOurs, makeWritable, placeOf, removeWorkspace } from "./remove.ts";
import { rescue, survivingBaseline } from "./save.ts";

export function createWorkspaces(cloneOf: CloneFinder, config: OperatorConfig): Workspaces {
  const turns = new Map<string, Promise<unknown>>();

  function locate(workspace: WorkspaceRef): Site {
    const site = siteOf(config.dataDir, cloneOf(workspace.repositoryId), workspace);
    return workspace.kind === "dir" ? { ...site, folder: laneFolder(config, workspace.key) } : site;
  }

  /** One thing at a time happens to a workspace. Workspaces share no lock, so none waits for another. */
  async function inTurn<T>(workspace: WorkspaceRef, work: (site: Site) => Promise<T>): Promise<T> {
    const site = locate(workspace);
    const start = (): Promise<T> => work(site);
    const turn = (turns.get(site.stateFolder) ?? Promise.resolve()).then(start, start);
    turns.set(site.stateFolder, turn);
    try {
      return await turn;
    } finally {
      if (turns.get(site.stateFolder) === turn) turns.delete(site.stateFolder);
    }
  }

  function opened(site: Site, job: Job, record: WorkspaceRecord): OpenWorkspace {
    return new OpenedWorkspace(site, job, record, config, (work) => inTurn(job.workspace, work));
  }

  return {
    path: (workspace) => locate(workspace).folder,
    open: (job) => inTurn(job.workspace, async (site) => opened(site, job, await open(site, job, config))),
    reopen: (job) =>
      inTurn(job.workspace, async (site) => {
        const record = await readRecord(site);
        return record?.jobId === job.id && (await entryAt(site.folder)) !== null ? opened(site, job, record) : null;
      }),
    inspect: (workspace, safeCommits): Promise<WorkspaceState> =>
      inTurn(workspace, (site) => inspect(site, workspace.kind, safeCommits)),
    dropSetupFiles: (workspace) => inTurn(workspace, (site) => dropSetup(site, config)),
    remove: (workspace) => inTurn(workspace, (site) => remove(site, workspace, config)),
    freeBytes: () => freeBytes(config.dataDir),
  };
}

function laneFolder(config: OperatorConfig, lane: string): string {
  const folder = config.lanes[lane]?.dir;
  if (folder === undefined) throw new WorkspaceError(`Lane ${lane} has no \`dir\`. Give it one in laneway.yml.`);
  return folder;
}

async function open(site: Site, job: Job, config: OperatorConfig): Promise<WorkspaceRecord> {
  // Until the last line the record names no job, so a crash cannot pass a half-made workspace off as anyone's work.
  const claimed = { ...(await claim(site, job.workspace, config)), jobId: null };
  await writeRecord(site, claimed, { flush: claimed.baseline !== null });
  const grants = grantsFor(config, job.repository.fullName);
  const prepare = (): Promise<WorkspaceRecord> =>
    mending(site.clone, () => prepareWorktree(site, job, grants, claimed));
  const prepared = claimed.kind === "worktree" ? await pastReadOnlyFolders(site, prepare) : claimed;
  const record = { ...prepared, jobId: job.id };
  await writeRecord(site, record);
  return record;
}

/** A folder that a lane or a test left read-only would otherwise stop every later step of the card. */
async function pastReadOnlyFolders<T>(site: Site, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    if (!failedWith(error, /Permission denied/) && (error as NodeJS.ErrnoException).code !== "EACCES") throw error;
    await makeWritable(Buffer.from(site.folder));
    return work();
  }
}

/** Makes sure of the folder, and gives its record. */
async function claim(site: Site, { kind, key }: WorkspaceRef, config: OperatorConfig): Promise<WorkspaceRecord> {
  const [record, entry] = await Promise.all([readRecord(site), entryAt(site.folder)]);
  if (kind === "dir") {
    if ((await ifPresent(stat(site.folder)))?.isDirectory()) return record ?? newRecord(kind, site.folder);
    throw new WorkspaceError(`The \`dir\` of lane ${key} is not a folder. Create it, or correct laneway.yml.`);
  }
  if (entry?.isDirectory() === false) {
    throw new WorkspaceError(`A symbolic link or a file is in the place of the workspace ${site.folder}. Remove it.`);
  }
  if (entry !== null && record !== null && record.kind !== kind) {
    throw new WorkspaceError(
      `This card has a ${record.kind} workspace and the lane needs a ${kind} one. Archive it first.`,
    );
  }
  await mkdir(site.folder, { recursive: true });
  const place = await placeOf(config.dataDir, site.folder);
  if (record?.kind !== kind) return newRecord(kind, place);
  return { ...record, place, setupRunId: entry === null ? null : record.setupRunId };
}

async function dropSetup(site: Site, config: OperatorConfig): Promise<void> {
  const record = await readRecord(site);
  if (record === null || record.ignoredFromSetup.length === 0 || (await entryAt(site.folder)) === null) return;
  await assertOurs(site, config);
  await writeRecord(site, { ...record, setupRunId: null });
  await mending(site.clone, () => dropSetupFiles(site, record));
}

async function remove(site: Site, { kind }: WorkspaceRef, config: OperatorConfig): Promise<void> {
  if (kind === "dir")
    throw new WorkspaceError(`${site.folder} is the operator's own folder. Laneway never deletes it.`);
  const record = await readRecord(site);
  const baseline = record?.baseline;
  if (baseline && (await entryAt(site.folder)) !== null) {
    await assertOurs(site, config);
    await mending(site.clone, async () => {
      const surviving = await survivingBaseline(site, baseline);
      if (surviving !== null) await rescue(site, record, surviving);
      await tidy(site.clone);
    });
  }
  await removeWorkspace(site, config);
}

async function freeBytes(dataDir: string): Promise<number> {
  await mkdir(dataDir, { recursive: true });
  const { bavail, bsize } = await statfs(dataDir);
  return bavail * bsize;
}
