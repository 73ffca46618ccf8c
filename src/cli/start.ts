import { Command } from "commander";
import { keepHeapSmall } from "./heap.ts";
import { type ConfigOptions, configOption, untilStopped } from "./options.ts";

async function start(options: ConfigOptions): Promise<void> {
  keepHeapSmall();
  const { loadOperatorConfig } = await import("../config/load.ts");
  const { loadEnvironment, requireWebhookSecret } = await import("../config/environment.ts");
  const config = loadOperatorConfig(options.config);
  const environment = loadEnvironment(options.config);
  if (config.webhooks) requireWebhookSecret(environment);

  const stopped = untilStopped();
  const { startServer } = await import("../server.ts");
  const server = await startServer({ config, environment, configFile: options.config });
  const failure = await Promise.race([stopped, server.failed]);
  await server.close();
  if (failure) throw failure;
  // The work is saved by now, so a call that is still waiting for GitHub need not hold up the exit.
  process.exit(0);
}

export function createStartCommand(): Command {
  return new Command("start").description("run the App until it is stopped").addOption(configOption()).action(start);
}
