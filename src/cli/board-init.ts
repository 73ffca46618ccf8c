import { Command } from "commander";
import {
  type ConfigOptions,
  configOption,
  type JsonOptions,
  jsonOption,
  parseRepositoryName,
  printJson,
} from "./options.ts";

interface BoardInitOptions extends ConfigOptions, JsonOptions {
  dryRun?: boolean;
}

async function boardInit(repository: string, options: BoardInitOptions): Promise<void> {
  const { loadOperatorConfig } = await import("../config/load.ts");
  const { loadEnvironment } = await import("../config/environment.ts");
  const { createProbotFor } = await import("../github/probot.ts");
  const { describeConfigLine, describeStep, describeSuggestion, initBoard } = await import(
    "../github/board-init/index.ts"
  );
  const { Secrets } = await import("../secrets.ts");

  const config = loadOperatorConfig(options.config);
  const environment = loadEnvironment(options.config);
  const { projectsToken } = environment;
  const report = await initBoard(
    { probot: createProbotFor(environment), config, secrets: new Secrets(), projectsToken },
    { repository, lanes: Object.keys(config.lanes), dryRun: options.dryRun ?? false },
  );
  if (options.json) return printJson(report);

  if (report.steps.length === 0) console.log(`Nothing to do for ${report.repository}.`);
  else console.log(report.dryRun ? `To do for ${report.repository}:` : `Done for ${report.repository}:`);
  for (const step of report.steps) console.log(`  ${describeStep(step)}`);
  if (report.suggestedConfig) console.log(`\n${describeSuggestion(report)}`);
  else if (report.configLine) console.log(`\n${describeConfigLine(report.configLine)}`);
  for (const warning of report.warnings) console.error(`\nwarning: ${warning}`);
}

export function createBoardInitCommand(): Command {
  return new Command("init")
    .description("create or complete a repository's labels and project, and suggest its config")
    .argument("<repository>", "OWNER/REPO", parseRepositoryName)
    .option("--dry-run", "say what would change, and change nothing")
    .addOption(configOption())
    .addOption(jsonOption())
    .action(boardInit);
}
