import { newCard } from "../../src/board/model/card.ts";
import { NO_DESCRIPTION } from "../../src/board/model/description.ts";
import { because } from "../../src/board/model/reason.ts";
import { newRequest } from "../../src/board/model/request.ts";
import { NO_SPEND } from "../../src/board/model/usage.ts";
import { PLAN_VERSION } from "../../src/board/run/replay.ts";
import { DEFAULT_REPOSITORY_CONFIG } from "../../src/config/repository.ts";

/** A whole card, from the few details that a test cares about. */
export function sampleCard(id, details = {}) {
  const { closedAt = null, archivedAt = null, ignoredFiles = null, overdue = null, ...open } = details;
  const { workspaces = [], pinned = false, branch = null, pullRequest, mergeCommit = null, ...plain } = open;
  const blank = newCard(id, 0);
  const closed = { kind: "closed", column: "done", reason: because("completed"), at: closedAt };
  return {
    ...blank,
    state: closedAt === null ? blank.state : { ...closed, archivedAt, ignoredFiles, branches: [], overdue },
    branch: { ...blank.branch, name: branch },
    pullRequest: pullRequest ? { number: pullRequest, ended: mergeCommit !== null, mergeCommit } : null,
    retention: { ...blank.retention, workspaces, pinned },
    ...plain,
  };
}

/** A whole run that has just started. */
export function sampleRun(
  { repositoryId, issue, title = "" },
  { id, lane = "coder", purpose = "work", startedAt = 0 },
) {
  const { work } = newCard({ repositoryId, issue }, 0);
  const inputs = {
    repository: { id: repositoryId, installationId: 7, fullName: "acme/shop", cloneUrl: "" },
    url: "https://github.example/acme/shop",
    config: DEFAULT_REPOSITORY_CONFIG,
    configText: null,
    request: newRequest(purpose, startedAt),
    lanes: [lane],
    lane,
    reviewLane: null,
    laneSettings: {},
    base: "main",
    branch: `laneway/${issue}`,
    branchHistory: { isNew: true, base: null, wasRewriteReported: false },
    pullRequestTemplate: null,
    pullRequestTitle: null,
    retentionMs: 0,
    card: { pullRequest: null, headSha: null, generation: 1, depth: 0, work, workspaces: [] },
    lastReport: {},
    description: NO_DESCRIPTION,
    lastLeftOut: [],
    raceResults: [],
    earlierAttempts: [],
    allowance: { ...NO_SPEND, runs: 9, time: 9e9, tokens: 9e9, dollars: 9e9 },
    prompt: { title, body: "", comments: [], feedback: [], history: [], blockers: [], failedCi: [] },
  };
  const blank = {
    size: null,
    labels: [],
    steps: [],
    steers: [],
    slots: null,
    stop: null,
    progress: {},
    conclusion: null,
    endedAt: null,
    prunedAt: null,
  };
  return { id, repositoryId, issue, planVersion: PLAN_VERSION, inputs, startedAt, ...blank };
}
