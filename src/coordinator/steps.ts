import { openPullRequestNumber } from "../board/model/card.ts";
import { beginMatching } from "../board/model/path-patterns.ts";
import type { RepositoryRef } from "../board/model/repository.ts";
import type { Run } from "../board/model/run.ts";
import type { Step, StepInput, StepKind, StepOutput } from "../board/model/step.ts";
import { GitHubRefusal } from "../github/index.ts";
import { finishInSlices } from "../slices.ts";
import type { Store } from "../store/index.ts";
import { getPresentBase, requireNewsOfParent } from "./base.ts";
import { fetchForRun } from "./fetch.ts";
import { push } from "./push.ts";
import type { Needs } from "./services.ts";

// The steps that are the coordinator's own. They work in its clone, by commit id, and never need the workspace.

/** Each costs a trial merge, so only the newest open pull requests are tried. */
const MOST_TRIAL_MERGES = 30;

type StepNeeds = Needs<"github" | "clones" | "secrets">;

/** Each is safe to repeat after a failure or a crash. A rejection is passing trouble. */
export async function performStep(
  given: StepNeeds,
  run: Run,
  step: Exclude<Step, { kind: "job" }>,
  signal: AbortSignal,
): Promise<StepOutput<StepKind>> {
  const clones = given.clones.forCard(run.issue).withSignal(signal);
  const needs = { ...given, clones };
  // The repository may have been renamed since the run started.
  const repository = needs.store.repositories.get(run.repositoryId) ?? run.inputs.repository;
  switch (step.kind) {
    case "slot":
      // The dispatcher gives out slots. One comes here only because its run was told to stop.
      return { lanes: [], stopped: true };
    case "fetch":
      return fetchForRun(needs, run, repository);
    case "commit":
      return commit(needs, run, repository, step.input);
    case "diff":
      return diff(needs, run, step.input);
    case "patch":
      return clones.patch(repository.id, step.input.from, step.input.to, step.input.limit, step.input.paths);
    case "overlay":
      return clones.overlay(repository.id, step.input.base, step.input.from, step.input.paths);
    case "overlaps":
      return findOverlaps(needs, run, step.input);
    case "push":
      return push(needs, run, repository, step.input);
    case "pull-request":
      return openPullRequest(needs, run, repository, step.input, signal);
  }
}

async function commit(
  { clones, github, config }: StepNeeds,
  run: Run,
  repository: RepositoryRef,
  input: StepInput<"commit">,
): Promise<StepOutput<"commit">> {
  const author = config.committer ?? (await github.identity(repository));
  const signOff = run.inputs.config.signOff ? `\nSigned-off-by: ${author.name} <${author.email}>` : "";
  return clones.createCommit(repository.id, { ...input, author, message: `${input.message}${signOff}\n` });
}

async function diff(
  { clones }: StepNeeds,
  run: Run,
  { base, from, to }: StepInput<"diff">,
): Promise<StepOutput<"diff">> {
  const { repositoryId, inputs } = run;
  if (base) return clones.diffHeads(repositoryId, base, from, to);
  const files = await clones.diff(repositoryId, from, to);
  // A plan cannot pause, so its longest piece of work is done beforehand, and remembered for it.
  await finishInSlices(beginMatching(files, inputs.config.testPaths));
  return files;
}

async function openPullRequest(
  { github, store, clones }: StepNeeds,
  run: Run,
  repository: RepositoryRef,
  draft: StepInput<"pull-request">,
  signal: AbortSignal,
): Promise<StepOutput<"pull-request">> {
  if (run.stop?.branchClosed) return { kind: "withheld" };
  const base = getPresentBase(store, run);
  try {
    return { kind: "open", ...(await github.openPullRequest(repository, { ...draft, base }, signal)) };
  } catch (error) {
    if (!(error instanceof GitHubRefusal)) throw error;
    if (run.inputs.stack && !(await clones.fetch(repository, [base]))[base]) {
      requireNewsOfParent(store, run);
      if (base !== getPresentBase(store, run)) throw new Error(`${base} has just been merged.`);
    }
    return { kind: "refused", detail: error.message };
  }
}

/** Other open pull requests of Laneway's, to the same base, that would conflict with this commit. */
async function findOverlaps(
  { clones, store }: StepNeeds,
  run: Run,
  { commit, tried }: StepInput<"overlaps">,
): Promise<StepOutput<"overlaps">> {
  const others = [...listOtherHeads(store, run)]
    .sort(([left], [right]) => left - right)
    .slice(-MOST_TRIAL_MERGES)
    .filter(([number]) => !tried.includes(number));

  const heads = others.map(([, head]) => head);
  // A trial that cannot be made is no reason to hold back the handoff.
  const clashing = await clones.conflicting(run.repositoryId, run.inputs.base, commit, heads).catch((): string[] => []);
  const conflicting = others.filter(([, head]) => clashing.includes(head)).map(([number]) => number);
  return { tried: others.map(([number]) => number), conflicting };
}

/** By pull request. A card learns of its pull request only when its run ends, so live runs are asked too. */
function listOtherHeads(store: Store, { repositoryId, issue, inputs }: Run): Map<number, string> {
  const heads = new Map<number, string>();
  for (const card of store.cards.withPullRequests(repositoryId)) {
    const number = openPullRequestNumber(card);
    const { base, headSha } = card.branch;
    if (card.issue !== issue && number !== null && base === inputs.base && headSha !== null) heads.set(number, headSha);
  }
  for (const { steps, ...live } of store.runs.live()) {
    if (live.repositoryId !== repositoryId || live.issue === issue || live.inputs.base !== inputs.base) continue;
    const opened = steps.find((step) => step.kind === "pull-request")?.result;
    const pushed = steps.findLast((step) => step.kind === "push");
    if (opened?.kind === "open" && pushed) heads.set(opened.number, pushed.input.commit);
  }
  return heads;
}
