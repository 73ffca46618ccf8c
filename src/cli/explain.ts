import { Command } from "commander";
import { clock } from "../clock.ts";
import {
  type CardArgument,
  type ConfigOptions,
  configOption,
  type JsonOptions,
  jsonOption,
  parseCardName,
} from "./options.ts";

export function createExplainCommand(): Command {
  return new Command("explain")
    .description("say why a card is where it is, and what you can do next")
    .argument("<card>", "OWNER/REPO#N, or the address of its issue or pull request", parseCardName)
    .addOption(jsonOption())
    .addOption(configOption())
    .action(explain);
}

async function explain(name: CardArgument, options: ConfigOptions & JsonOptions): Promise<void> {
  const { findCard, withStore } = await import("./records.ts");
  const { describeCard } = await import("../reports/cards.ts");
  const { describeRemovals } = await import("../reports/removals.ts");
  const { formatCard } = await import("./card-text.ts");
  const { printPlainJson } = await import("./terminal.ts");

  await withStore(options, (store, config) => {
    const now = clock.now();
    const found = findCard(store, name);
    const card = { ...describeCard(store, found, now), removals: describeRemovals(store, config, found) };
    if (options.json) printPlainJson(card);
    else console.log(formatCard(card, now));
  });
}
