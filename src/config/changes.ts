import { isDeepStrictEqual } from "node:util";
import { environmentSchema } from "./environment.ts";
import { getDefaultSweep } from "./load.ts";
import type { OperatorConfig } from "./operator.ts";

/** What a reload has applied. */
export interface SettingsChange {
  keys: string[];
  variables: string[];
}

type Effect = "live" | "restart";
type Effects<Group> = { [Key in keyof Group]-?: Effect | Effects<Group[Key]> };

/**
 * When a change to each key of the operator's file takes effect. The running config is changed in place, so code must
 * read a `live` key each time that it needs it, and keep no copy.
 */
const EFFECTS: Effects<OperatorConfig> = {
  dataDir: "restart",
  allowTempDataDir: "live",
  sandbox: "restart",
  egress: "restart",
  webhooks: "restart",
  sweepEvery: "live",
  concurrency: "live",
  checkpointEvery: "live",
  retention: "live",
  logRetention: "live",
  minFreeDiskMb: "live",
  serve: "live",
  allowBots: "live",
  lanes: "live",
  repositories: "live",
  budgets: "live",
  committer: "live",
  signing: "live",
  github: {
    writeGap: "live",
    writesPerMinute: "live",
    writesPerHour: "live",
    progressEvery: "live",
    retryAfter: "live",
    readLag: "live",
    windowDivisor: "restart",
  },
  dashboard: "restart",
  workers: "restart",
};

/** Laneway's own variables, which it reads once. Any other is for lanes and repositories, and is live. */
export const RESTART_VARIABLES: string[] = [
  ...Object.keys(environmentSchema.shape),
  "LANEWAY_WORKER_TOKEN",
  "LANEWAY_COORDINATOR_URL",
];

export const RESTART_KEYS: string[] = listRestartKeys(EFFECTS);

function listRestartKeys(effects: object, prefix = ""): string[] {
  return Object.entries(effects).flatMap(([key, effect]) => {
    if (typeof effect === "object") return listRestartKeys(effect, `${prefix}${key}.`);
    return effect === "restart" ? [prefix + key] : [];
  });
}

/** Whether `key` is `group`, or lies under it. */
export function isUnder(key: string, group: string): boolean {
  return key === group || key.startsWith(`${group}.`);
}

function isGroup(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** The keys that differ, such as `lanes.codex.timeout`. A group that only one side has counts as one key. */
export function listChangedKeys(before: unknown, after: unknown, path: string[] = []): string[] {
  if (!isGroup(before) || !isGroup(after)) return isDeepStrictEqual(before, after) ? [] : [path.join(".")];
  return Object.keys({ ...before, ...after }).flatMap((key) =>
    listChangedKeys(before[key], after[key], [...path, key]),
  );
}

/** Gives `running` the live keys of `wanted`. Each value is replaced whole, so a shallow copy keeps the earlier ones. */
export function applyLiveKeys(running: OperatorConfig, wanted: OperatorConfig): void {
  assignLive(running, adaptDefaults(wanted, running), EFFECTS);
}

/** The keys that `running` has otherwise than the file asks. */
export function listUnappliedKeys(running: OperatorConfig, wanted: OperatorConfig): string[] {
  return listChangedKeys(running, adaptDefaults(wanted, running));
}

/** The default of `sweepEvery` follows `webhooks`, and a server that still only polls must not slow down. */
function adaptDefaults(wanted: OperatorConfig, { webhooks }: OperatorConfig): OperatorConfig {
  const isDefault = wanted.sweepEvery === getDefaultSweep(wanted.webhooks);
  return isDefault && webhooks !== wanted.webhooks ? { ...wanted, sweepEvery: getDefaultSweep(webhooks) } : wanted;
}

function assignLive(running: object, wanted: object, effects: object): void {
  for (const [key, effect] of Object.entries(effects)) {
    if (effect === "live") Reflect.set(running, key, Reflect.get(wanted, key));
    else if (effect !== "restart") assignLive(Reflect.get(running, key), Reflect.get(wanted, key), effect);
  }
}
