import { formatLocalTime } from "../config/schedule.ts";
import type { BoardColumn, CardDetail, CardSummary } from "../reports/cards.ts";
import type { Evidence } from "../reports/evidence.ts";
import { formatMoment, formatSeconds, formatWait } from "../reports/figures.ts";
import { columnTitle, describeStack, pullRequestUrl, reference } from "../reports/names.ts";
import type { WaitingCard, WaitingCards } from "../reports/needs-you.ts";
import type { ScheduleSummary } from "../reports/schedules.ts";
import { plainLine, stripControls } from "../reports/text.ts";
import { align, type Cell, COLUMN_STYLES, clip, formatRuns, GAP, paint, type Style, widest } from "./terminal.ts";

const WIDEST_TITLE = 44;
const NARROWEST_CELL = 12;
/** A row's indent, and the gaps between its four cells. */
const SPACING = 4 * GAP;

const EVIDENCE_STYLES: Record<Evidence["state"], Style> = {
  good: "green",
  bad: "red",
  doubtful: "yellow",
  neutral: "dim",
};

export function formatBoard(needsYou: WaitingCards, columns: BoardColumn[], notices: string[], now: number): string {
  const warnings = notices.map((text) => paint("yellow", text));
  const cards = columns.flatMap((column) => column.cards);
  if (cards.length === 0) {
    return [...warnings, 'No cards yet. Add a lane:NAME label to an issue, or comment "/lane run NAME" on it.'].join(
      "\n\n",
    );
  }

  // One table for the whole board, so that cells line up from column to column.
  const lines = align(rowsOf(cards));
  const sections = columns.map(({ column, title, count, cards: { length } }) => {
    const heading = `${paint(COLUMN_STYLES[column], title)} (${count})`;
    const older = count > length ? [paint("dim", `and ${count - length} older`)] : [];
    return [heading, ...lines.splice(0, length), ...older].join("\n  ");
  });
  return [...warnings, ...formatNeedsYou(needsYou, now), ...sections].join("\n\n");
}

/** Nothing here is cut to the terminal's width. */
function formatNeedsYou({ count, cards }: WaitingCards, now: number): string[] {
  if (count === 0) return [];
  const more = count > cards.length ? [`  ${paint("dim", `and ${count - cards.length} more`)}`] : [];
  const entries = [...cards.map((card) => formatWaitingCard(card, now)), ...more];
  return [`${paint("bold", "Needs you")} (${count})\n${entries.join("\n\n")}`];
}

function formatWaitingCard(card: WaitingCard, now: number): string {
  const wait = paint("dim", `waiting ${formatWait(card.waitingSince, now)}`);
  const evidence = card.evidence.map(({ state, text }) => paint(EVIDENCE_STYLES[state], plainLine(text)));
  return [
    `  ${reference(card)}  ${paint("bold", plainLine(card.title))}  ${wait}`,
    ...stripControls(card.why).split("\n"),
    ...(evidence.length > 0 ? [evidence.join(" · ")] : []),
    `Next: ${plainLine(card.next)}`,
  ].join("\n    ");
}

/** Titles and notes share what the names and lanes leave of the terminal's width. */
function rowsOf(cards: CardSummary[]): Cell[][] {
  const taken = widest(cards.map(reference)) + widest(cards.map(laneOf)) + SPACING;
  const room = Math.max(2 * NARROWEST_CELL, process.stdout.columns - taken);
  const titleWidth = Math.min(WIDEST_TITLE, Math.floor(room / 2), widest(cards.map(({ title }) => plainLine(title))));
  return cards.map((card) => [
    reference(card),
    clip(card.title, titleWidth),
    laneOf(card),
    { text: clip(noteOf(card), room - titleWidth), style: "dim" },
  ]);
}

function laneOf({ lane, lastLane }: CardSummary): string {
  return plainLine(lane ?? lastLane ?? "");
}

function noteOf({ liveRun, why }: CardSummary): string {
  if (liveRun?.outcome !== "running") return why;
  return `${formatSeconds(liveRun.seconds)}: ${liveRun.progress?.activity || why}`;
}

/** One section, or none where there is no schedule. */
export function formatSchedules(schedules: ScheduleSummary[]): string[] {
  if (schedules.length === 0) return [];
  const rows = schedules.map(({ repository, name, timezone, last, next, note }): Cell[] => [
    repository,
    name,
    last ? `last ${formatLocalTime(last.time, timezone)} (#${last.issue})` : "no issue yet",
    `next ${formatLocalTime(next, timezone)}`,
    { text: plainLine(note ?? ""), style: "dim" },
  ]);
  return [[`${paint("bold", "Schedules")} (${schedules.length})`, ...align(rows)].join("\n  ")];
}

export function formatCard(card: CardDetail & { removals: string | null }, now: number): string {
  const { approval, pullRequest, lookAgainAt } = card;
  const facts: [string, Cell | null][] = [
    ["Column", { text: columnTitle(card.column), style: COLUMN_STYLES[card.column ?? "backlog"] }],
    ["Why", card.why],
    ["Evidence", card.evidence.map(({ text }) => plainLine(text)).join("\n") || null],
    ["Next", card.next],
    ["Rule", card.rule],
    ...card.problems.flatMap(({ why, next }): [string, Cell][] => [
      ["Problem", { text: plainLine(why), style: "yellow" }],
      ["Fix", next],
    ]),
    ...card.questions.map(({ by, text, state }): [string, Cell] => [
      "Question",
      `${by}: ${clip(text, WIDEST_TITLE)} ${state}`,
    ]),
    ["Lane", card.lane],
    ["Doing", card.liveRun?.progress?.activity || null],
    ...(card.runs[0]?.steers ?? []).map(({ by, text, given }): [string, Cell] => [
      "Steer",
      `${by}${given ? "" : " (not given yet)"}: ${clip(text, process.stdout.columns / 2)}`,
    ]),
    ["Approved", approval && `by ${approval.by} at ${formatMoment(approval.at)}`],
    ["Blockers", card.blockers.map(reference).join(", ") || null],
    ["Branch", card.branch],
    ["Pull request", pullRequest === null ? null : pullRequestUrl(card, pullRequest)],
    ["Merge order", describeStack(card)],
    ["Clean-up", card.removals],
    ["Next look", lookAgainAt === null ? null : formatMoment(lookAgainAt)],
    ["Issue", pullRequest === card.issue ? null : card.url],
  ];
  const rows = facts.flatMap(([text, value]): Cell[][] => (value === null ? [] : [[{ text, style: "dim" }, value]]));
  const title = paint("bold", `${reference(card)}  ${plainLine(card.title)}`);
  const runs = card.runs.length > 0 ? [formatRuns(card.runs, now)] : [];
  return [title, align(rows).join("\n"), ...runs].join("\n\n");
}
