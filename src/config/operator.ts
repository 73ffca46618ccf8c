import { z } from "zod";
import { duration } from "./units.ts";

export const AGENTS = ["codex", "claude-code", "opencode", "gemini", "command"] as const;
export const SIZES = ["small", "medium", "large"] as const;
export const WORKSPACE_KINDS = ["worktree", "temporary", "dir"] as const;

const names = z.array(z.string().min(1)).default([]);
const count = z.int().positive();
const deadlines = z.strictObject({ timeout: duration.optional(), idleTimeout: duration.optional() });

const laneSchema = z.strictObject({
  agent: z.enum(AGENTS),
  command: z.array(z.string()).min(1).optional(),
  program: z.string().optional(),
  model: z.string().optional(),
  args: z.array(z.string()).default([]),
  instructions: z.string().optional(),
  billing: z.enum(["api-key", "subscription"]).optional(),
  baseUrl: z.url().optional(),
  env: names,
  paths: names,
  aliases: names,
  concurrency: count.default(2),
  timeout: duration.prefault("30m"),
  idleTimeout: duration.prefault("10m"),
  sizes: z.partialRecord(z.enum(SIZES), deadlines).default({}),
  rateLimitPause: duration.prefault("5m"),
  fallback: z.string().optional(),
  escalateTo: z.string().optional(),
  workspace: z.enum(WORKSPACE_KINDS).default("worktree"),
  dir: z.string().optional(),
});

const grantsSchema = z.strictObject({
  paths: names,
  caches: names,
  setupEnv: names,
  network: z.boolean().default(false),
  copy: z.record(z.string(), z.string()).default({}),
  lfs: z.enum(["content", "pointers"]).default("content"),
});

const cardBudget = z.strictObject({
  runs: count.default(12),
  time: duration.prefault("6h"),
  tokens: count.default(100_000_000),
  dollars: z.number().positive().default(50),
});

const dayBudget = z.strictObject({
  runs: count.default(300),
  time: duration.prefault("96h"),
  tokens: count.default(1_000_000_000),
  dollars: z.number().positive().default(300),
});

const address = { host: z.string().default("127.0.0.1"), port: z.int().min(0).max(65_535).default(0) };

export const operatorSchema = z.strictObject({
  dataDir: z.string().optional(),
  allowTempDataDir: z.boolean().default(false),
  sandbox: z.enum(["auto", "bubblewrap", "seatbelt", "none"]).default("auto"),
  webhooks: z.boolean().default(true),
  sweepEvery: duration.optional(),
  concurrency: count.default(4),
  checkpointEvery: duration.prefault("2m"),
  retention: duration.prefault("7d"),
  minFreeDiskMb: z.int().nonnegative().default(1024),
  serve: z.array(z.string()).optional(),
  allowBots: names,
  lanes: z.record(z.string(), laneSchema).default({}),
  repositories: z.record(z.string(), grantsSchema).default({}),
  budgets: z.strictObject({ card: cardBudget.prefault({}), day: dayBudget.prefault({}) }).prefault({}),
  committer: z.strictObject({ name: z.string(), email: z.string() }).optional(),
  signing: z.strictObject({ format: z.enum(["ssh", "openpgp"]).default("ssh"), key: z.string() }).optional(),
  github: z
    .strictObject({
      writeGap: duration.prefault("1s"),
      writesPerMinute: count.default(80),
      writesPerHour: count.default(500),
      progressEvery: duration.prefault("2m"),
      retryAfter: duration.prefault("2s"),
      readLag: duration.prefault("5s"),
      /** Divides the minute and the hour of GitHub's limits, for a server whose windows are shorter. */
      windowDivisor: count.default(1),
    })
    .prefault({}),
  dashboard: z.strictObject({ enabled: z.boolean().default(true), ...address }).prefault({}),
  workers: z.strictObject({ ...address, port: address.port.unwrap().default(3002) }).prefault({}),
});

export type AgentName = (typeof AGENTS)[number];
export type Size = (typeof SIZES)[number];
export type WorkspaceKind = (typeof WORKSPACE_KINDS)[number];
export type LaneConfig = z.output<typeof laneSchema>;
export type Grants = z.output<typeof grantsSchema>;
export type Budget = z.output<typeof cardBudget>;

/** The operator's file once loaded: paths are absolute, durations are milliseconds and lane names are lower case. */
export interface OperatorConfig extends z.output<typeof operatorSchema> {
  dataDir: string;
  sweepEvery: number;
}

/** What the operator granted to one repository. */
export function grantsFor(config: OperatorConfig, fullName: string): Grants {
  const entry = Object.entries(config.repositories).find(([name]) => name.toLowerCase() === fullName.toLowerCase());
  return entry?.[1] ?? grantsSchema.parse({});
}

/** Whether the App works for this repository: `serve` lists owners and `owner/name` pairs. */
export function serves(config: OperatorConfig, fullName: string): boolean {
  const names = [fullName.toLowerCase(), fullName.toLowerCase().split("/")[0]];
  return config.serve?.some((entry) => names.includes(entry.toLowerCase())) ?? true;
}
