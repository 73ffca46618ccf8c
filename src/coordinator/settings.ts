import type { Pause } from "../board/model/pause.ts";
import type { ReasonCode } from "../board/model/reason.ts";
import type { CardId } from "../board/model/repository.ts";
import { isUnder, type SettingsChange } from "../config/changes.ts";
import type { Store } from "../store/index.ts";

const MENDABLE: Pause["cause"][] = ["misconfigured", "signed-out"];
const LIFTED_BY_SETTINGS: ReasonCode[] = ["cardBudget", "setupFailed"];

/** The cards that are under way, or held back by something that the operator's settings decide. */
export function listCardsToReconsider(store: Store): CardId[] {
  const blocked = store.cards
    .inColumn("blocked")
    .filter(({ state, reason }) => state.kind === "queued" || LIFTED_BY_SETTINGS.includes(reason.code));
  return [...store.runs.live(), ...store.cards.queued(), ...blocked];
}

/** Gives a lane whose program or login failed another try: after a change that concerns it, or after any restart. */
export function liftMendablePauses(store: Store, change?: SettingsChange): void {
  const concerns = (lane: string): boolean =>
    change === undefined ||
    change.variables.length > 0 ||
    change.keys.some((key) => isUnder(key, `lanes.${lane}`) || isUnder(key, "repositories"));
  for (const { trouble, ...pause } of store.pauses.all().filter(({ lane }) => concerns(lane))) {
    if (MENDABLE.includes(pause.cause)) store.pauses.lift(pause.lane);
    else if (trouble && MENDABLE.includes(trouble.cause)) store.pauses.set(pause);
  }
}
