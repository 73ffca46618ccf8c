import { html } from "hono/html";
import type { z } from "zod";
import { formatNumber, formatSeconds } from "../../reports/figures.ts";
import { countSteers, formatCost, listRuns } from "../../reports/runs.ts";
import { toFilter } from "../../reports/search.ts";
import { finderForm, type finderQuery, isNarrowed, pager, sliceOf } from "./finder.ts";
import {
  cardLink,
  empty,
  heading,
  laneChip,
  lineCounts,
  otherLanesOf,
  outcomeBadge,
  runQuery,
  table,
  when,
} from "./parts.ts";
import type { Page } from "./shell.ts";
import type { Sources } from "./sources.ts";

const RUNS_PER_PAGE = 50;

export function runsPage(sources: Sources, query: z.infer<typeof finderQuery>, now: number): Page {
  const { store } = sources;
  const listing = { path: "/runs", query };
  const filter = toFilter(store, query);
  const count = store.search.countRuns(filter);
  const slice = sliceOf(listing, RUNS_PER_PAGE, count);
  const rows = listRuns(store, { ...filter, ...slice }, now).map((run) => [
    cardLink(run, runQuery(run)),
    outcomeBadge(run.outcome),
    [laneChip(run.lane), otherLanesOf(run)],
    (run.attempt > 1 ? `${run.purpose}, attempt ${run.attempt}` : run.purpose) + countSteers(run),
    when(run.startedAt, now),
    formatSeconds(run.seconds),
    formatCost(run),
    lineCounts(run.lines),
  ]);
  const head = ["Card", "Outcome", "Lane", "Purpose", "Started", "Time", "Cost", "Lines"];
  const lead = `${formatNumber(count)} ${count === 1 ? "run" : "runs"}, newest first`;
  const nothing = isNarrowed(listing) ? "No run matches." : "No run has started yet.";
  const body = html`${heading("Runs", lead, finderForm(sources, listing))}
    <div class="panel">${count === 0 ? empty(nothing) : table("Runs", head, rows)}${pager(listing, slice, count)}</div>`;
  return { title: "Runs", section: "Runs", body };
}
