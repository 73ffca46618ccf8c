import { explainReason } from "../board/messages/reason.ts";
import type { Card } from "../board/model/card.ts";
import { COLUMNS, type Column } from "../board/model/column.ts";
import type { Spend } from "../board/model/usage.ts";
import type { Store } from "../store/index.ts";
import type { Filter, Slice } from "../store/search.ts";
import { type Evidence, gatherEvidence } from "./evidence.ts";
import { findHeadline, type Headline } from "./headline.ts";
import { type CardName, cardNamer, columnTitle, type Namer } from "./names.ts";
import { listProblems, type ProblemSummary } from "./problems.ts";
import { type RunSummary, summarizeRun } from "./runs.ts";

export interface CardSummary extends CardName {
  title: string;
  column: Column | null;
  lane: string | null;
  /** The lane of its last run. */
  lastLane: string | null;
  pullRequest: number | null;
  merged: boolean;
  /** The open pull requests of its stack, in the order to merge in. */
  stack: number[];
  /** The name of the rule that holds the card where it is. */
  rule: string;
  headline: Headline | null;
  why: string;
  next: string;
  liveRun: RunSummary | null;
}

export interface BoardColumn {
  column: Column;
  title: string;
  /** All of the column's cards, of which `cards` holds the newest. */
  count: number;
  cards: CardSummary[];
}

export interface CardDetail extends CardSummary {
  branch: string | null;
  approval: { by: string; at: number } | null;
  blockers: CardName[];
  spend: Spend;
  lookAgainAt: number | null;
  /** Empty unless the card waits for a person. */
  evidence: Evidence[];
  problems: ProblemSummary[];
  /** Those of `/lane ask` that have no answer yet, oldest first. */
  questions: { by: string; text: string; state: string }[];
  /** Newest first. */
  runs: RunSummary[];
}

export function readBoard(store: Store, filter: Filter & Slice, now: number): BoardColumn[] {
  return COLUMNS.map((column) => readColumn(store, column, filter, now));
}

export function readColumn(store: Store, column: Column, filter: Filter & Slice, now: number): BoardColumn {
  const name = cardNamer(store);
  const search = { ...filter, column };
  const cards = store.search.cards(search, "newest", filter).flatMap((id) => store.cards.get(id) ?? []);
  return {
    column,
    title: columnTitle(column),
    count: store.search.countCards(search),
    cards: cards.map((card) => summarizeCard(store, card, name, now)),
  };
}

export function describeCard(store: Store, card: Card, now: number): CardDetail {
  const name = cardNamer(store);
  const runs = store.runs.forCard(card).reverse();
  return {
    ...summarizeCard(store, card, name, now),
    branch: card.branch.name,
    approval: card.approval && { by: card.approval.by, at: card.approval.at },
    // A blocker may lie in a repository that the App is not installed on. The reason names those.
    blockers: card.blockers.filter((blocker) => store.repositories.get(blocker.repositoryId)).map(name),
    spend: card.budget.spend,
    lookAgainAt: card.lookAgainAt,
    evidence: card.state.kind === "idle" ? gatherEvidence(store, card) : [],
    problems: listProblems(store, card),
    questions: card.questions.open.map(({ by, text }, index) => ({ by, text, state: describeQuestion(card, index) })),
    runs: runs.map((run) => summarizeRun(run, name(card), now)),
  };
}

function describeQuestion({ questions: { queue, runId } }: Card, index: number): string {
  if (queue?.reason) return explainReason(queue.reason).why;
  return index === 0 && runId !== null ? "It is being answered." : "It is waiting its turn.";
}

export function summarizeCard(store: Store, card: Card, name: Namer, now: number): CardSummary {
  const run = card.runId === null ? null : store.runs.get(card.runId);
  const liveRun = run?.endedAt === null ? summarizeRun(run, name(card), now) : null;
  return {
    ...name(card),
    title: card.title,
    column: card.column,
    lane: liveRun?.lane ?? card.queue?.lanes[0] ?? card.lane,
    lastLane: card.lastRun?.lane ?? null,
    pullRequest: card.pullRequest?.number ?? null,
    merged: Boolean(card.pullRequest?.mergeCommit),
    stack: card.mergeOrder,
    rule: card.reason.code,
    headline: findHeadline(card),
    ...explainReason(card.reason),
    liveRun,
  };
}
