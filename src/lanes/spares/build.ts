import { basename, join } from "node:path";
import { createCardlessJob, type InstallPlan } from "../../board/model/job.ts";
import type { RepositoryRef } from "../../board/model/repository.ts";
import type { Spare } from "../../board/model/spare.ts";
import { clock } from "../../clock.ts";
import { hashSettings, removeAll } from "../../worktrees/index.ts";
import type { EndReason } from "../agents/endings.ts";
import { createContext, type JobContext, type RunnerServices } from "../job/context.ts";
import { PrepareError, runPrepare, runSetup } from "../job/shell.ts";
import { ProcessTree } from "../process/process-tree.ts";
import { LIFETIME_MS } from "./stock.ts";

/** What a repository's spares are made from. */
export interface SpareSource {
  repository: RepositoryRef;
  install: InstallPlan;
}

export interface BuildOrder extends SpareSource {
  kind: Spare["kind"];
  /** A commit of the base branch. */
  commit: string;
}

/** Checks a commit out in the folder `draft`, and runs `prepare` there as a job that belongs to no card. */
export async function buildSpare(
  services: RunnerServices,
  order: BuildOrder,
  draft: string,
  signal: AbortSignal,
): Promise<Spare> {
  const { repository, install, kind, commit } = order;
  const { spares } = services.workspaces;
  const job = { ...createCardlessJob(basename(draft), repository, commit, install), runId: `prepare-${repository.id}` };
  const context = createContext(services, job, () => undefined, signal, locateJobFolder(draft));

  const failure = await installBase(context, draft);
  if (failure?.ending === "setup-failed") throw new PrepareError(failure.detail, context.log.tail);
  if (failure) throw new Error(failure.detail);

  await removeAll(locateJobFolder(draft));
  const settings = hashSettings(services.config, repository, install);
  const expiresAt = clock.now() + LIFETIME_MS;
  return spares.finish({ repositoryId: repository.id, folder: draft, kind, settings, commit, expiresAt });
}

/** Runs the job's `prepare` and `setup` on a commit of the base, only for what they show. Its output goes to the job's log. */
export function tryBase(
  asking: JobContext,
  { install, commit }: Pick<BuildOrder, "install" | "commit">,
  draft: string,
): Promise<EndReason | null> {
  const { repository, runId, setup, background } = asking.job;
  const job = { ...createCardlessJob(basename(draft), repository, commit, install), runId, setup, background };
  return installBase(
    createContext(asking, job, () => undefined, asking.stopped, locateJobFolder(draft)),
    draft,
  );
}

async function installBase(context: JobContext, draft: string): Promise<EndReason | null> {
  try {
    const open = {
      ...context,
      workspace: await context.workspaces.spares.checkOut(draft, context.job, context.stopped),
    };
    return (await runPrepare(open, "base")) ?? (await runSetup(open, "base"));
  } finally {
    await context.gateway.close();
  }
}

/** An install outlives a Laneway that is killed, and would go on writing into its folder. */
export function endBuild(draft: string): Promise<void> {
  return new ProcessTree(locateJobFolder(draft)).kill();
}

function locateJobFolder(draft: string): string {
  return join(draft, "job");
}
