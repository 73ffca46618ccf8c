import { basename, dirname, resolve } from "node:path";
import { Command, Option } from "commander";
import { clock } from "../clock.ts";
import { type ConfigOptions, configOption, type JsonOptions, jsonOption, printJson } from "./options.ts";
import type { FileKind } from "./validate-file.ts";

const KINDS: FileKind[] = ["operator", "repository"];

interface ValidateOptions extends ConfigOptions, JsonOptions {
  as?: FileKind;
}

const SHOWN_TIMES = 3;

async function validate(named: string | undefined, options: ValidateOptions): Promise<void> {
  const { examineFile } = await import("./validate-file.ts");
  const { formatLocalTime, listNextTimes } = await import("../config/schedule.ts");
  const file = named ?? (options.config || "laneway.yml");
  const kind = options.as ?? (basename(dirname(resolve(file))) === ".github" ? "repository" : "operator");
  const { problems, schedules = {}, uncheckedLanes = [] } = examineFile(file, kind, options.config);
  const valid = problems.length === 0;
  if (!valid) process.exitCode = 1;

  const upcoming = Object.entries(schedules).map(([name, { cron, timezone }]) => {
    return { name, cron, timezone, next: listNextTimes({ cron, timezone }, clock.now(), SHOWN_TIMES) };
  });
  const timetables = upcoming.map(({ name, timezone, next }) =>
    [`The next times of schedule ${name}:`, ...next.map((time) => formatLocalTime(time, timezone))].join("\n  "),
  );
  if (uncheckedLanes.length > 0 && !options.json) {
    const fix = "To check them, name a valid operator's file with --config.";
    console.error(`These names of lanes were not checked: ${uncheckedLanes.join(", ")}. ${fix}`);
  }
  if (options.json) printJson({ file, kind, valid, problems, ...(upcoming.length > 0 && { schedules: upcoming }) });
  else if (valid) console.log([`${file} is a valid ${kind}'s file.`, ...timetables].join("\n\n"));
  else console.error([...problems, `It was read as the ${kind}'s file; --as chooses the kind.`].join("\n"));
}

export function createValidateCommand(): Command {
  return new Command("validate")
    .description("check a config file offline, and print when its schedules are next due")
    .argument("[file]", "the operator's laneway.yml, or a repository's .github/laneway.yml (default: the operator's)")
    .addOption(
      new Option("--as <kind>", "the kind of file (default: guessed from the folder that it is in)").choices(KINDS),
    )
    .addOption(configOption())
    .addOption(jsonOption())
    .action(validate);
}
