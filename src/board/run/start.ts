import { type OperatorConfig, SIZES, type Size } from "../../config/operator.ts";
import { type Card, isExternal, leaveEndedPullRequest } from "../model/card.ts";
import { sameName } from "../model/column.ts";
import { NO_DESCRIPTION } from "../model/description.ts";
import { type Facts, repositoryUrl } from "../model/facts.ts";
import type { Attempt } from "../model/handoff.ts";
import type { LaneSettings, RunInputs } from "../model/inputs.ts";
import { findLaneName, laneNames } from "../model/lanes.ts";
import { repositoryRefSchema } from "../model/repository.ts";
import { leavesBranchAlone, PURPOSES, type RunRequest } from "../model/request.ts";
import type { Conclusion, Run } from "../model/run.ts";
import { readTerms } from "../model/terms.ts";
import { addSpend, NO_SPEND } from "../model/usage.ts";
import { isLanewayLabel } from "../orders/from-labels.ts";
import { gatherPromptContext } from "../prompt/context.ts";
import { getAllowance } from "../rules/budget.ts";
import { visibleText } from "../text/markup.ts";
import { recallBranch } from "./branch.ts";
import { describeEarlierRuns } from "./describe.ts";
import { branchName } from "./names.ts";
import { PLAN_VERSION } from "./replay.ts";
import { recallStack } from "./stack.ts";

/** What a size label does to a lane's `timeout`, where the lane sets no deadline for that size. */
const SIZE_FACTORS: Record<Size, number> = { small: 0.5, medium: 1, large: 2 };

export interface RunGrant {
  runId: string;
  /** The lanes that `admit` gave, which after a failover are not the ones asked for. */
  lanes: string[];
  earlierRuns: Run[];
}

/** Turns an admitted card's request into its run. Null if it has none. */
export function startRun(
  facts: Facts,
  { runId, lanes, earlierRuns: allRuns }: RunGrant,
  config: OperatorConfig,
  now: number,
): { card: Card; run: Run } | null {
  const { repository, snapshot } = facts;
  const { state, approval, queue } = facts.card;
  if (state.kind !== "queued" || !approval || !queue) return null;

  const { request } = state;
  const card = leaveEndedPullRequest(facts.card);
  const { name, base, generation, headSha } = card.branch;
  const lane = chooseAuthor(card, request, queue.lanes, config);
  const branch = name ?? branchName(repository.config, { number: card.issue, title: approval.title, lane }, generation);
  const size = getSize(snapshot.issue.labels);
  const { external } = snapshot;
  // A check adds nothing to what lanes have done and said.
  const laneRuns = allRuns.filter((each) => each.inputs.request.purpose !== "check");
  const earlierRuns = laneRuns.filter((each) => !PURPOSES[each.inputs.request.purpose].readsOnly);
  const onlyLooks = leavesBranchAlone(request.purpose, external !== undefined);
  const conclusions = earlierRuns
    .flatMap((each) => each.conclusion ?? [])
    .filter(({ next }) => !onlyLooks || (next === "review" && !external));
  const usualReviewer = external ? undefined : repository.config.reviewLane;
  const reviewer = PURPOSES[request.purpose].lane === "reviewer" ? queue.lanes[0] : usualReviewer;
  const startsAnew = PURPOSES[request.purpose].choosesLane || external;

  const inputs: RunInputs = {
    repository: repositoryRefSchema.parse(repository),
    url: repositoryUrl(snapshot),
    config: repository.config,
    configText: repository.validConfigText,
    request,
    lanes,
    lane,
    reviewLane: reviewer === undefined ? null : findLaneName(config, reviewer),
    laneSettings: collectLaneSettings(config, size),
    base,
    branch,
    ...(external && {
      external: {
        author: snapshot.issue.author.login,
        description: visibleText(approval.body),
        isFork: external.isFork,
      },
    }),
    isRetargeted: base !== (repository.config.base ?? snapshot.defaultBranch),
    stack: recallStack({ ...facts, card }, earlierRuns),
    branchHistory: recallBranch(branch, name !== null, earlierRuns),
    pullRequestTemplate: snapshot.pullRequestTemplate,
    pullRequestTitle: (card.pullRequest && snapshot.pullRequest?.title) ?? null,
    retentionMs: config.retention,
    card: {
      pullRequest: card.pullRequest?.number ?? null,
      headSha,
      generation,
      depth: card.depth,
      hasBlockers: card.blockers.length > 0,
      work: card.work,
      workspaces: card.retention.workspaces,
    },
    lastReport: conclusions.at(-1)?.handoff.agent ?? {},
    description: startsAnew ? NO_DESCRIPTION : describeEarlierRuns(earlierRuns, generation),
    lastLeftOut: name === null || onlyLooks ? [] : (conclusions.at(-1)?.handoff.leftOut ?? []),
    raceResults: conclusions.findLast(({ handoff }) => handoff.race)?.handoff.race ?? [],
    earlierAttempts: request.attempt > 1 ? listUnreportedAttempts(conclusions) : [],
    allowance: getAllowance(card, config),
    prompt: gatherPromptContext({ ...facts, card }, approval, request, laneRuns, config),
  };
  const spend = addSpend(card.budget.spend, { ...NO_SPEND, runs: Math.min(1, lanes.length) });
  return {
    run: {
      id: runId,
      repositoryId: card.repositoryId,
      issue: card.issue,
      size,
      labels: snapshot.issue.labels.filter((label) => !isLanewayLabel(repository.config, label)),
      planVersion: PLAN_VERSION,
      inputs,
      startedAt: now,
      steps: [],
      steers: [],
      slots: lanes,
      stop: null,
      progress: {},
      conclusion: null,
      endedAt: null,
      prunedAt: null,
    },
    card: {
      ...card,
      state: { kind: "running", next: null },
      runId,
      terms: readTerms(config, repository.fullName),
      queue: null,
      revision: card.revision + 1,
      branch: PURPOSES[request.purpose].readsOnly
        ? card.branch
        : { ...card.branch, name: branch, ...(name === null && { startedAt: now }) },
      budget: { ...card.budget, spend },
    },
  };
}

/** Of several size labels, the largest counts. */
function getSize(labels: string[]): Size | null {
  const names = labels.map((label) => label.replace(/:\s+/, ":"));
  return SIZES.findLast((size) => names.some((name) => sameName(name, `size:${size}`))) ?? null;
}

function listUnreportedAttempts(conclusions: Conclusion[]): Attempt[] {
  const lastHandedOff = conclusions.findLastIndex(({ next }) => next === "review" || next === "blocked");
  return conclusions
    .slice(lastHandedOff + 1)
    .map(({ handoff: { lane, attempt, outcome, usage } }) => ({ lane, attempt, outcome, usage }));
}

/** A run that writes nothing itself credits the lane that it picks, or else the one that did the work. */
function chooseAuthor(card: Card, request: RunRequest, queuedFor: string[], config: OperatorConfig): string {
  const { lane, choosesLane } = PURPOSES[request.purpose];
  const own = lane === "author" || isExternal(card) ? queuedFor[0] : choosesLane && request.lanes[0];
  const previous = findLaneName(config, card.lastRun?.lane ?? "") ?? findLaneName(config, card.lane ?? "");
  return own ?? previous ?? laneNames(config)[0] ?? "";
}

function collectLaneSettings(config: OperatorConfig, size: Size | null): Record<string, LaneSettings> {
  const entries = Object.entries(config.lanes).map(([name, lane]): [string, LaneSettings] => {
    const deadlines = size === null ? undefined : lane.sizes[size];
    return [
      name,
      {
        workspace: lane.workspace,
        timeoutMs: deadlines?.timeout ?? lane.timeout * SIZE_FACTORS[size ?? "medium"],
        idleTimeoutMs: deadlines?.idleTimeout ?? lane.idleTimeout,
        escalateTo: lane.escalateTo ?? null,
      },
    ];
  });
  return Object.fromEntries(entries);
}
