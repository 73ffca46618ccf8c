import type { OperatorConfig } from "../../config/operator.ts";
import { because } from "../messages/reason.ts";
import type { Card } from "../model/card.ts";
import { spendSoFar } from "../model/run.ts";
import { addSpend, type Cap, NO_SPEND, reachedCap, type Spend, subtractSpend } from "../model/usage.ts";
import { activeRun, bringToRest, type Draft } from "./draft.ts";

/** What the card may still spend. Each time that a person lifts the budget, it is whole again. */
export function allowanceOf(card: Card, config: OperatorConfig): Spend {
  return subtractSpend(addSpend(config.budgets.card, card.forgiven), card.spend);
}

export function spentCap(card: Card, config: OperatorConfig, besides: Spend = NO_SPEND): Cap | null {
  return reachedCap(besides, allowanceOf(card, config));
}

/** Stops a lane that spends the card's budget while it works. Work that is already done is still published. */
export function enforceBudget(draft: Draft): void {
  const run = activeRun(draft);
  const agentAtWork = run?.steps.some(
    (step) => step.kind === "job" && step.input.work.kind === "agent" && !step.result,
  );
  if (!run || !agentAtWork) return;
  // This run was counted when it started, and may finish.
  const cap = spentCap(draft.card, draft.config, { ...spendSoFar(run, draft.now), runs: -1 });
  if (cap) bringToRest(draft, "blocked", because("cardBudget", { cap }), { dead: false, shownAtOnce: false });
}
