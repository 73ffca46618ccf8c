import { Command } from "commander";
import { clock } from "../clock.ts";
import {
  type CardArgument,
  type ConfigOptions,
  configOption,
  type JsonOptions,
  jsonOption,
  limitOption,
  parseCardName,
  readSince,
  sinceOption,
} from "./options.ts";

interface RunsOptions extends ConfigOptions, JsonOptions {
  lane?: string;
  live?: boolean;
  since?: string;
  limit: number;
}

export function createRunsCommand(): Command {
  return new Command("runs")
    .description("list runs, newest first")
    .argument("[card]", "only this card's: OWNER/REPO#N", parseCardName)
    .option("--lane <lane>", "only this lane's")
    .option("--live", "only those that have not ended")
    .addOption(sinceOption())
    .addOption(limitOption("the most runs to show", 20))
    .addOption(jsonOption())
    .addOption(configOption())
    .action(showRuns);
}

async function showRuns(name: CardArgument | undefined, options: RunsOptions): Promise<void> {
  const { findCard, findLane, withStore } = await import("./records.ts");
  const { listRuns } = await import("../reports/runs.ts");
  const { printPlainJson, formatRuns } = await import("./terminal.ts");

  await withStore(options, async (store, config) => {
    const now = clock.now();
    const filter = {
      limit: options.limit,
      live: options.live,
      card: name && findCard(store, name),
      lane: options.lane === undefined ? undefined : findLane(config, options.lane),
      since: options.since === undefined ? undefined : await readSince(options.since, now),
    };
    const runs = listRuns(store, filter, now);
    if (options.json) printPlainJson(runs);
    else console.log(runs.length === 0 ? "No runs." : formatRuns(runs, now));
  });
}
