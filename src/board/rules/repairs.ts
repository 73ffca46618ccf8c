import picomatch from "picomatch";
import type { RepositoryConfig } from "../../config/repository.ts";
import { because, type Reason } from "../messages/reason.ts";
import { newRequest, type Request } from "../model/card.ts";
import { type Facts, pullRequestOf } from "../model/facts.ts";
import type { CiResult, PullRequestView } from "../model/snapshot.ts";
import { type Draft, isIdle, trustsIn } from "./draft.ts";

const MOST_CI_REPAIRS = 2;
const MOST_CONFLICT_RUNS = 3;

/** Jobs that wait for a signature or a person, though they run on Actions. */
const GATE = /\b(?:cla|dco|approvals?)\b|claa?ssistant/i;

/** Starts a run for a pull request in review that conflicts with its base or whose CI has finished red. */
export function repairPullRequest(draft: Draft): void {
  const { card, now, repository } = draft;
  const pullRequest = currentPullRequest(draft);
  if (!pullRequest || card.rest.column !== "review") return;
  if (card.request && isNeedless(card.request, pullRequest, draft)) card.request = null;

  const { repairs } = card;
  const { conflicting, headSha, baseSha } = pullRequest;
  const state = conflicting ? `${headSha}+${baseSha}` : headSha;
  if (!isIdle(draft) || isApproved(pullRequest, draft) || repairs.lastFor === state) return;

  const { resolveConflicts, repairCi } = repository.config;
  if (conflicting && resolveConflicts && repairs.conflicts < MOST_CONFLICT_RUNS) {
    card.repairs = { ...repairs, conflicts: repairs.conflicts + 1, lastFor: state };
    card.request = newRequest("resolve-conflict", now);
  } else if (!conflicting && repairCi && repairs.ci < MOST_CI_REPAIRS && repairableFailures(draft).length > 0) {
    card.repairs = { ...repairs, ci: repairs.ci + 1, lastFor: state };
    card.request = newRequest("repair-ci", now);
  }
}

/** While a repair waits in the queue, a person may fix the fault or approve the pull request as it is. */
function isNeedless({ purpose, at, instruction }: Request, pullRequest: PullRequestView, draft: Draft): boolean {
  if (instruction !== "" || (purpose !== "repair-ci" && purpose !== "resolve-conflict")) return false;
  const fixed = purpose === "repair-ci" ? repairableFailures(draft).length === 0 : pullRequest.conflicting === false;
  // A request that an order made has that order's time.
  const wasAskedFor = Object.values(draft.card.watermark.keys).includes(at);
  return fixed || (!wasAskedFor && isApproved(pullRequest, draft));
}

/** What a reviewer should know about a pull request that no run is going to repair. */
export function pullRequestTrouble(facts: Facts): Reason | null {
  const pullRequest = currentPullRequest(facts);
  if (!pullRequest) return null;
  if (pullRequest.conflicting) return because("conflicting", { pullRequest: pullRequest.number });
  const checks = pullRequest.ci.filter((result) => result.state === "failed").map((result) => result.name);
  return checks.length > 0 ? because("ciRed", { pullRequest: pullRequest.number, checks: checks.slice(0, 10) }) : null;
}

/** Failures that the change itself may have caused. None until all such checks have finished. */
export function repairableFailures(facts: Facts): CiResult[] {
  const pullRequest = currentPullRequest(facts);
  const results = pullRequest?.ci.filter((result) => isRepairable(result, facts.repository.config)) ?? [];
  if (results.some((result) => result.state === "pending")) return [];
  const failsOnBase = (name: string): boolean =>
    pullRequest?.baseCi.some((result) => result.name === name && result.state === "failed") ?? false;
  return results.filter((result) => result.state === "failed" && !failsOnBase(result.name));
}

/** No code change satisfies a CLA or an approval gate, so checks from other apps count only where they are listed. */
function isRepairable(result: CiResult, config: RepositoryConfig): boolean {
  const listed = picomatch.isMatch(result.name, config.repairChecks, { nocase: true, bash: true });
  return listed || (result.source === "actions" && !GATE.test(result.name));
}

function currentPullRequest(facts: Facts): PullRequestView | null {
  const pullRequest = pullRequestOf(facts);
  return pullRequest?.state === "open" && !facts.card.oldHeads.includes(pullRequest.headSha) ? pullRequest : null;
}

function isApproved(pullRequest: PullRequestView, draft: Draft): boolean {
  const verdicts = pullRequest.reviews.filter(
    (review) => review.state !== "commented" && trustsIn(draft)(review.author),
  );
  const latest = [...new Map(verdicts.map((review) => [review.author.login, review.state])).values()];
  return latest.includes("approved") && !latest.includes("changes-requested");
}
