import { mkdtemp, realpath, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { OperatorConfig } from "../config/operator.ts";
import { serveBusyBoard } from "./busy-board.ts";
import type { DemoPorts } from "./ports.ts";
import { commitSample, SAMPLE_SETTINGS, SCRIPT_LANE, sampleTasks, scriptLane } from "./sample.ts";
import { demoConfig, onStage, type Play } from "./stage.ts";
import { tellStory } from "./story.ts";

/** Long enough to look round the dashboard while cards are running and queued. */
const SLOW_SCRIPT_SECONDS = 300;

export interface ScriptedDemo {
  /** A busy board on the dashboard, in place of one card in the terminal. */
  serve: boolean;
  sandbox: boolean;
}

/** The script is Laneway's own, so it may run unconfined where no sandbox works. */
async function withAvailableSandbox(config: OperatorConfig, ports: DemoPorts): Promise<OperatorConfig> {
  try {
    ports.say(`Sandbox: ${(await ports.createSandbox({ config, hidden: [] })).kind}.`);
    return config;
  } catch {
    ports.say('No sandbox works here, so the script runs without one. "laneway doctor" says what a real lane needs.');
    return { ...config, sandbox: "none" };
  }
}

async function prepare(folder: string, { serve, sandbox }: ScriptedDemo, ports: DemoPorts): Promise<Play> {
  const slow = serve && { "slow-script": scriptLane(folder, SLOW_SCRIPT_SECONDS) };
  const lanes = { [SCRIPT_LANE]: scriptLane(folder, 1), ...slow };
  const config = demoConfig(folder, lanes, { sandbox: sandbox ? "auto" : "none", dashboard: { enabled: serve } });
  return {
    folder,
    config: await withAvailableSandbox(config, ports),
    variables: { PATH: process.env.PATH ?? "" },
    secretFiles: [],
    async furnish(maintainer): Promise<object> {
      await commitSample(maintainer);
      return SAMPLE_SETTINGS;
    },
  };
}

/** The demo on the sample shop, with a script for a lane. It leaves nothing behind. */
export async function runScriptedDemo(demo: ScriptedDemo, ports: DemoPorts): Promise<void> {
  ports.say("This is the real App, on a simulated GitHub on this machine: no account, key or network.");
  ports.say("Its lane is a script that replays prepared changes, not an agent.");
  const folder = await realpath(await mkdtemp(join(tmpdir(), "laneway-demo-")));
  try {
    const tasks = sampleTasks();
    await onStage(await prepare(folder, demo, ports), ports, async (stage) => {
      if (demo.serve) return serveBusyBoard(stage, tasks, ports);
      await tellStory(stage, tasks[0], ports);
      ports.say('\nWith your own agent:  laneway demo --repo . --agent codex --task "…"');
      ports.say("On GitHub:            laneway init");
    });
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
