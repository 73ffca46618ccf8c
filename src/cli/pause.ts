import { Command } from "commander";
import { EVERY_LANE, pauseByOperator } from "../board/model/pause.ts";
import { clock } from "../clock.ts";
import { type ConfigOptions, configOption, type JsonOptions, jsonOption } from "./options.ts";

interface PauseOptions extends ConfigOptions, JsonOptions {
  reason?: string;
}

export function createPauseCommand(): Command {
  return new Command("pause")
    .description("start no more work, on one lane or on all; what is running carries on")
    .argument("[lane]", "every lane if left out")
    .option("--reason <text>", "a note to show with the pause; a lane's is also posted on its waiting cards")
    .addOption(jsonOption())
    .addOption(configOption())
    .action(pause);
}

async function pause(written: string | undefined, options: PauseOptions): Promise<void> {
  const { findLane, withStore } = await import("./records.ts");
  const { activePauses, describePause } = await import("../reports/lanes.ts");
  const { paint, printPlainJson } = await import("./terminal.ts");

  await withStore(options, (store, config) => {
    const now = clock.now();
    const lane = written === undefined ? EVERY_LANE : findLane(config, written);
    const last = store.pauses.all().find((each) => each.lane === lane);
    const made = pauseByOperator(lane, options.reason ?? "", last, now);
    store.pauses.set(made);
    if (options.json) printPlainJson({ pauses: activePauses(store, now) });
    else console.log(paint("yellow", describePause(made, now)));
  });
}

export function createResumeCommand(): Command {
  return new Command("resume")
    .description("end a lane's pause, whatever caused it, or every pause")
    .argument("[lane]", "every lane if left out")
    .addOption(jsonOption())
    .addOption(configOption())
    .action(resume);
}

async function resume(written: string | undefined, options: ConfigOptions & JsonOptions): Promise<void> {
  const { findLane, withStore } = await import("./records.ts");
  const { activePauses, describePause } = await import("../reports/lanes.ts");
  const { paint, printPlainJson } = await import("./terminal.ts");

  await withStore(options, (store, config) => {
    const now = clock.now();
    const before = activePauses(store, now).map((pause) => pause.lane);
    // A paused lane may have left the operator's file since.
    const lanes = written === undefined ? before : [before.includes(written) ? written : findLane(config, written)];
    store.transaction(() => {
      for (const lane of lanes) store.pauses.lift(lane);
    });

    const lifted = lanes.filter((lane) => before.includes(lane));
    const pauses = activePauses(store, now);
    if (options.json) return printPlainJson({ lifted, pauses });
    console.log(describeLifted(lifted));
    for (const pause of pauses) console.log(paint("yellow", describePause(pause, now)));
  });
}

function describeLifted(lanes: string[]): string {
  if (lanes.length === 0) return "There was no such pause.";
  return `Ended the pause on ${lanes.includes(EVERY_LANE) ? "every lane" : lanes.join(", ")}.`;
}
