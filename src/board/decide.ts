import type { OperatorConfig } from "../config/operator.ts";
import { messageOf } from "../errors.ts";
import { obeyOrders, obeyOrdersBeforeEnding } from "./commands/obey.ts";
import { type DecisionContext, isolate, type Rule } from "./decision/context.ts";
import { makeIdle } from "./decision/transitions.ts";
import { mirrorIssueLabels, mirrorPullRequestLabel } from "./mirror/labels.ts";
import { mirrorProject } from "./mirror/project.ts";
import { mirrorStackList } from "./mirror/stack.ts";
import { mirrorStatus, mirrorStatusOfOrders, removeDuplicateComments } from "./mirror/status.ts";
import type { Facts } from "./model/facts.ts";
import { because, DETAIL_LIMIT } from "./model/reason.ts";
import { blockedBy, idleReason, ignoreInternalError, isOffBoard } from "./model/state.ts";
import { recordBranches } from "./rules/branches.ts";
import { enforceBudget } from "./rules/budget.ts";
import { concludeRun } from "./rules/conclude.ts";
import { followDisappearance, followPullRequest } from "./rules/endings.ts";
import { followExternalPullRequest } from "./rules/external.ts";
import { placeCard } from "./rules/place.ts";
import { concludeQuestion, queueQuestion } from "./rules/questions.ts";
import { repairPullRequest } from "./rules/repairs.ts";
import { restoreFromStatusComment } from "./rules/restore.ts";
import { announceRemoval, archiveWithProjectItem, recordWorkspaces } from "./rules/retention.ts";
import { closeUnchangedIssue, startScheduledIssue } from "./rules/scheduled.ts";
import { requeueWithoutLane, retryWithNewTerms } from "./rules/settings.ts";
import { createSubIssues, inheritFromParent } from "./rules/splitting.ts";
import { followParent, readOwnPush } from "./rules/stacks.ts";
import { awaitMover } from "./rules/undecided-drag.ts";
import { clip } from "./text/markdown.ts";

const RULES: Rule[] = [
  // What has happened
  restoreFromStatusComment,
  recordWorkspaces,
  recordBranches,
  concludeRun,
  concludeQuestion,
  obeyOrdersBeforeEnding,
  followPullRequest,
  inheritFromParent,
  startScheduledIssue,
  // What people asked for
  obeyOrders,
  archiveWithProjectItem,
  // What Laneway does by itself
  followDisappearance,
  enforceBudget,
  requeueWithoutLane,
  retryWithNewTerms,
  readOwnPush,
  followParent,
  repairPullRequest,
  createSubIssues,
  closeUnchangedIssue,
  queueQuestion,
  blockAfterError,
  // Where that leaves the card
  placeCard,
  awaitMover,
  // How it shows. The issue's label comes last, so whoever sees it finds the rest in place.
  mirrorStackList,
  mirrorPullRequestLabel,
  mirrorStatus,
  mirrorProject,
  mirrorIssueLabels,
  announceRemoval,
  removeDuplicateComments,
];

/** On a pull request that it did not open, Laneway does only what it is asked to: no label, repair or project item. */
const EXTERNAL_RULES: Rule[] = [
  restoreFromStatusComment,
  recordWorkspaces,
  concludeRun,
  concludeQuestion,
  followExternalPullRequest,
  obeyOrders,
  followDisappearance,
  enforceBudget,
  requeueWithoutLane,
  queueQuestion,
  blockAfterError,
  placeCard,
  mirrorStatusOfOrders,
  removeDuplicateComments,
];

export type Decision = Pick<
  DecisionContext,
  "card" | "run" | "questionRun" | "effects" | "refusals" | "needsRead" | "errors"
>;

/**
 * Everything that follows from these facts. Deciding again on the result changes nothing. `errors` are any that
 * Laneway has just hit on this card outside the rules.
 */
export function decide(facts: Facts, config: OperatorConfig, now: number, errors: unknown[] = []): Decision {
  const context: DecisionContext = {
    ...facts,
    card: { ...structuredClone(facts.card), lookAgainAt: null },
    run: facts.run && { ...facts.run },
    questionRun: facts.questionRun && { ...facts.questionRun },
    config,
    now,
    effects: [],
    statusRequests: [],
    refusals: 0,
    needsRead: false,
    errors: [...errors],
  };
  for (const rule of facts.snapshot.external ? EXTERNAL_RULES : RULES) isolate(context, rule);
  // A rule may have thrown too late for `blockAfterError`, which now knows from the start.
  if (errors.length === 0 && context.errors.length > 0) return decide(facts, config, now, context.errors);

  const { card, run, questionRun, effects, refusals, needsRead } = context;
  if (card.column !== facts.card.column) card.movedAt = now;
  const reachable = card.gone === null;
  return {
    card,
    run,
    questionRun,
    effects: reachable ? effects : [],
    refusals,
    needsRead: reachable && needsRead,
    errors,
  };
}

/** A card that is closed or not on the board has nothing to hold up, so its error is only logged. */
function blockAfterError(context: DecisionContext): void {
  const { card, errors } = context;
  if (errors.length === 0 || card.state.kind === "closed" || isOffBoard(card.state)) return;
  const detail = clip(messageOf(errors[0]), DETAIL_LIMIT);
  const placement = blockedBy(because("internalError", { detail }));
  const interrupted = ignoreInternalError(card.state);
  makeIdle(context, placement);
  // A run that was stopped has left its work on the card, and a retry carries on from that as after any stop.
  const wasRunning = interrupted.kind === "running" || idleReason(interrupted)?.code === "internalError";
  if (!wasRunning && interrupted.kind !== "closed") card.state = { kind: "idle", ...placement, interrupted };
  // In case `placeCard` is what throws.
  Object.assign(card, placement, { queue: null });
}
