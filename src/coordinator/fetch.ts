import { onlyLooks } from "../board/model/inputs.ts";
import { because, NAMED_FILES } from "../board/model/reason.ts";
import type { RepositoryRef } from "../board/model/repository.ts";
import { PURPOSES } from "../board/model/request.ts";
import type { Run } from "../board/model/run.ts";
import type { StepOutput } from "../board/model/step.ts";
import { saveCiLogs, saveFeedback, saveImages, saveRetrospective } from "./attachments.ts";
import { findFork, requireNewsOfParent } from "./base.ts";
import { describeConflict } from "./conflict.ts";
import { readRelatedIssues } from "./related-issues.ts";
import type { Needs } from "./services.ts";
import { chooseStartingWork, chooseWorkToRead, findBranchProblem, listWorkflowsInRepair } from "./starting-work.ts";

type FetchNeeds = Needs<"github" | "clones" | "secrets">;

/** Fetches the base and the card's branch, and meanwhile whatever else the lane is to be given. */
export async function fetchForRun(
  needs: FetchNeeds,
  run: Run,
  repository: RepositoryRef,
): Promise<StepOutput<"fetch">> {
  const { clones, github } = needs;
  const { base, branch, external } = run.inputs;

  const [tips, images, ciOutputs, related] = await Promise.all([
    clones.fetch(repository, [base, branch]),
    saveImages(needs, run, repository),
    saveCiLogs(needs, run, repository),
    readRelatedIssues(needs, run, repository),
    // Asked for now so that publishing need not wait for it.
    needs.config.committer ?? github.identity(repository),
  ]);
  const baseSha = tips[base];
  if (!baseSha) {
    requireNewsOfParent(needs.store, run);
    return { kind: "no-base" };
  }
  await requireBlockersCode(needs, run, baseSha);

  const onBranch = tips[branch] ?? null;
  const isGiven = external !== undefined || onlyLooks(run.inputs);
  const tip = isGiven ? await requireHead(needs, run, repository, onBranch) : onBranch;
  const earlierBaseSha = run.inputs.branchHistory.base?.sha ?? null;
  const state = { repositoryId: repository.id, baseSha, earlierBaseSha, tip };
  if (PURPOSES[run.inputs.request.purpose].readsOnly) {
    const read = chooseWorkToRead(run.inputs, state);
    const forkSha = await findFork(clones, { ...state, tip: read.tip }, read.work);
    return { kind: "ready", baseSha, forkSha, images, ciOutputs, related, ...read };
  }
  const problem = !isGiven && (await findBranchProblem(clones, run.inputs, state));
  if (problem) return { kind: "blocked", reason: problem };
  const { stack, card, request } = run.inputs;
  // A deleted branch's last head is still on GitHub, with its pull request.
  if (stack) await clones.fetchCommits(repository, [...stack.heads, card.work.unpublished?.parent ?? baseSha]);
  const work = await chooseStartingWork(clones, run.inputs, state);
  if (request.purpose === "update" && work.conflicted.length > 0) {
    return {
      kind: "blocked",
      reason: because("stackConflict", { base, files: work.conflicted.slice(0, NAMED_FILES) }),
    };
  }
  const files = await listWorkflowsInRepair(clones, run, work);
  if (files.length > 0 && !(await github.mayPushWorkflows(repository))) {
    return { kind: "blocked", reason: because("mergeHasWorkflows", { base, files }) };
  }
  const forkSha = await findFork(clones, state, work);
  const recent = await clones.recentTitles(repository.id, baseSha);
  const conflict = await describeConflict(clones, run, work);
  saveFeedback(needs, run);
  await saveRetrospective(needs, run);
  return { kind: "ready", recent, baseSha, forkSha, tip, images, ciOutputs, related, conflict, work };
}

/** The commit of a pull request that is taken as it is, whatever its history: of a fork's, the one that the writer saw. */
async function requireHead(
  { clones }: FetchNeeds,
  { inputs }: Run,
  repository: RepositoryRef,
  tip: string | null,
): Promise<string> {
  const { commit } = inputs.request;
  if (inputs.external?.isFork || commit) {
    if (commit && (await clones.fetchCommits(repository, [commit]))) return commit;
    throw new Error(`GitHub does not have the commit ${commit}.`);
  }
  if (tip === null) throw new Error(`GitHub has no branch ${inputs.branch}.`);
  return tip;
}

async function requireBlockersCode(
  { clones }: FetchNeeds,
  { repositoryId, inputs }: Run,
  baseSha: string,
): Promise<void> {
  const { stack, request, prompt } = inputs;
  if (typeof stack?.parent === "number") return;
  const parent = stack && !request.afresh ? [{ issue: "the card that this one is stacked on", ...stack }] : [];
  for (const { issue, mergeCommit } of request.waited && !stack ? prompt.blockers : parent) {
    if (mergeCommit !== null && !(await clones.contains(repositoryId, baseSha, mergeCommit))) {
      throw new Error(`${inputs.base} does not contain the merge of ${issue}.`);
    }
  }
}
