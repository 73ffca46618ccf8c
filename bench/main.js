import { execFileSync } from "node:child_process";
import { cpus, totalmem, type } from "node:os";
import { Argument, Command } from "commander";
import { calls } from "./measures/calls.js";
import { disk } from "./measures/disk.js";
import { gateway } from "./measures/gateway.js";
import { growth } from "./measures/growth.js";
import { installs } from "./measures/installs.js";
import { latency } from "./measures/latency.js";
import { memory } from "./measures/memory.js";
import { stalls } from "./measures/stalls.js";
import { steering } from "./measures/steering.js";
import { webhooks } from "./measures/webhooks.js";
import { workers } from "./measures/workers.js";
import { LATENCY_MS } from "./rig/github.js";
import { withRig } from "./rig/rig.js";
import { tableOf } from "./rig/rows.js";

const MEASURES = { latency, steering, installs, webhooks, calls, memory, growth, workers, gateway, stalls, disk };

function describeMachine() {
  return {
    processor: cpus()[0]?.model,
    cores: cpus().length,
    memoryGb: Math.round(totalmem() / 2 ** 30),
    system: type(),
    node: process.version,
    git: execFileSync("git", ["version"], { encoding: "utf8" }).trim(),
  };
}

/** A measure that cannot be taken is a miss, and the others are still taken. */
async function take(name) {
  console.error(`Measuring ${name}…`);
  const rows = await withRig(MEASURES[name]).catch((error) => {
    console.error(error);
    return [{ name: `${name} could not be measured`, value: null, met: false, error: error.message }];
  });
  return rows.map((row) => ({ measure: name, ...row }));
}

async function bench(names, { json }) {
  const startedAt = Date.now();
  const rows = [];
  for (const name of names.length > 0 ? names : Object.keys(MEASURES)) rows.push(...(await take(name)));
  const seconds = Math.round((Date.now() - startedAt) / 1000);
  const misses = rows.filter((row) => row.met === false).length;

  if (json) console.log(JSON.stringify({ machine: describeMachine(), latencyMs: LATENCY_MS, seconds, rows }, null, 2));
  else
    console.log(`${tableOf(rows)}\n${Object.values(describeMachine()).join(", ")}\n${misses} missed, in ${seconds} s`);
  if (rows.some((row) => row.error)) process.exitCode = 1;
}

await new Command("npm run bench --")
  .description("Measures the built program against the simulator. bench/README.md has the method.")
  .addArgument(new Argument("[measures...]", "by default, all of them").choices(Object.keys(MEASURES)))
  .option("--json", "print the figures as JSON")
  .action(bench)
  .parseAsync();
