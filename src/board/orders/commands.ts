/** Every slash command, with the lanes it takes. `help` and the docs page are made from this table. */
export const COMMANDS = {
  run: "[LANE]",
  stop: "",
  retry: "",
  revise: "",
  split: "",
  review: "[LANE]",
  race: "LANE…",
  pick: "LANE",
  take: "",
  block: "",
  done: "",
  keep: "",
  archive: "",
  status: "",
  help: "",
} as const;

export type CommandName = keyof typeof COMMANDS;

export const COMMAND_NAMES = Object.keys(COMMANDS) as CommandName[];

export function usage(name: CommandName): string {
  return `/lane ${name} ${COMMANDS[name]}`.trim();
}
