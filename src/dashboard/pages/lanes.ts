import { html } from "hono/html";
import type { OperatorConfig } from "../../config/operator.ts";
import type { WorkerStatus } from "../../fleet/index.ts";
import type { Allowance } from "../../github/index.ts";
import { formatDollars, formatNumber, formatSeconds } from "../../reports/figures.ts";
import { describePause, type LaneLoad, readLanes } from "../../reports/lanes.ts";
import { listRuns, type RunSummary } from "../../reports/runs.ts";
import { bar, gauge } from "./charts.ts";
import {
  badge,
  type Content,
  cardLink,
  empty,
  facts,
  followQuery,
  type Html,
  heading,
  laneChip,
  panel,
  table,
  when,
} from "./parts.ts";
import type { Page } from "./shell.ts";
import type { Sources } from "./sources.ts";

export function lanesPage(sources: Sources, now: number): Page {
  const { store, config } = sources;
  const live = listRuns(store, { live: true, limit: Number.POSITIVE_INFINITY }, now);
  const lanes = readLanes(store, config, now).map((lane) => getLane(lane, live, now));
  const body = html`${heading("Lanes", `At most ${config.concurrency} at a time across all lanes.`)}
    ${lanes.length === 0 ? empty("laneway.yml names no lane.") : html`<div class="grid lanes">${lanes}</div>`}
    <div class="grid">${panel("Today's budget", dayBudget(sources, now))}${panel("GitHub API budget", apiBudget(sources, now))}</div>
    ${panel("Workers", workersOf(sources.workers(), now))}`;
  return { title: "Lanes", section: "Lanes", body };
}

function getLane(lane: LaneLoad, live: RunSummary[], now: number): Html {
  const runs = live
    .filter((run) => [run, ...run.otherLanes].some((part) => part.lane === lane.name && part.outcome === "running"))
    .map((run) => html`<li>${cardLink(run, followQuery(run))}</li>`);
  return html`<section class="panel lane">
    <h2>${lane.name} ${stateOf(lane)}</h2>
    <small>${lane.agent}${lane.model !== null && ` · ${lane.model}`}</small>
    <p class="load"><span><b>${lane.running}</b> of ${lane.concurrency} running</span><span><b>${lane.queued}</b> queued</span></p>
    ${bar([{ label: "Running", tone: "running", value: lane.running }], Math.max(lane.concurrency, lane.running))}
    ${lane.pause && html`<p class="pause">${describePause(lane.pause, now)}</p>`}
    <ul>${runs}</ul>
  </section>`;
}

function stateOf({ pause, running, queued }: LaneLoad): Html {
  if (pause) return badge("waiting", "Paused");
  if (running > 0) return badge("running", "Working");
  return queued > 0 ? badge("waiting", "Waiting") : badge("backlog", "Idle");
}

function dayBudget({ store, config }: Sources, now: number): Content {
  const spent = store.ledger.spent(now);
  const budget = config.budgets.day;
  return [
    gauge("Runs", spent.runs, budget.runs, formatNumber),
    gauge("Running time", spent.time / 1000, budget.time / 1000, formatSeconds),
    gauge("Tokens reported", spent.tokens, budget.tokens, formatNumber),
    gauge("Cost reported", spent.dollars, budget.dollars, formatDollars),
  ];
}

function apiBudget(sources: Sources, now: number): Content {
  const allowances = sources.allowances().map((allowance) => getAllowance(allowance, sources.config, now));
  return [facts([["Writes waiting", formatNumber(sources.store.outbox.size())]]), allowances];
}

function getAllowance(allowance: Allowance, { github }: OperatorConfig, now: number): Html {
  const { pausedUntil, remaining } = allowance;
  return html`<h3>Installation ${allowance.installationId}</h3>
    ${gauge("Writes in the last minute", allowance.writesLastMinute, github.writesPerMinute, formatNumber)}
    ${gauge("Writes in the last hour", allowance.writesLastHour, github.writesPerHour, formatNumber)}
    ${facts([
      ["REST left", formatNumber(remaining.rest)],
      ["GraphQL left", formatNumber(remaining.graphql)],
      ["Held back", pausedUntil !== null && pausedUntil > now && html`resumes ${when(pausedUntil, now)}`],
    ])}`;
}

function workersOf(workers: WorkerStatus[], now: number): Html {
  if (workers.length === 0) return empty("No worker is connected. Without Redis, every run is on this machine.");
  const rows = workers.map(({ name, lanes, running, seenAt }) => [
    name,
    lanes.map(laneChip),
    running,
    when(seenAt, now),
  ]);
  return table("Workers", ["Worker", "Lanes", "Running", "Last seen"], rows);
}
