import { createInterface } from "node:readline/promises";
import { Command, InvalidArgumentError, Option } from "commander";
import type { InitFlags, Question } from "../setup/init/index.ts";
import { configOption, parsePort, parseWebAddress } from "./options.ts";

async function askOnTerminal({ text, usual, flags }: Question): Promise<string> {
  if (!process.stdin.isTTY) {
    throw new Error(
      `This question needs an answer, and there is no terminal: ${text}\nAnswer with ${flags}, or take "${usual}" with --yes.`,
    );
  }
  const terminal = createInterface({ input: process.stdin, output: process.stdout });
  try {
    return (await terminal.question(`\n${text} [${usual}] `)).trim() || usual;
  } finally {
    terminal.close();
  }
}

async function acceptDefault({ usual }: Question): Promise<string> {
  return usual;
}

async function init(flags: InitFlags & { yes?: boolean }): Promise<void> {
  const { initialise } = await import("../setup/init/index.ts");
  const { machine } = await import("./machine.ts");
  await initialise(flags, machine, { say: console.log, ask: flags.yes ? acceptDefault : askOnTerminal });
}

function parseLogin(text: string): string {
  if (/^[\w-]+$/.test(text)) return text;
  throw new InvalidArgumentError("Write the organization's name as it appears in its address on GitHub.");
}

export function createInitCommand(): Command {
  const webhookUrl = new Option("--webhook-url <url>", "the address at which GitHub reaches this machine");
  const proxyUrl = new Option("--proxy-url <url>", "a smee channel that relays webhooks to this machine");
  return new Command("init")
    .description("write laneway.yml, and register and install a private GitHub App")
    .addOption(configOption())
    .option("--org <login>", "the organization that will own the App", parseLogin)
    .addOption(new Option("--personal", "register the App on your personal account").conflicts("org"))
    .option("--name <name>", "the App's name, which must be unique across GitHub")
    .addOption(webhookUrl.argParser(parseWebAddress))
    .addOption(proxyUrl.argParser(parseWebAddress).conflicts("webhookUrl"))
    .addOption(
      new Option("--no-webhooks", "poll GitHub instead of receiving webhooks, which needs no public address").conflicts(
        ["webhookUrl", "proxyUrl"],
      ),
    )
    .option("--workflows", "let lanes change workflows, which then run with the repository's secrets")
    .option("--no-workflows", "do not let lanes change workflows")
    .addOption(new Option("--billing <mode>", "how the agents are paid for").choices(["subscription", "api-key"]))
    .option("--no-sandbox", "run lanes without a sandbox")
    .option("--data-dir <dir>", "where clones, workspaces, logs and the store are kept")
    .option("--allow-temp-data-dir", "accept a data folder that the system may empty, for a trial")
    .option(
      "--api-url <url>",
      "GitHub's API, if it is not github.com's: https://HOST/api/v3 for Enterprise Server",
      parseWebAddress,
    )
    .option(
      "--port <number>",
      "the port of the local registration page, which you can forward over SSH; 0 picks a free port",
      parsePort,
      0,
    )
    .option("-y, --yes", "use the default answer for each question that no flag answers")
    .action(init);
}
