import { styleText } from "node:util";
import Table from "cli-table3";
import type { Column } from "../board/model/column.ts";
import { formatDollars, formatRelative, formatSeconds, UNKNOWN } from "../reports/figures.ts";
import { reference } from "../reports/names.ts";
import type { RunSummary } from "../reports/runs.ts";
import { plainLine, plainText } from "../reports/text.ts";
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
  running: "blue",
  changed: "green",
  "no-changes": "gray",
  "needs-input": "yellow",
  "too-large": "yellow",
  failed: "red",
  "timed-out": "red",
  stopped: "gray",
};

const EDGES = ["top", "bottom", "mid"].flatMap((edge) => [edge, `${edge}-mid`, `${edge}-left`, `${edge}-right`]);
const NO_BORDERS = Object.fromEntries(
  [...EDGES, "left", "left-mid", "right", "right-mid", "middle"].map((part) => [part, ""]),
);

/** Text for the terminal: without control codes of its own, and in colour only where a person reads it. */
export function paint(style: Style, text: string): string {
  const colours = process.stdout.isTTY && process.stdout.hasColors();
  return colours ? styleText(style, plainText(text)) : plainText(text);
}

/** Cuts a line to fit its place on a terminal. A pipe gets all of it. */
export function clip(text: string, width: number): string {
  const line = [...plainLine(text)];
  if (!process.stdout.isTTY || line.length <= width) return line.join("");
  return `${line.slice(0, width - 1).join("")}…`;
}

/** The lines of a table with no borders. */
export function align(rows: Cell[][]): string[] {
  const table = new Table({
    chars: NO_BORDERS,
    style: { head: [], border: [], "padding-left": 0, "padding-right": 2 },
  });
  for (const row of rows) {
    table.push(row.map((cell) => (typeof cell === "string" ? plainText(cell) : paint(cell.style, cell.text))));
  }
  return table
    .toString()
    .split("\n")
    .map((line) => line.trimEnd());
}

export function runsTable(runs: RunSummary[], now: number): string {
  const head = ["RUN", "CARD", "LANE", "PURPOSE", "OUTCOME", "STARTED", "TIME", "COST", "LINES"];
  const rows = runs.map((run): Cell[] => [
    run.id,
    reference(run),
    run.lane,
    run.attempt > 1 ? `${run.purpose} (${run.attempt})` : run.purpose,
    { text: run.outcome, style: OUTCOME_STYLES[run.outcome] },
    formatRelative(run.startedAt, now),
    formatSeconds(run.seconds),
    formatDollars(run.dollars),
    run.lines ? `+${run.lines.added} -${run.lines.removed}` : UNKNOWN,
  ]);
  return align([head.map((text): Cell => ({ text, style: "dim" })), ...rows]).join("\n");
}

/** JSON escapes only some control codes, and `jq -r` would bring even those back. */
export function printPlainJson(value: unknown): void {
  printJson(JSON.parse(JSON.stringify(value), (_, each) => (typeof each === "string" ? plainText(each) : each)));
}
