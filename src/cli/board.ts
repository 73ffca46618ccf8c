import { Command } from "commander";
import { clock } from "../clock.ts";
import { createBoardInitCommand } from "./board-init.ts";
import {
  type ConfigOptions,
  configOption,
  type JsonOptions,
  jsonOption,
  limitOption,
  repositoryOption,
} from "./options.ts";

interface BoardOptions extends ConfigOptions, JsonOptions {
  repo?: string;
  limit: number;
}

export function createBoardCommand(): Command {
  return new Command("board")
    .description("show the cards that need you and the board's columns, across repositories")
    .addOption(repositoryOption())
    .addOption(limitOption("the most cards to show in each column", 20))
    .addOption(jsonOption())
    .addOption(configOption())
    .addCommand(createBoardInitCommand())
    .hook("preSubcommand", passOptionsToSubcommand)
    .action(showBoard);
}

/** Commander gives an option to the first command that knows it, even where it is written after the sub-command. */
function passOptionsToSubcommand(board: Command, subcommand: Command): void {
  for (const [name, value] of Object.entries(board.opts())) {
    if (board.getOptionValueSource(name) === "cli") subcommand.setOptionValueWithSource(name, value, "cli");
  }
}

async function showBoard(options: BoardOptions): Promise<void> {
  const { findRepository, withStore } = await import("./records.ts");
  const { readBoard } = await import("../reports/cards.ts");
  const { readFaults } = await import("../reports/health.ts");
  const { activePauses, findSpentBudget } = await import("../reports/lanes.ts");
  const { listNotices } = await import("../reports/notices.ts");
  const { readNeedsYou } = await import("../reports/needs-you.ts");
  const { listSchedules } = await import("../reports/schedules.ts");
  const { formatBoard, formatSchedules } = await import("./card-text.ts");
  const { paint, printPlainJson } = await import("./terminal.ts");

  await withStore(options, (store, config) => {
    const now = clock.now();
    const repositoryId = options.repo === undefined ? undefined : findRepository(store, options.repo).id;
    const filter = { repositoryId, limit: options.limit };
    const needsYou = readNeedsYou(store, filter, now);
    const columns = readBoard(store, filter, now);
    const schedules = listSchedules(store, repositoryId);
    const faults = readFaults(store, config);
    const notices = listNotices(store, config, now);
    if (options.json) {
      const holds = { pauses: activePauses(store, now), spentBudget: findSpentBudget(store, config, now) };
      printPlainJson({ notices, needsYou, columns, ...holds, schedules, faults });
    } else {
      const board = formatBoard(needsYou, columns, notices, now);
      const alarms = faults.map(({ why, next }) => paint("red", `${why} ${next}`));
      console.log([...alarms, board, ...formatSchedules(schedules)].join("\n\n"));
    }
  });
}
