import type { RepositoryRef } from "../../board/model/repository.ts";
import type { Run } from "../../board/model/run.ts";
import type { StepInput, StepOutput } from "../../board/model/step.ts";
import { GitHubRefusal } from "../../board/ports/github.ts";
import type { Ports } from "../context.ts";

// Publishing works from the coordinator's clone, by commit id. It never needs the workspace.

/** Each costs a trial merge, so only the newest open pull requests are tried. */
const MOST_TRIAL_MERGES = 30;

export async function compose(
  { clones, github, config }: Ports,
  run: Run,
  repository: RepositoryRef,
  input: StepInput<"compose">,
): Promise<StepOutput<"compose">> {
  const author = config.committer ?? (await github.identity(repository));
  const signOff = run.terms.config.signOff ? `\nSigned-off-by: ${author.name} <${author.email}>` : "";
  return clones.compose(repository.id, { ...input, author, message: `${input.message}${signOff}\n` });
}

export async function push(
  { clones }: Ports,
  run: Run,
  repository: RepositoryRef,
  { branch, commit, expected }: StepInput<"push">,
): Promise<StepOutput<"push">> {
  if (run.halt?.dead) return { kind: "withheld" };
  const pushed = await clones.push(repository, branch, commit, expected);
  if (pushed.kind !== "moved") return pushed;
  const tips = await clones.fetch(repository, [branch]);
  return { kind: "moved", tip: tips[branch] ?? null };
}

export async function openPullRequest(
  { github }: Ports,
  run: Run,
  repository: RepositoryRef,
  draft: StepInput<"pull-request">,
): Promise<StepOutput<"pull-request">> {
  if (run.halt?.dead) return { kind: "withheld" };
  try {
    return { kind: "open", ...(await github.openPullRequest(repository, draft)) };
  } catch (error) {
    if (error instanceof GitHubRefusal) return { kind: "refused", detail: error.message };
    throw error;
  }
}

/** Other open pull requests of Laneway's that would conflict with this commit. */
export async function overlaps({ clones, store }: Ports, run: Run, commit: string): Promise<StepOutput<"overlaps">> {
  const others = store.cards
    .withPullRequests(run.repositoryId)
    .filter((card) => card.issue !== run.issue && !card.pullRequestEnded)
    .sort((left, right) => right.issue - left.issue)
    .slice(0, MOST_TRIAL_MERGES);

  const conflicting: number[] = [];
  for (const { headSha, pullRequest } of others) {
    if (headSha === null || pullRequest === null) continue;
    // A head that this clone lacks, as after the data folder was lost, is no reason to hold back the handoff.
    const trial = await clones.merge(run.repositoryId, commit, headSha).catch(() => null);
    if (trial?.conflicts.length) conflicting.push(pullRequest);
  }
  return conflicting.sort((left, right) => left - right);
}
