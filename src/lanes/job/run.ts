import type { JobResult } from "../../board/model/job.ts";
import { fenced } from "../../board/prompt/sections.ts";
import { messageOf } from "../../errors.ts";
import { type OpenWorkspace, removeAll, WorkspaceError } from "../../worktrees/index.ts";
import { describeUnknownLane, findLane, type Lane } from "../agents/lane.ts";
import { runAgent } from "./agent.ts";
import { getStopReason, type JobContext, type OpenJob } from "./context.ts";
import { TAIL_LENGTH } from "./logs.ts";
import { hasAllowList, startGatewayEarly } from "./network.ts";
import { finishJob } from "./save.ts";
import { type CodeOwner, PrepareError, runChecks, runPrepare, runSetup } from "./shell.ts";
import { restrictLane } from "./untrusted.ts";

/** Resolves when the lane may start, or the job is stopped. */
export type StartDelay = (lane: Lane, signal: AbortSignal) => Promise<void>;

export interface WorkspaceSupply {
  open(context: JobContext): Promise<OpenWorkspace>;
  /** Installs the base branch in a throwaway workspace, unless this machine knows which hosts that uses. */
  learnBaseHosts(context: JobContext): Promise<void>;
  /** Begins to replace the spares that have been taken, and to delete the workspaces that were discarded. */
  refill(repositoryId: number): void;
}

/** `briefing` is added to an agent's task. */
type JobWork = (context: OpenJob, briefing: string) => Promise<Partial<JobResult>>;

/** One job from start to result. */
export async function runJob(
  context: JobContext,
  spares: WorkspaceSupply,
  waitToStart: StartDelay,
): Promise<JobResult> {
  let workspace: OpenWorkspace | null = null;
  async function openAndWork(): Promise<Partial<JobResult>> {
    await removeAll(context.paths.files);
    context.journal.record({ phase: "preparing", job: context.job });
    const work = chooseWork(context, waitToStart);
    const owner = await findCodeOwner(context);
    workspace = await spares.open(context);
    return setUpAndWork({ ...context, workspace }, spares, work, owner);
  }
  const outcome = await context.disk
    .watch(openAndWork)
    .catch((error) => getStopReason(context) ?? describeFailure(error));
  const result = await finishJob(context, workspace, outcome);
  if (context.job.disposable) spares.refill(context.job.repository.id);
  return result;
}

class LaneProblem extends Error {}
class NoSandbox extends Error {}

/** Throws for a lane that cannot run, before any time goes into its workspace. */
function chooseWork(unopened: JobContext, waitToStart: StartDelay): JobWork {
  const { job, config, env, sandbox, paths } = unopened;
  const { work } = job;
  if (job.untrusted && sandbox.kind === "none") throw new NoSandbox("A fork's code never runs without a sandbox.");
  if (work.kind === "checks") return (context) => runChecks(context, work);

  const found = findLane(job.lane, config, env);
  if (found === null) throw new LaneProblem(describeUnknownLane(job.lane, config));
  if (found.problem !== null) throw new LaneProblem(found.problem);
  const lane = job.untrusted ? restrictLane(found, paths.files) : found;
  startGatewayEarly(unopened, lane, work);
  return async (context, briefing) => {
    await waitToStart(lane, context.stopped);
    context.log.note(`Lane ${lane.name}, attempt ${job.attempt}, mode ${work.mode}`);
    return runAgent(context, lane, { ...work, task: work.task + briefing });
  };
}

/** A workspace that has been used may hold a lane's git-ignored files, whatever commit it is on. */
async function findCodeOwner({ job: { start, install, workspace }, workspaces }: JobContext): Promise<CodeOwner> {
  const isOnBase = start?.checkpoint === null && install?.bases.includes(start.commit);
  return isOnBase && (await workspaces.isNew(workspace)) ? "base" : "lane";
}

async function setUpAndWork(
  context: OpenJob,
  spares: WorkspaceSupply,
  work: JobWork,
  owner: CodeOwner,
): Promise<Partial<JobResult>> {
  const { job, workspace, stopped } = context;
  const installs = workspace.needsPrepare || (job.setup !== null && workspace.needsSetup);
  if (installs && owner === "lane" && hasAllowList(context)) await spares.learnBaseHosts(context);
  const failure = (await runPrepare(context, owner)) ?? (await runSetup(context, owner)) ?? getStopReason(context);
  // Not sooner, or making the next spare would slow this job's start.
  spares.refill(job.repository.id);
  // Only an agent can mend an install that its own branch broke.
  const isMendable =
    failure?.ending === "setup-failed" && job.work.kind === "agent" && (await workspace.hasUntriedInputs(stopped));
  if (failure && !isMendable) return failure;
  if (failure) await workspace.finishSetup(stopped, { failed: true });
  context.emit({ type: "started" });
  return work(context, failure ? describeFailedInstall(failure.detail, context.log.tail) : "");
}

function describeFailedInstall(detail: string, output: string): string {
  const advice = "This branch changes files that the install reads. The checks cannot run until it works again.";
  return `\n\n## The install failed\n\n${detail} ${advice}\n\n${fenced(output, TAIL_LENGTH)}`;
}

function describeFailure(error: unknown): Partial<JobResult> {
  const detail = messageOf(error);
  if (error instanceof LaneProblem) return { ending: "misconfigured", detail };
  if (error instanceof NoSandbox) return { ending: "no-sandbox", detail };
  if (error instanceof PrepareError) return { ending: "setup-failed", detail, logTail: error.logTail };
  return { ending: error instanceof WorkspaceError ? "setup-failed" : "interrupted", detail };
}
