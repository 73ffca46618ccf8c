import { Command } from "commander";
import { clock } from "../clock.ts";
import {
  type ConfigOptions,
  configOption,
  type JsonOptions,
  jsonOption,
  readSince,
  repositoryOption,
  sinceOption,
} from "./options.ts";

interface ReportOptions extends ConfigOptions, JsonOptions {
  since: string;
  repo?: string;
}

export function createReportCommand(): Command {
  return new Command("report")
    .description("report in Markdown what was merged and at what cost, by lane and task size, with advice")
    .addOption(sinceOption().default("7d"))
    .addOption(repositoryOption())
    .addOption(jsonOption())
    .addOption(configOption())
    .action(report);
}

async function report(options: ReportOptions): Promise<void> {
  const { findRepository, withStore } = await import("./records.ts");
  const { readRetrospective } = await import("../reports/retrospective.ts");
  const { formatRetrospective } = await import("../reports/retrospective-markdown.ts");
  const { printPlainJson } = await import("./terminal.ts");

  await withStore(options, async (store, config) => {
    const now = clock.now();
    const repositoryId = options.repo === undefined ? undefined : findRepository(store, options.repo).id;
    const since = await readSince(options.since, now);
    const retrospective = await readRetrospective({ store, config }, since, now, repositoryId);
    if (options.json) printPlainJson(retrospective);
    else console.log(formatRetrospective(retrospective));
  });
}
