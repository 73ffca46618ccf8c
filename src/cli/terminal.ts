import { styleText } from "node:util";
import stringWidth from "string-width";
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

/** Text for the terminal: without control codes of its own, and in colour only where a person reads it. */
export function paint(style: Style, text: string): string {
  const colours = process.stdout.isTTY && process.stdout.hasColors();
  return colours ? styleText(style, plainText(text)) : plainText(text);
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

/** Each row as text, with its cells lined up. A cell's later lines are indented to where it starts. */
export function align(rows: Cell[][]): string[] {
  const table = rows.map((row) =>
    row.map((cell) => (typeof cell === "string" ? plainText(cell) : paint(cell.style, cell.text))),
  );
  const starts = [0];
  for (const index of table[0]?.keys() ?? []) {
    starts.push((starts[index] ?? 0) + widest(table.map((row) => row[index] ?? "")) + GAP);
  }
  return table.map((row) => row.reduce((line, cell, index) => appendAt(line, starts[index] ?? 0, cell), ""));
}

function appendAt(line: string, start: number, cell: string): string {
  return line + " ".repeat(Math.max(0, start - stringWidth(line))) + cell.replaceAll("\n", `\n${" ".repeat(start)}`);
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
