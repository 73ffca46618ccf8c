import { type OperatorConfig, SIZES, type Size } from "../../config/operator.ts";
import type { Card, Request } from "../model/card.ts";
import { sameName } from "../model/column.ts";
import { type Facts, repositoryUrl } from "../model/facts.ts";
import type { Attempt } from "../model/handoff.ts";
import { laneNamed } from "../model/lanes.ts";
import type { Conclusion, LaneTerms, Run } from "../model/run.ts";
import { allowanceOf } from "../rules/budget.ts";
import { briefFor } from "../task/brief.ts";
import { branchName } from "../task/names.ts";

/** What a size label does to a lane's `timeout`, where the lane sets no deadline for that size. */
const SIZE_FACTORS: Record<Size, number> = { small: 0.5, medium: 1, large: 2 };

export interface Admitted {
  runId: string;
  /** The lanes that `admit` gave, which after a failover are not the ones asked for. */
  lanes: string[];
  earlierRuns: Run[];
}

/** Turns an admitted card's request into its run. Null if it has none. */
export function startRun(
  facts: Facts,
  admitted: Admitted,
  config: OperatorConfig,
  now: number,
): { card: Card; run: Run } | null {
  const { repository, snapshot } = facts;
  const { request, approval, queuedFor } = facts.card;
  if (!request || !approval || !queuedFor) return null;

  const card = facts.card.pullRequestEnded ? afresh(facts.card) : facts.card;
  const lane = authorLane(card, request, queuedFor, config);
  const branch =
    card.branch ?? branchName(repository.config, { number: card.issue, title: approval.title, lane }, card.generation);
  const size = sizeOf(snapshot.issue.labels);
  const conclusions = admitted.earlierRuns.flatMap((each) => each.conclusion ?? []);
  const reviewer = request.purpose === "review" ? queuedFor[0] : repository.config.reviewLane;
  const { pullRequest, headSha, unpublished, conversation, race, depth, generation } = card;

  const run: Run = {
    id: admitted.runId,
    repositoryId: card.repositoryId,
    issue: card.issue,
    size,
    terms: {
      repository: {
        id: repository.id,
        installationId: repository.installationId,
        fullName: repository.fullName,
        cloneUrl: repository.cloneUrl,
      },
      url: repositoryUrl(snapshot),
      config: repository.config,
      request,
      lanes: admitted.lanes,
      lane,
      reviewLane: reviewer === undefined ? null : laneNamed(config, reviewer),
      laneTerms: laneTermsFor(config, size),
      base: repository.config.base ?? snapshot.defaultBranch,
      branch,
      pullRequestTemplate: snapshot.pullRequestTemplate,
      retentionMs: config.retention,
      card: { pullRequest, headSha, unpublished, conversation, race, depth, generation, workspaces: card.workspaces },
      inherited: conclusions.at(-1)?.handoff.agent ?? {},
      raceResults: conclusions.findLast(({ handoff }) => handoff.race)?.handoff.race ?? [],
      earlierAttempts: request.attempt > 1 ? unreportedAttempts(conclusions) : [],
      allowance: allowanceOf(card, config),
      brief: briefFor({ ...facts, card }, approval, request, admitted.earlierRuns, config),
    },
    startedAt: now,
    steps: [],
    holding: admitted.lanes,
    halt: null,
    progress: {},
    conclusion: null,
    endedAt: null,
  };
  const spend = { ...card.spend, runs: card.spend.runs + Math.min(1, admitted.lanes.length) };
  const started = { request: null, queuedFor: null, queueReason: null, runId: run.id, revision: card.revision + 1 };
  return { run, card: { ...card, ...started, branch, spend } };
}

/** Of several size labels, the largest counts. */
function sizeOf(labels: string[]): Size | null {
  const names = labels.map((label) => label.replace(/:\s+/, ":"));
  return SIZES.findLast((size) => names.some((name) => sameName(name, `size:${size}`))) ?? null;
}

function unreportedAttempts(conclusions: Conclusion[]): Attempt[] {
  const lastHandedOff = conclusions.findLastIndex(({ next }) => next === "review" || next === "blocked");
  return conclusions
    .slice(lastHandedOff + 1)
    .map(({ handoff: { lane, attempt, outcome, usage } }) => ({ lane, attempt, outcome, usage }));
}

/** The old branch is dead. Its workspace stays, with whatever it holds. */
function afresh(card: Card): Card {
  return {
    ...card,
    generation: card.generation + 1,
    branch: null,
    pullRequest: null,
    pullRequestEnded: false,
    headSha: null,
    mergeCommit: null,
    unpublished: null,
    unpublishedRunId: null,
    conversation: null,
    race: [],
  };
}

function authorLane(card: Card, request: Request, queuedFor: string[], config: OperatorConfig): string {
  const previous = laneNamed(config, card.lastRun?.lane ?? "") ?? laneNamed(config, card.lane ?? "");
  if (request.purpose === "pick") return request.lanes[0] ?? "";
  return (request.purpose === "review" ? previous : queuedFor[0]) ?? previous ?? Object.keys(config.lanes)[0] ?? "";
}

function laneTermsFor(config: OperatorConfig, size: Size | null): Record<string, LaneTerms> {
  const entries = Object.entries(config.lanes).map(([name, lane]): [string, LaneTerms] => {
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
