import { styleText } from "node:util";
import Table from "cli-table3";
import stringWidth from "string-width";
import type { Column } from "../board/model/column.ts";
import type { LanePart } from "../board/model/lane-parts.ts";
import { formatRelative, formatSeconds, UNKNOWN } from "../reports/figures.ts";
import { reference } from "../reports/names.ts";
import { countSteers, formatCost, type RunSummary } from "../reports/runs.ts";
import { plainLine, stripControls } from "../reports/text.ts";
import { printJson } from "./options.ts";

export type Style = Parameters<typeof styleText>[0];
export type Cell = string | { text: string; style: Style };

export const COLUMN_STYLES: Record<Column, Style> = {
  backlog: "gray",
  waiting: "yellow",
  ready: "cyan",
  running: "blue",
  review: "magenta",
  blocked: "red",
  done: "green",
};

const OUTCOME_STYLES: Record<RunSummary["outcome"], Style> = {
  queued: "cyan",
  running: "blue",
  changed: "green",
  "no-changes": "gray",
  "needs-input": "yellow",
  "too-large": "yellow",
  failed: "red",
  "timed-out": "red",
  stopped: "gray",
};

export const GAP = 2;

const BORDERS =
  "top top-mid top-left top-right bottom bottom-mid bottom-left bottom-right left left-mid mid mid-mid right right-mid middle";
const NO_BORDERS = Object.fromEntries(BORDERS.split(" ").map((border) => [border, ""]));

/** Text for the terminal: without control codes of its own, and in colour only where a person reads it. */
export function paint(style: Style, text: string): string {
  const colours = process.stdout.isTTY && process.stdout.hasColors();
  return colours ? styleText(style, stripControls(text)) : stripControls(text);
}

/** Cuts a line to fit its place on a terminal. A pipe gets all of it. */
export function clip(text: string, width: number): string {
  const line = plainLine(text);
  if (!process.stdout.isTTY || stringWidth(line) <= width) return line;
  let kept = "";
  for (const { segment } of new Intl.Segmenter().segment(line)) {
    if (stringWidth(kept + segment) >= width) break;
    kept += segment;
  }
  return `${kept}…`;
}

export function widest(texts: string[]): number {
  return texts.reduce((most, text) => Math.max(most, stringWidth(text)), 0);
}

/** The table's lines, with the cells lined up. Its time grows with the square of the rows, so it is not for long lists. */
export function align(rows: Cell[][]): string[] {
  const table = new Table({ chars: NO_BORDERS, style: { border: [], "padding-left": 0, "padding-right": GAP } });
  for (const row of rows) {
    table.push(row.map((cell) => (typeof cell === "string" ? stripControls(cell) : paint(cell.style, cell.text))));
  }
  return table
    .toString()
    .split("\n")
    .map((line) => line.trimEnd());
}

export function formatRuns(runs: RunSummary[], now: number): string {
  const head = ["RUN", "CARD", "LANE", "PURPOSE", "OUTCOME", "STARTED", "TIME", "COST", "LINES"];
  const rows = runs.flatMap((run) => [rowOfRun(run, now), ...run.otherLanes.map(rowOfPart)]);
  return align([head.map((text): Cell => ({ text, style: "dim" })), ...rows]).join("\n");
}

function rowOfRun(run: RunSummary, now: number): Cell[] {
  return [
    run.id,
    reference(run),
    run.lane,
    (run.attempt > 1 ? `${run.purpose} (${run.attempt})` : run.purpose) + countSteers(run),
    { text: run.outcome, style: OUTCOME_STYLES[run.outcome] },
    formatRelative(run.startedAt, now),
    formatSeconds(run.seconds),
    formatCost(run),
    run.lines ? `+${run.lines.added} -${run.lines.removed}` : UNKNOWN,
  ];
}

function rowOfPart(part: LanePart): Cell[] {
  const { lane, purpose, outcome, seconds } = part;
  const ending: Cell = { text: outcome, style: OUTCOME_STYLES[outcome] };
  return [
    "",
    { text: "  with", style: "dim" },
    lane,
    purpose,
    ending,
    "",
    formatSeconds(seconds),
    formatCost(part),
    "",
  ];
}

/** JSON escapes only some control codes, and `jq -r` would bring even those back. */
export function printPlainJson(value: unknown): void {
  printJson(JSON.parse(JSON.stringify(value), (_, each) => (typeof each === "string" ? stripControls(each) : each)));
}
