import { setTimeout as sleep } from "node:timers/promises";
import { Command } from "commander";
import type { Run } from "../board/model/run.ts";
import type { Store } from "../store/index.ts";
import { type ConfigOptions, configOption, type JsonOptions, parseCardName } from "./options.ts";

interface LogsOptions extends ConfigOptions, JsonOptions {
  follow?: boolean;
}

const POLL_MS = 200;
const CAPPED = "[The log reached its size limit and was shortened. Its end follows.]\n";

export function createLogsCommand(): Command {
  return new Command("logs")
    .description("print a run's log")
    .argument("[run]", "a run's id, or OWNER/REPO#N for that card's newest run (default: the newest run of any card)")
    .option("-f, --follow", "keep printing until the run ends")
    .option("--json", "print each line as a JSON object")
    .addOption(configOption())
    .action(showLog);
}

async function showLog(target: string | undefined, options: LogsOptions): Promise<void> {
  const { withStore } = await import("./records.ts");
  const { readLog } = await import("../reports/log.ts");
  const { describeDeletedLog } = await import("../reports/removals.ts");
  const { RunLogs } = await import("../lanes/job/logs.ts");
  const { Secrets } = await import("../secrets.ts");

  await withStore(options, async (store, config) => {
    const run = await findRun(store, target);
    const { id } = run;
    const path = new RunLogs(config.dataDir, new Secrets()).path(id);
    let position = 0;
    for (;;) {
      // Asked before the read, so that the last read has everything.
      const more = options.follow && store.runs.get(id)?.endedAt === null;
      const { text, next, skipped } = readLog(path, position);
      const shown = skipped ? CAPPED + text : text;
      process.stdout.write(options.json ? jsonLines(id, shown) : shown);
      position = next;
      if (!more) break;
      await sleep(POLL_MS);
    }
    if (position === 0) console.error(describeDeletedLog(run) ?? `Nothing is in the log of run ${id}.`);
  });
}

async function findRun(store: Store, target: string | undefined): Promise<Run> {
  if (target === undefined) {
    const [newest] = store.runs.since(0);
    if (!newest) throw new Error('No run has started yet. "laneway board" shows what the cards wait for.');
    return newest;
  }
  if (!target.includes("/")) {
    const run = store.runs.get(target);
    if (!run)
      throw new Error(`There is no run "${target}". Give an id from "laneway runs", or a card as OWNER/REPO#N.`);
    return run;
  }
  const { findCard } = await import("./records.ts");
  const card = findCard(store, parseCardName(target));
  // A question that is asked during a run is newer than it.
  const run = card.runId === null ? store.runs.forCard(card).at(-1) : store.runs.get(card.runId);
  if (!run) throw new Error(`${target} has had no run yet. "laneway explain ${target}" says why.`);
  return run;
}

function jsonLines(runId: string, text: string): string {
  const lines = text === "" ? [] : text.replace(/\n$/, "").split("\n");
  return lines.map((line) => `${JSON.stringify({ runId, line })}\n`).join("");
}
