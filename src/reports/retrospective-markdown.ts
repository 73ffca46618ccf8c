import { fenced } from "../board/prompt/sections.ts";
import type { Advice } from "./advice.ts";
import { ADVICE_NOTE, explainAdvice, ROUTES_NOTE } from "./advice-text.ts";
import { formatMoment, formatNumber, formatSeconds } from "./figures.ts";
import type { Retrospective, Tally } from "./retrospective.ts";
import {
  type FigureTable,
  figureTables,
  formatCostPerMerged,
  formatFirstPass,
  formatSpentCost,
  REPORT_NOTES,
} from "./retrospective-tables.ts";
import { plainLine } from "./text.ts";

export function formatRetrospective(report: Retrospective): string {
  const heading = ["# Laneway report", `${formatMoment(report.since)} to ${formatMoment(report.until)}`];
  const tables = figureTables(report).map(tableOf);
  if (tables.length === 0) return [...heading, "No run started in this period."].join("\n\n");
  const figures = [listOf(summaryOf(report.total)), ...tables, "## Definitions", listOf(REPORT_NOTES)];
  const advice = report.advice.length > 0 ? ["## Advice", ADVICE_NOTE, ...report.advice.flatMap(adviceOf)] : [];
  return [...heading, ...figures, ...advice].join("\n\n");
}

function adviceOf(advice: Advice): string[] {
  const { repository, routes } = advice;
  const paste = routes === null ? [] : [ROUTES_NOTE, fenced(routes, routes.length, "yaml")];
  return [`### ${repository}`, listOf(explainAdvice(advice).map(escapeText)), ...paste];
}

function summaryOf({ dispatched, merged, deferred, closed, open, firstPass, perMerged, spent }: Tally): string[] {
  return [
    `**Tasks:** ${dispatched} dispatched, ${merged} merged, ${deferred} deferred, ${closed} done unmerged, ${open} open`,
    `**First-pass acceptance:** ${formatFirstPass(firstPass)}`,
    `**Per merged pull request:** runs ${formatNumber(perMerged.runs)}, time ${formatSeconds(perMerged.seconds)}, ` +
      `cost ${formatCostPerMerged(perMerged)}, lines ${formatNumber(perMerged.lines && Math.round(perMerged.lines))}`,
    `**In all:** runs ${formatNumber(spent.runs)}, time ${formatSeconds(spent.seconds)}, ${formatSpentCost(spent)}`,
  ];
}

function listOf(items: string[]): string {
  return items.map((item) => `- ${item}`).join("\n");
}

/** Padded, so that it reads as well in a terminal as it does rendered. */
function tableOf({ title, head, rows }: FigureTable): string {
  const body = rows.map((row) => row.map(escapeText));
  const widths = head.map((name, index) => Math.max(name.length, ...body.map((row) => row[index]?.length ?? 0)));
  const rule = widths.map((width, index) => (index === 0 ? "-".repeat(width) : ":".padStart(width, "-")));
  const lines = [head, rule, ...body].map((row) => `| ${padCells(row, widths).join(" | ")} |`);
  return `## ${title}\n\n${lines.join("\n")}`;
}

function padCells(row: string[], widths: number[]): string[] {
  return row.map((cell, index) => (index === 0 ? cell.padEnd(widths[0] ?? 0) : cell.padStart(widths[index] ?? 0)));
}

function escapeText(text: string): string {
  return plainLine(text).replace(/[\\|*_`<[]/g, "\\$&");
}
