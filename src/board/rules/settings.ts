import { choosePurpose } from "../commands/request.ts";
import { awaitsPublishing } from "../commands/start.ts";
import { activeRun, type DecisionContext } from "../decision/context.ts";
import { makeIdle } from "../decision/transitions.ts";
import { openPullRequestNumber } from "../model/card.ts";
import { findRemovedLane, laneNames } from "../model/lanes.ts";
import { because } from "../model/reason.ts";
import { newRequest } from "../model/request.ts";
import { listSteers } from "../model/run.ts";
import { blockedBy, idleReason, pendingRequest, queued } from "../model/state.ts";
import { readTerms } from "../model/terms.ts";
import { findSpentCap } from "./budget.ts";

// What a change to the operator's file does to a card that has begun. A queued one is simply placed again.

/** A run that waits for a lane which has left the file saves its work, and its card goes back to the queue. */
export function requeueWithoutLane(context: DecisionContext): void {
  const { card, config } = context;
  const run = activeRun(context);
  const lane = run && findRemovedLane(run, config);
  if (!lane) return;

  const { request } = run.inputs;
  const instruction = [request.instruction, pendingRequest(card.state)?.instruction].filter(Boolean).join("\n\n");
  const steers = listSteers(run);
  const placement = blockedBy(because("unknownLane", { lane, known: laneNames(config) }));
  makeIdle(context, placement, { branchClosed: false, shownAtOnce: false });
  card.state = queued(card.state, { ...request, instruction, ...(steers.length > 0 && { steers }) });
}

/** Tries a run again that its budget or its set-up ended, once the operator has raised the one or changed the grants. */
export function retryWithNewTerms(context: DecisionContext): void {
  const { card, config, repository, snapshot, now } = context;
  const { terms, unfinishedRequest } = card;
  const reason = idleReason(card.state);
  if (!terms || card.runId !== null || card.gone || snapshot.issue.state !== "open") return;

  const isRaised =
    reason?.code === "cardBudget" &&
    config.budgets.card[reason.params.cap] > terms.budget[reason.params.cap] &&
    findSpentCap(card, config) === null;
  const isRegranted = reason?.code === "setupFailed" && readTerms(config, repository.fullName).grants !== terms.grants;
  if (!isRaised && !isRegranted) return;
  const request = awaitsPublishing(card) ? newRequest("publish", now) : unfinishedRequest;
  // Laneway began that run by itself, as a repair. A rework in its place would be one that nobody has asked for.
  if (!request && openPullRequestNumber(card) !== null) return;
  card.state = queued(card.state, request ?? newRequest(choosePurpose(card), now));
  card.revision += 1;
}
