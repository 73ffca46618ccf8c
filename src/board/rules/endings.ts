import { because } from "../messages/reason.ts";
import { pullRequestOf } from "../model/facts.ts";
import { bringToRest, type Draft, isIdle, once } from "./draft.ts";

const DEAD_BRANCH = { dead: true, shownAtOnce: true };

/** A merge finishes the card, and a pull request closed without one blocks it. */
export function followPullRequest(draft: Draft): void {
  const { card, snapshot, repository } = draft;
  const pullRequest = pullRequestOf(draft);
  if (!pullRequest) {
    draft.needsRead ||= card.pullRequest !== null && !card.pullRequestEnded && card.gone === null;
    return;
  }

  const { number, state } = pullRequest;
  if (state === "merged" && card.mergeCommit === null) {
    card.mergeCommit = pullRequest.mergeCommit ?? pullRequest.headSha;
    card.safeCommits = [...new Set([...card.safeCommits, pullRequest.headSha])];
    card.closedAt = pullRequest.endedAt;
    bringToRest(draft, "done", because("merged", { pullRequest: number }), DEAD_BRANCH);
    if (repository.config.closeOnMerge && snapshot.issue.state === "open") {
      once(draft, `close:${number}`, "handoff", { type: "close-issue", number: card.issue, reason: "completed" });
    }
  } else if (state === "closed" && !card.pullRequestEnded) {
    if (card.closedAt === null)
      bringToRest(draft, "blocked", because("pullRequestClosed", { pullRequest: number }), DEAD_BRANCH);
  } else if (state === "open" && card.pullRequestEnded) {
    if (card.rest.reason.code === "pullRequestClosed")
      card.rest = { column: "review", reason: because("review", { pullRequest: number }) };
  } else return;

  card.pullRequestEnded = state !== "open";
  card.revision += 1;
}

/** An issue that was deleted or moved, or a repository that the App lost, ends the run and keeps its work. */
export function followDisappearance(draft: Draft): void {
  const { card } = draft;
  if (card.gone === null || (card.gone === "uninstalled" && isIdle(draft))) return;
  if (card.gone !== "uninstalled") card.closedAt ??= draft.now;
  if (card.rest.column !== "done") bringToRest(draft, "blocked", because("gone", { how: card.gone }), DEAD_BRANCH);
}
