import type { OperatorConfig } from "../config/operator.ts";
import type { Card } from "./model/card.ts";
import type { Effect } from "./model/effect.ts";
import type { Facts } from "./model/facts.ts";
import type { Run } from "./model/run.ts";
import { enforceBudget } from "./rules/budget.ts";
import { concludeRun } from "./rules/conclude.ts";
import type { Draft, Rule } from "./rules/draft.ts";
import { removeDuplicateComments } from "./rules/duplicates.ts";
import { followDisappearance, followPullRequest } from "./rules/endings.ts";
import { announceRemoval, archiveWithProjectItem, forgetClosing, recordWorkspaces } from "./rules/lifetime.ts";
import { mirrorIssueLabels, mirrorPullRequestLabel } from "./rules/mirror/labels.ts";
import { mirrorProject } from "./rules/mirror/project.ts";
import { mirrorStatus } from "./rules/mirror/status.ts";
import { obeyOrders, obeyOrdersBeforeEnding } from "./rules/orders.ts";
import { placeCard } from "./rules/place.ts";
import { recogniseFromGitHub } from "./rules/recognise.ts";
import { repairPullRequest } from "./rules/repairs.ts";
import { createSubIssues, inheritFromParent } from "./rules/splitting.ts";

const RULES: Rule[] = [
  // What has happened
  recogniseFromGitHub,
  recordWorkspaces,
  concludeRun,
  obeyOrdersBeforeEnding,
  followPullRequest,
  inheritFromParent,
  // What people asked for
  obeyOrders,
  archiveWithProjectItem,
  forgetClosing,
  // What Laneway does by itself
  followDisappearance,
  enforceBudget,
  repairPullRequest,
  createSubIssues,
  // Where that leaves the card
  placeCard,
  // How it shows. The issue's label comes last, so whoever sees it finds the rest in place.
  mirrorPullRequestLabel,
  mirrorStatus,
  mirrorProject,
  mirrorIssueLabels,
  announceRemoval,
  removeDuplicateComments,
];

export interface Decision {
  /** With its column, its reason and when to look again. */
  card: Card;
  run: Run | null;
  effects: Effect[];
  /** How many refusals these effects explain. */
  refusals: number;
  /** GitHub must be read again before the card can start. */
  needsRead: boolean;
}

/** Everything that follows from these facts. Deciding again on the result changes nothing. */
export function decide(facts: Facts, config: OperatorConfig, now: number): Decision {
  const draft: Draft = {
    ...facts,
    card: { ...structuredClone(facts.card), lookAgainAt: null },
    run: facts.run && { ...facts.run },
    config,
    now,
    effects: [],
    statusRequests: [],
    refusals: 0,
    needsRead: false,
  };
  for (const rule of RULES) rule(draft);

  const { card, run, effects, refusals, needsRead } = draft;
  const reachable = card.gone === null;
  return { card, run, effects: reachable ? effects : [], refusals, needsRead: reachable && needsRead };
}
