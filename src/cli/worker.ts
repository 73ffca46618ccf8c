import { Command } from "commander";
import { type ConfigOptions, configOption, untilStopped } from "./options.ts";

const VARIABLES = `
It reads REDIS_URL, LANEWAY_COORDINATOR_URL and LANEWAY_WORKER_TOKEN, also from .env.`;

async function work(options: ConfigOptions & { name?: string }): Promise<void> {
  const stopped = untilStopped();
  const { startWorker } = await import("../worker.ts");
  const worker = await startWorker({ configFile: options.config, name: options.name });
  const failure = await Promise.race([stopped, worker.failed]);
  await worker.close();
  if (failure) throw failure;
  // The work is saved by now, so a call that is still waiting for Redis need not hold up the exit.
  process.exit(0);
}

export function createWorkerCommand(): Command {
  return new Command("worker")
    .description("run lanes for a coordinator on another machine, until stopped")
    .addOption(configOption())
    .option(
      "--name <name>",
      "the worker's name on cards and the dashboard (default: the name it last used, or one made from the host name)",
    )
    .addHelpText("after", VARIABLES)
    .action(work);
}
