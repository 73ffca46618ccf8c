import { Command } from "commander";
import { type ConfigOptions, configOption, type JsonOptions, jsonOption, printJson } from "./options.ts";

export function createDashboardCommand(): Command {
  return new Command("dashboard")
    .description("print the link to the running server's dashboard, with its token")
    .addOption(jsonOption())
    .addOption(configOption())
    .action(printLink);
}

async function printLink(options: ConfigOptions & JsonOptions): Promise<void> {
  const { loadOperatorConfig } = await import("../config/load.ts");
  const { findStrandedSettings } = await import("../config/running.ts");
  const { readLiveAddress } = await import("../dashboard/address.ts");

  const config = findStrandedSettings(options.config)?.config ?? loadOperatorConfig(options.config);
  const address = readLiveAddress(config.dataDir);
  if (!address) {
    const fix = config.dashboard.enabled ? "Run" : `Set dashboard.enabled to true in ${options.config}, and run`;
    throw new Error(`No dashboard is being served for ${config.dataDir}. ${fix} "laneway start".`);
  }
  if (options.json) printJson({ url: address.url, token: address.token });
  else console.log(address.url);
}
