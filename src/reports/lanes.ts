import { EVERY_LANE, listActive, type Pause } from "../board/model/pause.ts";
import { type Cap, findReachedCap } from "../board/model/usage.ts";
import type { AgentName, OperatorConfig } from "../config/operator.ts";
import type { Store } from "../store/index.ts";
import { DAY_MS, formatDollars, formatNumber, formatRelative, formatSeconds } from "./figures.ts";

export interface LaneLoad {
  name: string;
  agent: AgentName;
  model: string | null;
  concurrency: number;
  running: number;
  queued: number;
  pause: Pause | null;
}

const CAUSES: Record<Pause["cause"], string> = {
  operator: "by the operator",
  "rate-limited": "by a rate limit",
  "signed-out": "because it is signed out",
  "out-of-credit": "because it is out of credit",
  misconfigured: "because it is misconfigured",
};

export function activePauses(store: Store, now: number): Pause[] {
  return listActive(store.pauses.all(), now);
}

export function readLanes(store: Store, config: OperatorConfig, now: number): LaneLoad[] {
  const held = store.runs.slots().flatMap((slot) => slot.lanes);
  const wanted = store.cards
    .queued()
    .flatMap((card) => [card.queue, card.questions.queue].flatMap((queue) => queue?.lanes ?? []));
  const pauses = new Map(activePauses(store, now).map((pause) => [pause.lane, pause]));
  return Object.entries(config.lanes).map(([name, lane]) => ({
    name,
    agent: lane.agent,
    model: lane.model ?? null,
    concurrency: lane.concurrency,
    running: held.filter((each) => each === name).length,
    queued: wanted.filter((each) => each === name).length,
    pause: pauses.get(name) ?? pauses.get(EVERY_LANE) ?? null,
  }));
}

export function describePause(pause: Pause, now: number): string {
  const everyLane = pause.lane === EVERY_LANE;
  const subject = everyLane ? "Every lane" : `Lane ${pause.lane}`;
  const causes = [pause, pause.trouble ?? []].flat().map(describeCause).join(", and ");
  const command = everyLane ? "laneway resume" : `laneway resume ${pause.lane}`;
  const end = pause.until === null ? `To resume, run: ${command}` : `It resumes ${formatRelative(pause.until, now)}.`;
  return `${subject} is paused ${causes}. ${end}`;
}

function describeCause({ cause, detail }: Pick<Pause, "cause" | "detail">): string {
  return detail === "" ? CAUSES[cause] : `${CAUSES[cause]} (${detail.replace(/\.$/, "").replace(/\.?\n/g, ". ")})`;
}

/** The cap of `budgets.day` that has been reached. Time is in milliseconds. */
export interface SpentBudget {
  cap: Cap;
  spent: number;
  limit: number;
  until: number;
}

const AMOUNTS: Record<Cap, (amount: number) => string> = {
  runs: formatNumber,
  time: (milliseconds) => formatSeconds(milliseconds / 1000),
  tokens: formatNumber,
  dollars: formatDollars,
};

export function findSpentBudget(store: Store, { budgets }: OperatorConfig, now: number): SpentBudget | null {
  const spent = store.ledger.spent(now);
  const cap = findReachedCap(spent, budgets.day);
  return cap && { cap, spent: spent[cap], limit: budgets.day[cap], until: now - (now % DAY_MS) + DAY_MS };
}

/** A sentence for each thing that keeps lanes from starting work: the pauses, and the day's budget. */
export function describeHolds(store: Store, config: OperatorConfig, now: number): string[] {
  const budget = findSpentBudget(store, config, now);
  const pauses = activePauses(store, now).map((pause) => describePause(pause, now));
  return budget ? [...pauses, describeSpentBudget(budget, now)] : pauses;
}

function describeSpentBudget({ cap, spent, limit, until }: SpentBudget, now: number): string {
  const amounts = `${cap}: ${AMOUNTS[cap](spent)} of ${AMOUNTS[cap](limit)}`;
  const end = `No new run starts before midnight UTC, ${formatRelative(until, now)}`;
  return `Today's budget is spent (${amounts}). ${end}, unless you raise budgets.day.${cap} in laneway.yml.`;
}
