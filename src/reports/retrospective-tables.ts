import { formatDollars, formatNumber, formatSeconds, formatShare, UNKNOWN } from "./figures.ts";
import type { Retrospective, Tally } from "./retrospective.ts";
import type { RunTally } from "./run-tallies.ts";
import type { Spent } from "./spent.ts";
import { SIZE_LIMITS } from "./tasks.ts";

/** The report's figures as text, for Markdown and for the dashboard. The first column names the row. */
export interface FigureTable {
  title: string;
  head: string[];
  rows: string[][];
}

const TALLY_HEAD = [
  "Dispatched",
  "Merged",
  "Deferred",
  "First pass",
  "Runs / PR",
  "Time / PR",
  "Cost / PR",
  "Lines / PR",
];

export const REPORT_NOTES: string[] = [
  "A task is a card with a run that started in the period; its earlier runs count too. A card that is run again after its merge is a new task.",
  "Questions, checks and other people's pull requests count only in their own tables. A plan is also a cost of its task, once work on that has begun.",
  "First pass is the share of tasks merged with no second try, revision or CI repair, of those where that is settled.",
  "Figures per PR are means over merged tasks, failed attempts included.",
  'A cost is incomplete where a run reported none, or only a part. The figure then says "at least", and how many are incomplete.',
  `Size is the size label, or else the lines changed: small up to ${SIZE_LIMITS.small}, medium up to ${SIZE_LIMITS.medium}.`,
  `${UNKNOWN} is unknown, not zero.`,
];

export function figureTables({ byLane, bySize, questionsAndPlans, checksAndExternal }: Retrospective): FigureTable[] {
  const tables: FigureTable[] = [
    { title: "By lane", head: ["Lane", ...TALLY_HEAD], rows: byLane.map((lane) => [lane.lane, ...cellsOf(lane)]) },
    { title: "By size", head: ["Size", ...TALLY_HEAD], rows: bySize.map((size) => [size.size, ...cellsOf(size)]) },
    {
      title: "By lane and size",
      head: ["Lane and size", ...TALLY_HEAD],
      rows: byLane.flatMap((lane) => lane.bySize.map((size) => [`${lane.lane}, ${size.size}`, ...cellsOf(size)])),
    },
    {
      title: "Races",
      head: ["Lane", "Entered", "Won"],
      rows: byLane
        .filter(({ races }) => races.entered > 0)
        .map(({ lane, races }) => [lane, formatNumber(races.entered), formatNumber(races.won)]),
    },
    {
      title: "Steering",
      head: ["Lane", "Tasks steered", "Steers"],
      rows: byLane
        .filter(({ steered }) => steered.tasks > 0)
        .map(({ lane, steered }) => [lane, formatNumber(steered.tasks), formatNumber(steered.steers)]),
    },
    runTable("Questions and plans", questionsAndPlans),
    runTable("Checks, and other people's pull requests", checksAndExternal),
  ];
  return tables.filter((table) => table.rows.length > 0);
}

function runTable(title: string, tallies: RunTally[]): FigureTable {
  return {
    title,
    head: ["Lane and kind", "Runs", "Completed", "Time", "Cost"],
    rows: tallies.map((tally) => [
      `${tally.lane || "no lane"}, ${tally.purpose}`,
      ...[tally.runs, tally.completed].map(formatNumber),
      formatSeconds(tally.seconds),
      tally.dollars === null ? UNKNOWN : formatSpentCost(tally),
    ]),
  };
}

export function formatFirstPass({ rate, accepted, judged }: Tally["firstPass"]): string {
  return rate === null ? UNKNOWN : `${formatShare(rate)} (${accepted} of ${judged})`;
}

export function formatSpentCost({ dollars, runs, unpriced, partial }: Spent): string {
  if (dollars === null) return "cost unknown";
  return formatCost(dollars, unpriced + partial, `${formatNumber(runs)} ${runs === 1 ? "run" : "runs"}`);
}

export function formatCostPerMerged({ dollarsAtLeast, priced, incomplete }: Tally["perMerged"]): string {
  return dollarsAtLeast === null ? UNKNOWN : formatCost(dollarsAtLeast, incomplete, formatNumber(priced + incomplete));
}

function formatCost(dollars: number, incomplete: number, all: string): string {
  const figure = formatDollars(dollars);
  return incomplete === 0 ? figure : `at least ${figure} (${formatNumber(incomplete)} of ${all} incomplete)`;
}

function cellsOf({ dispatched, merged, deferred, firstPass, perMerged }: Tally): string[] {
  return [
    ...[dispatched, merged, deferred].map(formatNumber),
    formatFirstPass(firstPass),
    formatNumber(perMerged.runs),
    formatSeconds(perMerged.seconds),
    formatCostPerMerged(perMerged),
    formatNumber(perMerged.lines && Math.round(perMerged.lines)),
  ];
}
