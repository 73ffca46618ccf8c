import type { RepositoryConfig } from "../../config/repository.ts";
import { explainReason } from "../messages/reason.ts";
import { describeWorkspace, latestWorkspace } from "../messages/workspace.ts";
import { type ChangedFile, changedLines, MOST_LISTED_FILES, sumChanges } from "../model/change.ts";
import { asksForChanges, type Flag, type Handoff, isFailing, type Outcome } from "../model/handoff.ts";
import { onlyLooks } from "../model/inputs.ts";
import { matchChange } from "../model/path-patterns.ts";
import { because, type Reason } from "../model/reason.ts";
import { PURPOSES, publishesOnly } from "../model/request.ts";
import { type Conclusion, describeSteers, listJobs, listSteers, type Run, sumUsage } from "../model/run.ts";
import { type AnyStage, RunFailure, stateAfter } from "./state.ts";

/** What the run has come to. Without a failure, it goes to review. */
export function conclude(result: AnyStage | RunFailure, next?: Conclusion["next"]): Conclusion {
  const failure = result instanceof RunFailure ? result : null;
  const state = stateAfter(result);
  const { inputs, start, author, work, remote, checks = [] } = state;
  const handoff = buildHandoff(state, failure?.outcome ?? judgeOutcome(state));
  const { pullRequest, outcome } = handoff;
  const failing = checks.filter(isFailing).map(({ name }) => name);
  const opinionAsks = handoff.opinion && asksForChanges(handoff.opinion);
  const retitled = handoff.newTitle === undefined ? undefined : true;
  const onCard =
    pullRequest === null ? explainNoChange(state) : because("review", { pullRequest, failing, opinionAsks, retitled });
  const { external } = inputs;
  const inReview = external ? because("externalDone", { isFork: external.isFork, commit: remote.tip ?? "" }) : onCard;
  const saved = {
    unpublished: work.checkpoint === null ? null : work,
    awaitsPublishing: failure !== null && (failure.details.awaitsPublishing ?? publishesOnly(inputs.request)),
    conversation: author.conversation,
    race: state.race.entries,
  };
  return {
    handoff,
    reason: failure?.reason ?? inReview,
    next: next ?? (failure ? "blocked" : "review"),
    detail: failure && outcome !== "stopped" && outcome !== "needs-input" ? explainReason(failure.reason).why : "",
    logTail: failure?.details.logTail ?? "",
    checkOutputs: checks
      .filter(({ status }) => status === "failed" || status === "timed-out")
      .map(({ name, output }) => ({ name, output })),
    unreadImages: start.images.filter((image) => image.name === null).length,
    pushed: remote.pushed,
    work: onlyLooks(inputs) ? inputs.card.work : saved,
    safeCommits: remote.safeCommits.filter(Boolean),
    subtasks: state.subtasks ?? null,
    diffLines: state.review?.diffLines ?? {},
  };
}

/** A person who asks wants the answer, and files outside git may be a result. Otherwise a schedule has nothing to show. */
function explainNoChange({ inputs, author, steps }: AnyStage): Reason {
  const { schedule } = inputs.prompt;
  const { kind } = author.workspace;
  // Running the tests is enough to leave ignored files and empty folders.
  const hasLeftOut = author.leftOut.some(({ cause }) => cause !== "ignored" && cause !== "empty-folder");
  const mayHaveFiles = kind === "dir" || (kind === "temporary" && author.files.length > 0) || hasLeftOut;
  if (!schedule?.isUnattended || listSteers(steps.run).length > 0 || mayHaveFiles) return because("answered");
  return because("nothingToChange", { closes: schedule.closeIfUnchanged });
}

/** From git, never from what the lane said. Rework that adds no commit changed nothing. */
function judgeOutcome({ inputs, remote, commit }: AnyStage): Outcome {
  const { card, request } = inputs;
  if (onlyLooks(inputs)) return "no-changes";
  if (card.pullRequest === null) return commit?.files.length ? "changed" : "no-changes";
  return remote.pushed !== null || PURPOSES[request.purpose].inheritsWork ? "changed" : "no-changes";
}

function buildHandoff(state: AnyStage, outcome: Outcome): Handoff {
  const { steps, inputs, start, author, remote, commit, checks = [], pullRequest, sinceLastHandoff } = state;
  const { run } = steps;
  const files = commit?.files ?? [];
  const steers = describeSteers(run);
  const used = listJobs(run).some(({ input, startedAt }) => !input.disposable && startedAt !== undefined);
  const workspace = used ? author.workspace : latestWorkspace(inputs.card.workspaces, author.lane);
  return {
    version: 1,
    runId: run.id,
    lane: author.lane,
    attempt: inputs.request.attempt,
    outcome,
    branch: remote.tip === null || inputs.external?.isFork ? null : inputs.branch,
    baseSha: start.baseSha || null,
    headSha: remote.tip,
    pullRequest: pullRequest?.number ?? inputs.card.pullRequest,
    draft: pullRequest?.draft,
    newTitle: pullRequest?.newTitle,
    changedFiles: files.slice(0, MOST_LISTED_FILES),
    totals: sumChanges(files),
    sinceLastHandoff: sinceLastHandoff?.slice(0, MOST_LISTED_FILES),
    totalsSinceLastHandoff: sinceLastHandoff && sumChanges(sinceLastHandoff),
    leftOut: author.leftOut.length > 0 ? author.leftOut : undefined,
    refusedHosts: listRefusedHosts(run),
    checks: checks.map(({ output, ...check }) => check),
    flags: raiseFlags(files, inputs.config, state.untouchedConflicts),
    testProof: state.testProof && { ...state.testProof, deleted: state.testProof.deleted.slice(0, MOST_LISTED_FILES) },
    overlaps: state.overlaps,
    failedOverFrom: author.failedOverFrom.length > 0 ? author.failedOverFrom : undefined,
    steers: steers.length > 0 ? steers : undefined,
    race: state.race.results,
    agent: author.report,
    opinion: state.review?.opinion,
    usage: sumUsage(listJobs(run)),
    earlierAttempts: inputs.earlierAttempts.length > 0 ? inputs.earlierAttempts : undefined,
    workspace: {
      ...(workspace && describeWorkspace(workspace, inputs.retentionMs)),
      files: workspace?.kind === "temporary" ? author.files : undefined,
    },
    ...(Math.max(files.length, sinceLastHandoff?.length ?? 0) > MOST_LISTED_FILES && { shortened: true }),
  };
}

function listRefusedHosts(run: Run): Handoff["refusedHosts"] {
  const refused = listJobs(run).flatMap(({ result }) => result?.refusedHosts ?? []);
  return refused.length > 0 ? [...new Map(refused.map((each) => [each.host, each])).values()] : undefined;
}

function raiseFlags(files: ChangedFile[], config: RepositoryConfig, untouched: string[] = []): Flag[] {
  const guarded = matchChange(files, config.protectedPaths).paths;
  const deleted = files.filter((file) => file.change === "deleted").map((file) => file.path);
  const { added, removed } = changedLines(files);
  const flags: Flag[] = [];
  if (guarded.length > 0) flags.push({ kind: "protected-paths", count: guarded.length, paths: guarded });
  if (deleted.length > config.maxDeletedFiles)
    flags.push({ kind: "mass-deletion", count: deleted.length, paths: deleted });
  if (added + removed > config.maxChangedLines) flags.push({ kind: "oversized", count: added + removed, paths: [] });
  if (untouched.length > 0) flags.push({ kind: "untouched-conflict", count: untouched.length, paths: untouched });
  return flags.map((flag) => ({ ...flag, paths: flag.paths.slice(0, MOST_LISTED_FILES) }));
}
