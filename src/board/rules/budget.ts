import type { OperatorConfig } from "../../config/operator.ts";
import { activeRun, type DecisionContext } from "../decision/context.ts";
import { makeIdle } from "../decision/transitions.ts";
import type { Card } from "../model/card.ts";
import { because } from "../model/reason.ts";
import { measureSpend } from "../model/run.ts";
import { blockedBy } from "../model/state.ts";
import { addSpend, type Cap, findReachedCap, NO_SPEND, type Spend, subtractSpend } from "../model/usage.ts";

/** A live run gains by a budget that is raised, and loses nothing by one that is lowered. */
function getBudget({ state, terms }: Card, { budgets }: OperatorConfig): Spend {
  const granted = state.kind === "running" && terms ? terms.budget : NO_SPEND;
  const most = (cap: Cap): number => Math.max(granted[cap], budgets.card[cap]);
  return { runs: most("runs"), time: most("time"), tokens: most("tokens"), dollars: most("dollars") };
}

/** What the card may still spend. Each time that a person lifts the budget, it is whole again. */
export function getAllowance(card: Card, config: OperatorConfig): Spend {
  return subtractSpend(addSpend(getBudget(card, config), card.budget.spendAtReset), card.budget.spend);
}

export function findSpentCap(card: Card, config: OperatorConfig, besides: Spend = NO_SPEND): Cap | null {
  return findReachedCap(besides, getAllowance(card, config));
}

/** Stops a lane that spends the card's budget while it works. Work that is already done is still published. */
export function enforceBudget(context: DecisionContext): void {
  const run = activeRun(context);
  const agentAtWork = run?.steps.some(
    (step) => step.kind === "job" && step.input.work.kind === "agent" && !step.result,
  );
  if (!run || !agentAtWork) return;
  // This run was counted when it started, and may finish.
  const cap = findSpentCap(context.card, context.config, { ...measureSpend(run, context.now), runs: -1 });
  if (cap) makeIdle(context, blockedBy(because("cardBudget", { cap })), { branchClosed: false, shownAtOnce: false });
}
