import { mkdir } from "node:fs/promises";
import { findIssue, type Job, type WorkspaceRef } from "../../board/model/job.ts";
import type { Spare } from "../../board/model/spare.ts";
import type { OperatorConfig } from "../../config/operator.ts";
import { FULL_BELOW_BYTES, MEGABYTE, measureFreeBytes } from "../../disk.ts";
import { Locks } from "../../locks.ts";
import type { CloneFinder } from "../clones/clone.ts";
import { withCloneRepair } from "../clones/repair.ts";
import { entryAt } from "../git/paths.ts";
import { dropSetupFiles, inspect, measureWorkspace, type WorkspaceState } from "./inspect.ts";
import { isNew, openWorkspace } from "./open.ts";
import { OpenWorkspace, type WorkspaceLock } from "./open-workspace.ts";
import {
  locateParts,
  locateWorkspace,
  readRecord,
  WorkspaceError,
  type WorkspacePaths,
  type WorkspaceRecord,
  writeRecord,
} from "./record.ts";
import { assertOurs, removeWorkspace } from "./remove.ts";
import { findSurvivingBaseline, rescue } from "./save.ts";
import { Spares } from "./spares.ts";
import { withSpecialFileRemoval } from "./special-files.ts";

/** Whether the disk would be at or above its floor with `bytes` more on it. One that cannot be measured counts as full. */
export async function hasDiskRoom(
  workspaces: Pick<Workspaces, "freeBytes">,
  config: OperatorConfig,
  bytes = 0,
): Promise<boolean> {
  return (
    (await workspaces.freeBytes().catch(() => 0)) - bytes >= Math.max(FULL_BELOW_BYTES, config.minFreeDiskMb * MEGABYTE)
  );
}

/** The folders that jobs work in. A call that is given a signal ends its git processes and rejects when that aborts. */
export class Workspaces {
  readonly spares: Spares;

  constructor(
    private readonly cloneOf: CloneFinder,
    private readonly config: OperatorConfig,
    private readonly locks: Locks = new Locks(),
  ) {
    this.spares = new Spares(cloneOf, config);
  }

  /** The same workspaces, with other grants and lanes. */
  withConfig(config: OperatorConfig): Workspaces {
    return new Workspaces(this.cloneOf, config, this.locks);
  }

  path(workspace: WorkspaceRef): string {
    return this.locate(workspace).folder;
  }

  isNew(workspace: WorkspaceRef): Promise<boolean> {
    return isNew(this.locate(workspace));
  }

  /**
   * Makes or repairs the job's workspace and brings it to the job's start, first saving anything unsaved there.
   * A new one is made out of `spare`.
   */
  async open(job: Job, signal?: AbortSignal, spare?: Spare): Promise<OpenWorkspace> {
    const open = (paths: WorkspacePaths): Promise<WorkspaceRecord> =>
      openWorkspace(paths, job, this.config, spare ? locateParts(paths.clone, spare.folder) : null);
    return this.handOver(job, await this.withLock(job.workspace, open, signal));
  }

  /** The workspace as a crash left it, untouched; null if it never reached the job's start. */
  async reopen(job: Job, signal?: AbortSignal): Promise<OpenWorkspace | null> {
    const record = await this.withLock(job.workspace, readRecord, signal);
    const isOurs = record?.jobId === job.id && (await entryAt(this.path(job.workspace))) !== null;
    return isOurs ? this.handOver(job, record) : null;
  }

  inspect(workspace: WorkspaceRef, safeCommits: string[], signal?: AbortSignal): Promise<WorkspaceState> {
    return this.withLock(workspace, (paths) => inspect(paths, workspace.kind, safeCommits), signal);
  }

  /** Its size in bytes. This takes no lock, so it holds up no job. */
  measure(workspace: WorkspaceRef, signal?: AbortSignal): Promise<number> {
    return measureWorkspace(this.locate(workspace, signal));
  }

  /** Removes the git-ignored files that `prepare` and `setup` made, and the workspace's own home. */
  dropSetupFiles(workspace: WorkspaceRef, signal?: AbortSignal): Promise<void> {
    return this.withLock(workspace, (paths) => dropSetup(paths, this.config), signal);
  }

  /** Rejects with a `WorkspaceError` unless Laneway made it and its real path is strictly inside the data folder. */
  remove(workspace: WorkspaceRef, signal?: AbortSignal): Promise<void> {
    return this.withLock(workspace, (paths) => remove(paths, workspace, this.config), signal);
  }

  async freeBytes(): Promise<number> {
    await mkdir(this.config.dataDir, { recursive: true });
    return measureFreeBytes(this.config.dataDir) ?? 0;
  }

  private locate(workspace: WorkspaceRef, signal?: AbortSignal): WorkspacePaths {
    const paths = locateWorkspace(
      this.config.dataDir,
      this.cloneOf(workspace.repositoryId).forCard(findIssue(workspace)).withSignal(signal),
      workspace,
    );
    return workspace.kind === "dir" ? { ...paths, folder: getLaneFolder(this.config, workspace.key) } : paths;
  }

  /** One thing at a time happens to a workspace. Workspaces share no lock, so none waits for another. */
  private async withLock<T>(
    workspace: WorkspaceRef,
    work: (paths: WorkspacePaths) => Promise<T>,
    signal?: AbortSignal,
  ): Promise<T> {
    const paths = this.locate(workspace, signal);
    const start = (): Promise<T> => (workspace.kind === "worktree" ? withSpecialFileRemoval(paths, work) : work(paths));
    return paths.clone.track(this.locks.hold(paths.stateFolder, start, signal));
  }

  private handOver(job: Job, record: WorkspaceRecord): OpenWorkspace {
    const withLock: WorkspaceLock = (work, signal) => this.withLock(job.workspace, work, signal);
    return new OpenWorkspace(this.locate(job.workspace), job, record, this.config, withLock);
  }
}

function getLaneFolder(config: OperatorConfig, lane: string): string {
  const folder = config.lanes[lane]?.dir;
  if (folder === undefined) throw new WorkspaceError(`Lane ${lane} has no \`dir\`. Give it one in laneway.yml.`);
  return folder;
}

async function dropSetup(paths: WorkspacePaths, config: OperatorConfig): Promise<void> {
  const record = await readRecord(paths);
  if (record === null || (await entryAt(paths.folder)) === null) return;
  if (record.ignoredFromSetup.length === 0 && record.install === null) return;
  await assertOurs(paths, config);
  await writeRecord(paths, {
    ...record,
    setupRunId: null,
    install: record.install && { ...record.install, result: null },
  });
  await withCloneRepair(paths.clone, () => dropSetupFiles(paths, record));
}

async function remove(paths: WorkspacePaths, { kind }: WorkspaceRef, config: OperatorConfig): Promise<void> {
  if (kind === "dir")
    throw new WorkspaceError(`${paths.folder} is the operator's own folder. Laneway never deletes it.`);
  const record = await readRecord(paths);
  const baseline = record?.baseline;
  if (baseline && (await entryAt(paths.folder)) !== null) {
    await assertOurs(paths, config);
    await withCloneRepair(paths.clone, async () => {
      const surviving = await findSurvivingBaseline(paths, baseline);
      if (surviving !== null) await rescue(paths, record, surviving);
    });
  }
  await removeWorkspace(paths, config);
}
