import { z } from "zod";
import { hostList } from "./hosts.ts";
import { hasLimits, hostPaths, laneName, laneSchema, variableNames } from "./lane.ts";
import { count, delay, duration, hostPath, period, periodOrZero, text } from "./units.ts";

export {
  AGENTS,
  type AgentName,
  hasLimits,
  type LaneConfig,
  type LaneLimits,
  SIZES,
  type Size,
  WORKSPACE_KINDS,
  type WorkspaceKind,
} from "./lane.ts";

const repositoryName = z.string().regex(/^[\w-]+\/[\w.-]+$/, "Write the repository as OWNER/NAME.");
const ownerOrFullName = z
  .string()
  .regex(/^[\w-]+(\/[\w.-]+)?$/, "Write OWNER for all of its repositories, or OWNER/NAME.");

const grantsSchema = z.strictObject({
  paths: hostPaths.describe("Toolchains and other paths that this repository's commands may read."),
  caches: hostPaths.describe("Folders that this repository's commands may write, shared between its cards."),
  env: variableNames.describe("Environment variables that `prepare`, `setup`, lanes and checks all get, by name."),
  setupEnv: variableNames.describe("Environment variables that only `prepare` and `setup` get, by name."),
  network: z
    .boolean()
    .default(false)
    .describe(
      "Lets checks and an agent's commands use the network. Under `egress: allow-list`, lets checks reach `hosts`.",
    ),
  hosts: hostList.describe("The hosts that this repository's commands and lanes may reach under `egress: allow-list`."),
  copy: z
    .record(z.string(), hostPath)
    .default({})
    .describe("Files to copy in and never commit, as `path in the workspace: path on this machine`."),
  lfs: z.enum(["content", "pointers"]).default("content").describe("Whether Git LFS files are downloaded."),
  spares: z
    .int()
    .nonnegative()
    .max(50)
    .optional()
    .describe(
      "How many workspaces are kept ready. The default is one if the repository has `prepare`, and otherwise none.",
    ),
});

const cardBudget = z.strictObject({
  runs: count.default(12).describe("The most runs for one card."),
  time: period.prefault("6h").describe("The most running time for one card."),
  tokens: count.default(100_000_000).describe("The most tokens for one card."),
  dollars: z.number().positive().default(50).describe("The most that one card may cost, as the agents report it."),
});

const dayBudget = z.strictObject({
  runs: count.default(300).describe("The most runs in a day."),
  time: period.prefault("96h").describe("The most running time in a day, over all lanes."),
  tokens: count.default(1_000_000_000).describe("The most tokens in a day."),
  dollars: z.number().positive().default(300).describe("The most that a day's runs may cost, as the agents report it."),
});

const budgetsSchema = z.strictObject({
  card: cardBudget.prefault({}).describe("The budget for one card."),
  day: dayBudget.prefault({}).describe("The budget for all cards in one day."),
});

const committerSchema = z.strictObject({
  name: text.describe("The committer's name."),
  email: text.describe("The committer's email address."),
});

const signingSchema = z.strictObject({
  format: z.enum(["ssh", "openpgp"]).default("ssh").describe("The kind of key."),
  key: hostPath.describe("The path of an SSH private key, or the id of an OpenPGP key."),
});

const githubSchema = z.strictObject({
  writeGap: delay.prefault("1s").describe("The pause between two writes, which GitHub asks for."),
  writesPerMinute: count.default(80).describe("The most writes in a minute, for each installation."),
  writesPerHour: count.default(500).describe("The most writes in an hour, for each installation."),
  progressEvery: duration.prefault("2m").describe("How often a running card's status comment is refreshed."),
  retryAfter: duration
    .prefault("2s")
    .describe("How long to wait before retrying a failed call. Later retries wait longer."),
  readLag: delay.prefault("5s").describe("How long GitHub's reads may lag behind its writes."),
  windowDivisor: count
    .default(1)
    .describe("Divides the minute and the hour of GitHub's limits, for a server whose windows are shorter."),
});

const host = text.default("127.0.0.1").describe("The address to listen on.");
const port = z.int().min(0).max(65_535);

const dashboardSchema = z.strictObject({
  enabled: z.boolean().default(true).describe("Whether the dashboard is served."),
  host,
  port: port.default(0).describe("The port to listen on; 0 takes a free one, and the same one after a restart."),
});

const workersSchema = z.strictObject({ host, port: port.default(3002).describe("The port to listen on.") });

export const operatorSchema = z.strictObject({
  dataDir: hostPath
    .optional()
    .describe("Where the store, clones, workspaces and logs are kept. By default, the per-user data folder."),
  allowTempDataDir: z.boolean().default(false).describe("Accepts a data folder under the system's temp folder."),
  sandbox: z
    .enum(["auto", "bubblewrap", "seatbelt", "none"])
    .default("auto")
    .describe(
      "The sandbox that lanes run in. `auto` means bubblewrap on Linux and Seatbelt on macOS, and never falls back to `none`.",
    ),
  egress: z
    .enum(["open", "allow-list"])
    .default("open")
    .describe("With `allow-list`, a lane reaches only its model and the granted `hosts`, and never holds its API key."),
  webhooks: z.boolean().default(true).describe("With `false`, Laneway only polls, and needs no public address."),
  sweepEvery: duration.optional().describe("How often GitHub is polled. By default 60s, or 10s without webhooks."),
  concurrency: count.default(4).describe("The most runs at once, across all lanes."),
  checkpointEvery: duration.prefault("2m").describe("How often a running lane's files are saved."),
  retention: periodOrZero.prefault("7d").describe("How long a closed card's workspace is kept."),
  logRetention: periodOrZero
    .optional()
    .describe("How long a closed card's logs are kept. By default, and at least, as long as its workspace."),
  minFreeDiskMb: z.int().nonnegative().default(1024).describe("With less free disk than this, no run starts."),
  serve: z
    .array(ownerOrFullName)
    .optional()
    .describe("The owners and repositories to work for. By default, every repository where the App is installed."),
  allowBots: z.array(text).default([]).describe("The bots that may give orders, by login."),
  lanes: z.record(laneName, laneSchema).default({}).describe("The lanes, by the name that follows `lane:` in a label."),
  repositories: z
    .record(repositoryName, grantsSchema)
    .default({})
    .describe("What each repository is granted beyond the sandbox, by `OWNER/NAME`."),
  budgets: budgetsSchema.prefault({}).describe("Limits on spending."),
  committer: committerSchema.optional().describe("Who commits. By default, the App's bot."),
  signing: signingSchema.optional().describe("The key that signs commits."),
  github: githubSchema.prefault({}).describe("How fast Laneway calls GitHub's API."),
  dashboard: dashboardSchema.prefault({}).describe("The web page on which the operator follows cards and runs."),
  workers: workersSchema.prefault({}).describe("Where workers on other machines reach this one."),
});

export type Grants = z.output<typeof grantsSchema>;
export type Budget = z.output<typeof cardBudget>;

/** The operator's file as it is written, with its defaults. */
export type OperatorFile = z.output<typeof operatorSchema>;

/** The operator's file once loaded: paths are absolute, durations are milliseconds and lane names are lower case. */
export interface OperatorConfig extends OperatorFile {
  dataDir: string;
  sweepEvery: number;
  logRetention: number;
}

/** What the operator granted to one repository. */
export function grantsFor(config: OperatorConfig, fullName: string): Grants {
  const entry = Object.entries(config.repositories).find(([name]) => name.toLowerCase() === fullName.toLowerCase());
  return entry?.[1] ?? grantsSchema.parse({});
}

export function chooseSandbox({ sandbox }: OperatorConfig): Exclude<OperatorConfig["sandbox"], "auto"> {
  if (sandbox !== "auto") return sandbox;
  return process.platform === "darwin" ? "seatbelt" : "bubblewrap";
}

export function hasLimitedLane({ lanes }: OperatorConfig): boolean {
  return Object.values(lanes).some(({ limits }) => hasLimits(limits));
}

/** Whether the App works for this repository: `serve` lists owners and `owner/name` pairs. */
export function serves(config: OperatorConfig, fullName: string): boolean {
  const names = [fullName.toLowerCase(), fullName.toLowerCase().split("/")[0]];
  return config.serve?.some((entry) => names.includes(entry.toLowerCase())) ?? true;
}
