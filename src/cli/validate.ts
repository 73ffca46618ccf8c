import { basename, dirname, resolve } from "node:path";
import { Command, Option } from "commander";
import { clock } from "../clock.ts";
import type { Schedule } from "../config/schedule.ts";
import { type JsonOptions, jsonOption, printJson } from "./options.ts";

const KINDS = ["operator", "repository"] as const;
type Kind = (typeof KINDS)[number];

interface ValidateOptions extends JsonOptions {
  as?: Kind;
}

const SHOWN_TIMES = 3;

interface Findings {
  problems: string[];
  schedules: Record<string, Schedule>;
}

async function readFile(file: string, kind: Kind): Promise<Findings> {
  const { ConfigError, parseOperatorConfig, parseRepositoryConfig } = await import("../config/load.ts");
  const { readSettingsFile } = await import("../config/document.ts");
  try {
    const text = readSettingsFile(file);
    const parsed =
      kind === "operator" ? { config: parseOperatorConfig(text, file) } : parseRepositoryConfig(text, file);
    if ("problem" in parsed) return { problems: parsed.problem.split("\n"), schedules: {} };
    return { problems: [], schedules: "schedules" in parsed.config ? parsed.config.schedules : {} };
  } catch (error) {
    if (error instanceof ConfigError) return { problems: error.message.split("\n"), schedules: {} };
    throw error;
  }
}

async function validate(file: string, options: ValidateOptions): Promise<void> {
  const { formatLocalTime, listNextTimes } = await import("../config/schedule.ts");
  const kind = options.as ?? (basename(dirname(resolve(file))) === ".github" ? "repository" : "operator");
  const { problems, schedules } = await readFile(file, kind);
  const valid = problems.length === 0;
  if (!valid) process.exitCode = 1;

  const upcoming = Object.entries(schedules).map(([name, { cron, timezone }]) => {
    return { name, cron, timezone, next: listNextTimes({ cron, timezone }, clock.now(), SHOWN_TIMES) };
  });
  const timetables = upcoming.map(({ name, timezone, next }) =>
    [`The next times of schedule ${name}:`, ...next.map((time) => formatLocalTime(time, timezone))].join("\n  "),
  );
  if (options.json) printJson({ file, kind, valid, problems, ...(upcoming.length > 0 && { schedules: upcoming }) });
  else if (valid) console.log([`${file} is a valid ${kind}'s file.`, ...timetables].join("\n\n"));
  else console.error([...problems, `It was read as the ${kind}'s file; --as chooses the kind.`].join("\n"));
}

export function createValidateCommand(): Command {
  return new Command("validate")
    .description("check a config file offline, and print when its schedules are next due")
    .argument(
      "[file]",
      "the operator's laneway.yml, or a repository's .github/laneway.yml",
      process.env.LANEWAY_CONFIG || "laneway.yml",
    )
    .addOption(
      new Option("--as <kind>", "the kind of file (default: guessed from the folder that it is in)").choices(KINDS),
    )
    .addOption(jsonOption())
    .action(validate);
}
