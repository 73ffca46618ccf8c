import { Command } from "commander";
import { parsePort, parseWebAddress, parseWholeNumber, untilStopped } from "./options.ts";

interface SimulateOptions {
  dir: string;
  webhookUrl?: string;
  port?: number;
  latency?: number;
}

async function simulate({ dir, webhookUrl, port, latency }: SimulateOptions): Promise<void> {
  const { startSimulator } = await import("../simulator/index.ts");
  const stopped = untilStopped();
  const simulator = await startSimulator({ dir, webhookUrl, port, latencyMs: latency });
  console.log(JSON.stringify(simulator.info));
  await stopped;
  await simulator.close();
}

export function createSimulateCommand(): Command {
  return new Command("simulate")
    .description("run a simulated GitHub on this machine, and print how to reach it on the first line")
    .requiredOption("--dir <dir>", "where its repositories and the App's key are kept")
    .option("--webhook-url <url>", "where it delivers the App's webhooks", parseWebAddress)
    .option("--port <number>", "the port to listen on; by default a free one", parsePort)
    .option("--latency <ms>", "a delay added to every API call", parseWholeNumber)
    .action(simulate);
}
