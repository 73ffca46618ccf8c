import { Command } from "commander";
import { formatBytes, UNKNOWN } from "../reports/figures.ts";
import type { Swept } from "./gc-sweep.ts";
import { type ConfigOptions, configOption, type JsonOptions, jsonOption } from "./options.ts";

interface GcOptions extends ConfigOptions, JsonOptions {
  dryRun?: boolean;
}

export function createGcCommand(): Command {
  return new Command("gc")
    .description("delete the workspaces, checkpoints and logs that are due, and say why each other workspace stays")
    .option("--dry-run", "delete nothing")
    .addOption(jsonOption())
    .addOption(configOption())
    .action(collect);
}

async function collect(options: GcOptions): Promise<void> {
  const { withStore } = await import("./records.ts");
  const { sweepWorkspaces } = await import("./gc-sweep.ts");
  const { describeStay } = await import("../reports/workspace-usage.ts");
  const { align, printPlainJson } = await import("./terminal.ts");

  const dryRun = options.dryRun ?? false;
  const swept = await withStore(options, (store, config) => sweepWorkspaces(store, config, dryRun));
  if (options.json) return printPlainJson(swept);
  if (swept.length === 0) return console.log("No workspaces.");

  const rows = swept.map((each) => [
    each.card ?? UNKNOWN,
    each.folder,
    each.bytes === null ? UNKNOWN : formatBytes(each.bytes),
    each.stay ? `stays: ${describeStay(each.stay)}` : describeDue(each, dryRun),
  ]);
  const head = ["CARD", "WORKSPACE", "SIZE", "VERDICT"].map((text) => ({ text, style: "dim" as const }));
  const freed = swept.filter((each) => each.reclaimed || (dryRun && each.stay === null));
  const total = formatBytes(freed.reduce((sum, { bytes }) => sum + (bytes ?? 0), 0));
  console.log(`${align([head, ...rows]).join("\n")}\n\n${dryRun ? "Would free" : "Freed"} ${total}.`);
}

function describeDue({ card, reclaimed }: Swept, dryRun: boolean): string {
  if (reclaimed) return "deleted";
  if (dryRun) return "would be deleted";
  return `left to the running App, which deletes it ${card ? "once it has read the card" : "within ten minutes"}`;
}
