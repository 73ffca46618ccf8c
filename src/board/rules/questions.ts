import { type DecisionContext, getCatalogue } from "../decision/context.ts";
import { dropQuestions, replyToQuestion } from "../decision/questions.ts";
import { answerText, unansweredText, waitText } from "../messages/questions.ts";
import { findLaneName, findRemovedLane, laneInLabel, laneNames, routeToLane } from "../model/lanes.ts";
import { because, type Reason } from "../model/reason.ts";
import { measureSpend, pendingSlot } from "../model/run.ts";
import { addSpend, NO_SPEND } from "../model/usage.ts";
import { findSpentCap } from "./budget.ts";

/** Posts the answer that a run has come to. Of the card, only what it has spent changes. */
export function concludeQuestion(context: DecisionContext): void {
  const { card, questionRun: run, now } = context;
  if (!run?.conclusion || run.endedAt !== null) return;
  run.endedAt = now;
  card.questions.runId = null;
  card.revision += 1;
  card.budget.spend = addSpend(card.budget.spend, measureSpend(run, now));
  // Whatever stopped the run has replied already.
  const question = run.stop ? undefined : card.questions.open.shift();
  if (question) replyToQuestion(context, question, answerText(run, run.conclusion, getCatalogue(context)));
}

/** Puts the first open question in the queue, and says why where a question has to wait or cannot be answered. */
export function queueQuestion(context: DecisionContext): void {
  const { card, questionRun: run } = context;
  const { questions } = card;
  const words = getCatalogue(context);
  const obstacle = questions.open.length > 0 && findObstacle(context);
  if (obstacle) {
    if (obstacle.code === "cardBudget") questions.overBudgetAt = context.now;
    dropQuestions(context, unansweredText(obstacle, words, card.state.kind === "queued"));
    card.revision += 1;
  }

  const live = run?.endedAt === null ? run : null;
  const lanes = live ? !live.stop && pendingSlot(live)?.input.lanes : questions.open.length > 0 && chooseLanes(context);
  const reason = questions.queue?.reason ?? null;
  questions.queue = lanes ? { lanes, reason } : null;
  if (!lanes || !reason) return;
  for (const question of questions.open) {
    replyToQuestion(context, question, waitText(reason, words), "waiting");
  }
}

function findObstacle(context: DecisionContext): Reason | null {
  const { card, repository, questionRun: run, questionError: detail, config, now } = context;
  if (detail !== undefined) return because("internalError", { detail });
  if (card.gone) return because("gone", { how: card.gone });
  const isAnswering = run?.endedAt === null && !run.stop;
  if (repository.configProblem && !isAnswering) return because("badConfig", { problem: repository.configProblem });
  const lane = isAnswering && findRemovedLane(run, config);
  if (lane) return because("unknownLane", { lane, known: laneNames(config) });
  // An answer that is paid for is still posted, and the run that gives it was counted when it started.
  if (isAnswering && !run.steps.some((step) => step.kind === "job" && !step.result)) return null;
  const cap = findSpentCap(card, config, isAnswering ? { ...measureSpend(run, now), runs: -1 } : NO_SPEND);
  return cap && because("cardBudget", { cap });
}

/** The lane that knows the card, if any does. A question names no lane, so in the end any will do. */
function chooseLanes({ card, config, repository, snapshot }: DecisionContext): string[] {
  const routed = routeToLane(config, repository.config, snapshot.issue.labels);
  const labelled = snapshot.external ? snapshot.issue.labels.map((label) => laneInLabel(repository.config, label)) : [];
  const candidates = [...labelled.reverse(), card.lane, card.lastRun?.lane, routed, ...laneNames(config)];
  return candidates.flatMap((name) => findLaneName(config, name ?? "") ?? []).slice(0, 1);
}
