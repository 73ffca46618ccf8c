import { createInterface } from "node:readline/promises";
import { Command } from "commander";
import type { Assumption, VerifyReport } from "../setup/verify/index.ts";
import {
  type ConfigOptions,
  configOption,
  type JsonOptions,
  jsonOption,
  parseRepositoryName,
  printJson,
  untilStopped,
} from "./options.ts";
import type { Style } from "./terminal.ts";

interface VerifyOptions extends ConfigOptions, JsonOptions {
  project?: boolean;
  yes?: boolean;
}

const STYLES: Record<Assumption["status"], Style> = {
  holds: "green",
  differs: "red",
  failed: "red",
  unobserved: "gray",
};
const MARGIN = " ".repeat("unobserved  ".length);

async function askToWrite(): Promise<void> {
  if (!process.stdin.isTTY) throw new Error("There is no terminal in which to confirm this. Pass --yes to go ahead.");
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await terminal.question("Go on? [no] ").catch(() => "no");
  terminal.close();
  if (!/^y(es)?$/i.test(answer.trim())) throw new Error("Nothing was written.");
}

async function printReport({ assumptions }: VerifyReport): Promise<void> {
  const { paint } = await import("./terminal.ts");
  for (const { status, name, assumed, observed } of assumptions) {
    const text = paint("reset", `\nAssumed:  ${assumed}\nObserved: ${observed.replace(/\s*\n\s*/g, " ")}`);
    console.log(
      paint(STYLES[status], status.padEnd(MARGIN.length)) + paint("bold", name) + text.replaceAll("\n", `\n${MARGIN}`),
    );
  }
  const counts = Object.keys(STYLES).map(
    (status) => `${status}: ${assumptions.filter((each) => each.status === status).length}`,
  );
  console.log(`\n${counts.join(", ")}`);
}

function describeProblems({ assumptions, interrupted, leftOpen }: VerifyReport): string {
  const named = (status: string): string =>
    assumptions.flatMap((each) => (each.status === status ? each.name : [])).join(", ");
  return [
    interrupted && "The test was stopped before it had finished.",
    named("differs") &&
      `GitHub differs from what Laneway assumes: ${named("differs")}. Please report it, with the output of --json.`,
    named("failed") && `These could not be tried: ${named("failed")}. "laneway doctor" may say why.`,
    leftOpen.length === 0
      ? "Everything that the test opened has been closed."
      : `Close these by hand:\n  ${leftOpen.join("\n  ")}`,
  ]
    .filter(Boolean)
    .join("\n");
}

async function verifyRepository(repository: string, options: VerifyOptions): Promise<void> {
  const { loadOperatorConfig } = await import("../config/load.ts");
  const { loadEnvironment } = await import("../config/environment.ts");
  const { verify } = await import("../setup/verify/index.ts");
  const stopping = new AbortController();
  const report = await verify({
    config: loadOperatorConfig(options.config),
    environment: loadEnvironment(options.config),
    repository,
    project: options.project ?? false,
    signal: stopping.signal,
    async confirm(plan) {
      console.error(plan);
      if (!options.yes) await askToWrite();
      // Until now there was nothing to close, so Ctrl-C could end the process at once.
      void untilStopped().then(() => {
        console.error("\nClosing what the test opened. Press Ctrl-C again to quit and leave it open.");
        stopping.abort();
      });
    },
    tellPerson: options.yes ? null : console.error,
    onProbe: (name) => process.stderr.isTTY && console.error(`Trying: ${name}`),
  });
  // Nothing goes to stdout before all is closed, since a reader that closes the pipe ends the process.
  if (options.json) printJson(report);
  else await printReport(report);
  if (!report.passed) throw new Error(describeProblems(report));
}

export function createVerifyCommand(): Command {
  return new Command("verify")
    .description("test on a scratch repository that GitHub behaves as Laneway expects; no model runs")
    .argument("<repository>", "OWNER/REPO, which must have no cards", parseRepositoryName)
    .option("--project", "also make a project, and test dragging a card in it")
    .option("-y, --yes", "do not ask before writing, and do not wait for a person to drag a card")
    .addOption(configOption())
    .addOption(jsonOption())
    .action(verifyRepository);
}
