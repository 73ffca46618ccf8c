import { Counter, collectDefaultMetrics, Gauge, Histogram, Registry } from "prom-client";
import { COLUMNS } from "../board/model/column.ts";
import { type Spend, spendSchema } from "../board/model/usage.ts";
import type { Allowance } from "../github/index.ts";
import { watchEndedRuns } from "../reports/ended-runs.ts";
import { type LaneLoad, readLanes } from "../reports/lanes.ts";
import type { Sources } from "./pages/sources.ts";

export interface Metrics {
  contentType: string;
  scrape(now: number): Promise<string>;
}

type Sample = [labels: Record<string, string | number>, value: number];

interface Reading {
  name: string;
  help: string;
  labelNames: string[];
  samples: Sample[];
}

const RUN_SECONDS_BUCKETS = [30, 60, 120, 300, 600, 1200, 1800, 3600, 7200];

/** Everything is read from the store at the scrape, so nothing else in Laneway knows about metrics. */
export function createMetrics(sources: Sources, startedAt: number): Metrics {
  const lasting = new Registry();
  collectDefaultMetrics({ register: lasting });
  const countEndedRuns = runCounters(sources, startedAt, lasting);

  async function scrape(now: number): Promise<string> {
    await countEndedRuns(now);
    // Gauges are made afresh, so that a worker or an installation that has gone leaves no series behind.
    const current = new Registry();
    for (const { samples, ...definition } of readings(sources, now)) {
      const gauge = new Gauge({ ...definition, registers: [current] });
      for (const [labels, value] of samples) gauge.set(labels, value);
    }
    return Registry.merge([current, lasting]).metrics();
  }

  return { contentType: lasting.contentType, scrape };
}

function runCounters({ store }: Sources, startedAt: number, registry: Registry): (now: number) => Promise<void> {
  const byLane = { labelNames: ["lane"], registers: [registry] };
  const runs = new Counter({
    ...byLane,
    name: "laneway_runs_total",
    help: "Runs ended.",
    labelNames: ["lane", "outcome"],
  });
  const dollars = new Counter({ ...byLane, name: "laneway_run_dollars_total", help: "Reported cost of ended runs." });
  const seconds = new Histogram({
    ...byLane,
    name: "laneway_run_seconds",
    help: "Working time of ended runs.",
    buckets: RUN_SECONDS_BUCKETS,
  });

  const newlyEnded = watchEndedRuns(store, startedAt);
  return async (now) => {
    for (const { lane, outcome, usage } of await newlyEnded(now)) {
      runs.inc({ lane, outcome });
      seconds.observe({ lane }, usage.seconds);
      if (usage.dollars !== null) dollars.inc({ lane }, usage.dollars);
    }
  };
}

function readings(sources: Sources, now: number): Reading[] {
  const { store, config } = sources;
  const lanes = readLanes(store, config, now);
  const allowances = sources.allowances();
  const cards = COLUMNS.map((column): Sample => [{ column }, store.cards.count(column)]);
  const workers = sources.workers().map((worker): Sample => [{ worker: worker.name }, worker.running]);

  function perLane(value: (lane: LaneLoad) => number): Sample[] {
    return lanes.map((lane) => [{ lane: lane.name }, value(lane)]);
  }

  return [
    reading("cards", "Cards in each column.", cards),
    reading(
      "lane_running",
      "Slots in use.",
      perLane((lane) => lane.running),
    ),
    reading(
      "lane_slots",
      "The lane's concurrency.",
      perLane((lane) => lane.concurrency),
    ),
    reading(
      "lane_queued",
      "Cards that wait for the lane.",
      perLane((lane) => lane.queued),
    ),
    reading(
      "lane_paused",
      "1 while the lane is paused.",
      perLane((lane) => Number(lane.pause !== null)),
    ),
    reading("day_spent", "Spent this UTC day. Time is in seconds.", perCap(store.ledger.spent(now))),
    reading("day_budget", "The day's budget. Time is in seconds.", perCap(config.budgets.day)),
    reading("outbox_size", "Writes that wait to be sent to GitHub.", [[{}, store.outbox.size()]]),
    reading("github_writes", "Content writes in the last minute or hour.", allowances.flatMap(writesOf)),
    reading("github_requests_remaining", "What GitHub says is left of the hour.", allowances.flatMap(remainingOf)),
    reading("worker_running", "Jobs on each live worker.", workers),
  ];
}

function reading(name: string, help: string, samples: Sample[]): Reading {
  return { name: `laneway_${name}`, help, labelNames: Object.keys(samples[0]?.[0] ?? {}), samples };
}

function perCap(spend: Spend): Sample[] {
  return spendSchema.keyof().options.map((cap) => [{ cap }, cap === "time" ? spend.time / 1000 : spend[cap]]);
}

function writesOf({ installationId: installation, writesLastMinute, writesLastHour }: Allowance): Sample[] {
  return [
    [{ installation, window: "minute" }, writesLastMinute],
    [{ installation, window: "hour" }, writesLastHour],
  ];
}

function remainingOf({ installationId: installation, remaining }: Allowance): Sample[] {
  return Object.entries(remaining).flatMap(([api, left]): Sample[] =>
    left === null ? [] : [[{ installation, api }, left]],
  );
}
