import { z } from "zod";
import { hostList } from "./hosts.ts";
import { count, duration, hostPath, text, webAddress } from "./units.ts";

export const AGENTS = ["codex", "claude-code", "opencode", "gemini", "acp", "command"] as const;
export const SIZES = ["small", "medium", "large"] as const;
export const WORKSPACE_KINDS = ["worktree", "temporary", "dir"] as const;

/** A lane's name becomes part of a folder, a branch and a label. */
export const laneName = z
  .string()
  .regex(
    /^(?!.*\.lock$)(?=.{1,32}$)[A-Za-z0-9]+([._-][A-Za-z0-9]+)*$/,
    "A lane's name is up to 32 letters and digits, with single dashes, dots or underscores between. Rename it.",
  );

export const laneReference = text.toLowerCase();

export const variableNames = z
  .array(z.string().regex(/^[A-Za-z_]\w*$/, "List only the variable's name here, and put its value in .env."), {
    // Workflows write `env` as names with values.
    error: ({ input }) =>
      input?.constructor === Object
        ? "List only the names here, like [NAME], and put their values in .env."
        : undefined,
  })
  .default([]);

export const hostPaths = z.array(hostPath).default([]);

const deadlines = z.strictObject({
  timeout: duration.optional().describe("Replaces `timeout` for an issue with this `size:` label."),
  idleTimeout: duration.optional().describe("Replaces `idleTimeout` for an issue with this `size:` label."),
});

/** It becomes part of its tools' names, of which the models allow few forms. */
const serverName = z
  .string()
  .regex(/^[A-Za-z][\w-]{0,31}$/, "A server's name is a letter, then up to 31 letters, digits, dashes or underscores.");

const serverSchema = z.strictObject({
  command: z
    .array(z.string())
    .min(1)
    .describe("The program and arguments of a server that speaks on stdin and stdout."),
  env: variableNames.describe("The environment variables that this server gets, by name. Their values are secrets."),
});

const limitsSchema = z.strictObject({
  memoryMb: z
    .int()
    .min(32, "This is in megabytes, and the least is 32. For 4 GB, write 4096.")
    .optional()
    .describe("The most memory that one step may use, in megabytes."),
  processes: z
    .int()
    .min(32, "Threads count too, and Node alone has about ten. Write at least 32.")
    .max(1_000_000)
    .optional()
    .describe("The most processes and threads that one step may have at once."),
});

export const laneSchema = z.strictObject({
  agent: z
    .enum(AGENTS)
    .describe(
      "The agent CLI that does the work, `acp` for any Agent Client Protocol agent, or `command` for any program.",
    ),
  command: z.array(z.string()).min(1).optional().describe("The program and arguments of an `acp` or `command` lane."),
  program: hostPath.optional().describe("The path of the agent's CLI, if it is not on the PATH under its usual name."),
  model: text.optional().describe("The model to ask for, in place of the CLI's own choice."),
  args: z.array(z.string()).default([]).describe("More arguments for the agent's CLI."),
  instructions: z.string().optional().describe("Text added to every task of this lane."),
  billing: z
    .enum(["api-key", "subscription"])
    .optional()
    .describe(
      "How the agent is paid for: by an API key named in `env`, or by the subscription that you sign in to with `laneway login`.",
    ),
  baseUrl: webAddress.optional().describe("The address of the model's API, for a gateway or a local model."),
  env: variableNames.describe("The environment variables passed on to the lane, by name."),
  paths: hostPaths.describe("Files and folders of this machine that the lane may read."),
  hosts: hostList.describe("The hosts that the lane may reach under `egress: allow-list`, besides its model's."),
  mcp: z.record(serverName, serverSchema).default({}).describe("The MCP servers that the agent can use, by name."),
  limits: limitsSchema.prefault({}).describe("Limits on the lane's agent, set-up and checks. They need cgroup v2."),
  aliases: z.array(laneName.toLowerCase()).default([]).describe("Other names for this lane."),
  concurrency: count.default(2).describe("The most runs that this lane may have at once."),
  timeout: duration.prefault("30m").describe("How long one attempt may take."),
  idleTimeout: duration.prefault("10m").describe("How long an attempt may go without output or a changed file."),
  sizes: z
    .partialRecord(z.enum(SIZES), deadlines)
    .default({})
    .describe(
      "Deadlines for issues labelled `size:small`, `size:medium` or `size:large`. By default, small gets half of `timeout`, medium all of it, and large twice as much.",
    ),
  rateLimitPause: duration
    .prefault("5m")
    .describe("How long a rate limit pauses the lane, unless the provider says how long to wait."),
  fallback: laneReference.optional().describe("The lane that carries on while this one is paused."),
  escalateTo: laneReference.optional().describe("The lane that takes over after two failed attempts."),
  workspace: z
    .enum(WORKSPACE_KINDS)
    .default("worktree")
    .describe("Where the lane works: a git worktree, an empty folder that is later deleted, or `dir`."),
  dir: hostPath.optional().describe("Your own folder, for `workspace: dir`. It is never deleted or committed."),
});

export type AgentName = (typeof AGENTS)[number];
export type Size = (typeof SIZES)[number];
export type WorkspaceKind = (typeof WORKSPACE_KINDS)[number];
export type LaneConfig = z.output<typeof laneSchema>;
export type LaneLimits = LaneConfig["limits"];

export function hasLimits({ memoryMb, processes }: LaneLimits): boolean {
  return memoryMb !== undefined || processes !== undefined;
}
