import type { RepositoryConfig } from "../../config/repository.ts";
import { isFailing } from "../messages/measured.ts";
import { because, explainReason } from "../messages/reason.ts";
import { describeWorkspace } from "../messages/workspace.ts";
import { type ChangedFile, changedLines, summariseChanges } from "../model/change.ts";
import type { Flag, Handoff, Outcome } from "../model/handoff.ts";
import { type Conclusion, jobsOf, usageOf } from "../model/run.ts";
import type { Effort } from "./effort.ts";
import { matches, pathsOf } from "./paths.ts";
import type { Setback } from "./setback.ts";

/** What the effort has come to. Without a setback, it goes to review. */
export function conclusionOf(effort: Effort, setback: Setback | null, next?: Conclusion["next"]): Conclusion {
  const { pullRequest, work } = effort;
  const failing = effort.checks.filter(isFailing).map(({ name }) => name);
  const inReview = pullRequest === null ? because("answered") : because("review", { pullRequest, failing });
  return {
    handoff: handoffOf(effort, setback?.outcome ?? outcomeOf(effort)),
    reason: setback?.reason ?? inReview,
    next: next ?? (setback ? "blocked" : "review"),
    detail:
      setback && setback.outcome !== "stopped" && setback.outcome !== "needs-input"
        ? explainReason(setback.reason).why
        : "",
    logTail: setback?.details.logTail ?? "",
    checkOutputs: effort.checks
      .filter(({ status }) => status === "failed" || status === "timed-out")
      .map(({ name, output }) => ({ name, output })),
    unreadImages: effort.beginning.images.filter((image) => image.name === null).length,
    pushed: effort.pushed,
    unpublished: work.checkpoint === null ? null : work,
    awaitsPublishing: setback?.details.awaitsPublishing ?? false,
    safeCommits: effort.safeCommits.filter(Boolean),
    conversation: effort.conversation,
    subtasks: effort.subtasks,
    race: effort.race,
    diffLines: effort.diffLines,
  };
}

/** From git, never from what the lane said. Rework that adds no commit changed nothing. */
function outcomeOf({ pullRequest, pushed, scope }: Effort): Outcome {
  const { card, request } = scope.run.terms;
  const nothingNew = card.pullRequest !== null && pushed === null && !["review", "publish"].includes(request.purpose);
  return pullRequest === null || nothingNew ? "no-changes" : "changed";
}

function handoffOf(effort: Effort, outcome: Outcome): Handoff {
  const { run } = effort.scope;
  const { config, request, branch, retentionMs, earlierAttempts } = run.terms;
  const files = effort.sealed?.files ?? [];
  const used = jobsOf(run).some(({ input, startedAt }) => !input.disposable && startedAt !== undefined);
  const workspace = used ? effort.workspace : run.terms.card.workspaces.at(-1);
  return {
    version: 1,
    runId: run.id,
    lane: effort.lane,
    attempt: request.attempt,
    outcome,
    branch: effort.tip === null ? null : branch,
    baseSha: effort.beginning.baseSha || null,
    headSha: effort.tip,
    pullRequest: effort.pullRequest,
    draft: effort.draft,
    ...summariseChanges(files),
    sinceLastHandoff: effort.sinceLastHandoff,
    checks: effort.checks.map(({ output: _, ...check }) => check),
    flags: flagsOf(files, config),
    testProof: effort.testProof,
    overlaps: effort.overlaps,
    failedOverFrom: effort.failedOverFrom.length > 0 ? effort.failedOverFrom : undefined,
    race: effort.raceResults,
    agent: effort.report,
    opinion: effort.opinion,
    usage: usageOf(jobsOf(run)),
    earlierAttempts: earlierAttempts.length > 0 ? earlierAttempts : undefined,
    workspace: {
      ...(workspace && describeWorkspace(workspace, retentionMs)),
      files: workspace?.kind === "temporary" ? effort.files : undefined,
    },
  };
}

function flagsOf(files: ChangedFile[], config: RepositoryConfig): Flag[] {
  const guarded = pathsOf(files).filter((path) => matches(path, config.protectedPaths));
  const deleted = files.filter((file) => file.change === "deleted").map((file) => file.path);
  const { added, removed } = changedLines(files);
  const flags: Flag[] = [];
  if (guarded.length > 0) flags.push({ kind: "protected-paths", count: guarded.length, paths: guarded });
  if (deleted.length > config.maxDeletedFiles)
    flags.push({ kind: "mass-deletion", count: deleted.length, paths: deleted });
  if (added + removed > config.maxChangedLines) flags.push({ kind: "oversized", count: added + removed, paths: [] });
  return flags;
}
