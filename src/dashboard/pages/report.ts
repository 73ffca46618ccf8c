import { html } from "hono/html";
import type { Advice } from "../../reports/advice.ts";
import { ADVICE_NOTE, explainAdvice, ROUTES_NOTE } from "../../reports/advice-text.ts";
import { DAY_MS, formatDay, formatDollars, formatNumber, formatSeconds, formatShare } from "../../reports/figures.ts";
import { type LaneTally, type Retrospective, readRetrospective, type Tally } from "../../reports/retrospective.ts";
import { figureTables, formatSpentCost, REPORT_NOTES } from "../../reports/retrospective-tables.ts";
import { barChart, columnChart, legend } from "./charts.ts";
import { type Content, choices, empty, type Html, heading, panel, stat, type Tone, table } from "./parts.ts";
import type { Page } from "./shell.ts";
import type { Sources } from "./sources.ts";

/** The periods on offer, in days. */
export const PERIODS = [7, 30, 90] as const;

/** A report reads every run of its period, so all open pages get the same one for this long. */
const FRESH_MS = 30_000;

const FATES = [
  { key: "merged", label: "Merged", tone: "done" },
  { key: "closed", label: "Done unmerged", tone: "ready" },
  { key: "open", label: "Open", tone: "running" },
  { key: "passedOn", label: "Passed on", tone: "waiting" },
  { key: "deferred", label: "Deferred", tone: "blocked" },
] as const;

const ENDINGS = [
  { key: "delivered", label: "Reached review", tone: "done" },
  { key: "unfinished", label: "Did not", tone: "backlog" },
  { key: "live", label: "Running", tone: "running" },
] as const;

/** First-pass rates from which a cell is green, or amber. */
const TRUSTED = 0.7;
const MIXED = 0.4;

export function reportPages(sources: Sources): (days: number, now: number) => Promise<Page> {
  const reports = new Map<number, { at: number; reading: Promise<Retrospective> }>();

  function readReport(days: number, now: number): Promise<Retrospective> {
    const known = reports.get(days);
    if (known && Math.abs(now - known.at) < FRESH_MS) return known.reading;
    const reading = readRetrospective(sources, now - days * DAY_MS, now);
    reports.set(days, { at: now, reading });
    reading.catch(() => reports.delete(days));
    return reading;
  }

  return async (days, now) => {
    const report = await readReport(days, now);
    const periods = PERIODS.map((each) => ({
      label: `${each} days`,
      href: `/report?days=${each}`,
      current: each === days,
    }));
    const body = [
      heading("Report", "Which lane to trust with what, and at what size to split.", choices("Period", periods)),
      reportBody(report),
    ];
    return { title: "Report", section: "Report", body };
  };
}

function reportBody(report: Retrospective): Content {
  const tables = figureTables(report).map(({ title, head, rows }) => panel(title, table(title, head, rows, "figures")));
  if (report.total.dispatched === 0) return tables.length > 0 ? tables : empty("No run started in this period.");
  return html`${headline(report.total)}
    <div class="grid">
      ${panel("Runs each day", runsEachDay(report))}
      ${panel("First-pass acceptance, by lane and size", trustGrid(report))}
      ${panel("What became of the tasks", fates(report))}
      ${panel("Per merged pull request", perMergedByLane(report.byLane))}
    </div>
    ${tables}
    <ul class="notes">${REPORT_NOTES.map((note) => html`<li>${note}</li>`)}</ul>
    ${report.advice.length > 0 && panel("Advice", [html`<p class="notes">${ADVICE_NOTE}</p>`, report.advice.map(adviceOf)])}`;
}

function adviceOf(advice: Advice): Html {
  return html`<h3>${advice.repository}</h3>
    <div class="advice"><ul>${explainAdvice(advice).map((sentence) => html`<li>${sentence}</li>`)}</ul>
    ${advice.routes !== null && html`<p>${ROUTES_NOTE}</p><pre>${advice.routes}</pre>`}</div>`;
}

function headline({ dispatched, merged, deferred, firstPass, perMerged, spent }: Tally): Html {
  const incomplete =
    perMerged.incomplete > 0 ? `${formatNumber(perMerged.incomplete)} of ${formatNumber(merged)} incomplete; ` : "";
  return html`<dl class="stats">
    ${stat("Dispatched", formatNumber(dispatched), `of which ${formatNumber(deferred)} deferred`, "running")}
    ${stat("Merged", formatNumber(merged), `or ${formatShare(merged / dispatched)}`, "done")}
    ${stat("First pass", formatShare(firstPass.rate), `${firstPass.accepted} of ${firstPass.judged}`, "review")}
    ${stat("Cost per merged PR", formatShortCost(perMerged), `${incomplete}in all: ${formatSpentCost(spent)}`, "waiting")}
  </dl>`;
}

function runsEachDay({ since, until, byDay }: Retrospective): Content {
  const days = Array.from({ length: Math.round((until - since) / DAY_MS) + 1 }, (_, index) =>
    formatDay(since + index * DAY_MS),
  );
  const series = days.map((day) => {
    const counts = byDay.find((each) => each.day === day);
    const label = new Date(day).toLocaleDateString("en-US", { month: "short", day: "numeric", timeZone: "UTC" });
    return { label, segments: ENDINGS.map((ending) => ({ ...ending, value: counts?.[ending.key] ?? 0 })) };
  });
  return [columnChart(series), legend([...ENDINGS])];
}

function fates({ byLane, bySize }: Retrospective): Content {
  function chart(title: string, tallies: [string, Tally][]): Html {
    const rows = tallies.map(([label, tally]) => ({
      label,
      segments: FATES.map((fate) => ({ ...fate, value: tally[fate.key] })),
      figure: formatNumber(tally.dispatched),
    }));
    return html`<h3>${title}</h3>${barChart(rows)}`;
  }

  const lanes = byLane.map((tally): [string, Tally] => [tally.lane, tally]);
  const sizes = bySize.map((tally): [string, Tally] => [tally.size, tally]);
  return [chart("By lane", lanes), chart("By size", sizes), legend([...FATES])];
}

function perMergedByLane(lanes: LaneTally[]): Content {
  function chart(
    title: string,
    key: "seconds" | "dollarsAtLeast" | "runs",
    tone: Tone,
    format: (means: Tally["perMerged"]) => string,
  ): Html {
    const rows = lanes.map(({ lane, perMerged }) => ({
      label: lane,
      segments: [{ label: title, tone, value: perMerged[key] ?? 0 }],
      figure: format(perMerged),
    }));
    return html`<h3>${title}</h3>${barChart(rows)}`;
  }

  return [
    chart("Runs", "runs", "ready", ({ runs }) => formatNumber(runs)),
    chart("Time", "seconds", "running", ({ seconds }) => formatSeconds(seconds)),
    chart("Cost", "dollarsAtLeast", "review", formatShortCost),
  ];
}

/** For where there is no room for the count of incomplete costs. */
function formatShortCost({ dollarsAtLeast, incomplete }: Tally["perMerged"]): string {
  return `${dollarsAtLeast !== null && incomplete > 0 ? "at least " : ""}${formatDollars(dollarsAtLeast)}`;
}

function trustGrid({ byLane, bySize }: Retrospective): Html {
  const sizes = bySize.filter((tally) => tally.firstPass.judged > 0).map((tally) => tally.size);
  if (sizes.length === 0) return empty("No task has been merged, deferred or reworked yet.");
  const rows = byLane.map((lane) => [
    lane.lane,
    ...sizes.map((size) => trustCell(lane.bySize.find((tally) => tally.size === size)?.firstPass)),
  ]);
  return table("First-pass acceptance", ["Lane", ...sizes], rows, "matrix");
}

function trustCell(firstPass: Tally["firstPass"] | undefined): Html {
  if (!firstPass || firstPass.rate === null)
    return html`<div class="cell tone-backlog"><b>${formatShare(null)}</b></div>`;
  const { rate, accepted, judged } = firstPass;
  return html`<div class="cell tone-${toneOf(rate)}"><b>${formatShare(rate)}</b> <small>${accepted} of ${judged}</small></div>`;
}

function toneOf(rate: number): Tone {
  if (rate >= TRUSTED) return "done";
  return rate >= MIXED ? "waiting" : "blocked";
}
