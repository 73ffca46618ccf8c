import type { Job } from "../board/model/job.ts";

/** The workers that hold files which the job needs and no checkpoint carries. */
export function requiredWorkers({ workspace, work }: Job): string[] {
  const read = work.kind === "agent" ? work.reads.map((input) => input.workspace) : [];
  const names = [workspace, ...read].flatMap(({ kind, worker }) => (kind === "worktree" ? [] : (worker ?? [])));
  return [...new Set(names)];
}

/** A lane has one queue that all its workers share, and one for each worker alone. */
export function queueName(lane: string, worker?: string): string {
  return worker === undefined ? lane : `${lane}@${worker}`;
}

export function queueFor(job: Job): string {
  return queueName(job.lane, requiredWorkers(job)[0]);
}

/** The commits that must be in a worker's clone before the job can start. */
export function startCommits({ start }: Job): string[] {
  return [start?.commit, start?.checkpoint].filter((commit) => typeof commit === "string");
}
