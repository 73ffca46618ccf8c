import type { Logger } from "pino";
import type { OperatorConfig } from "../config/operator.ts";
import type { RemoteRunner } from "../fleet/index.ts";
import type { GitHub } from "../github/index.ts";
import type { LocalRunner, RunLogs } from "../lanes/index.ts";
import type { Secrets } from "../secrets.ts";
import type { Store } from "../store/index.ts";
import type { ClonePruner, Clones, Workspaces } from "../worktrees/index.ts";

export interface CoordinatorServices {
  config: OperatorConfig;
  store: Store;
  github: GitHub;
  clones: Clones;
  clonePruner: ClonePruner;
  workspaces: Workspaces;
  /** Workers keep their own spares. */
  runner: LocalRunner | (RemoteRunner & { spares?: never });
  logs: RunLogs;
  secrets: Secrets;
  log: Logger;
  /** Aborted at shutdown. Nothing new starts after that. */
  closing: AbortSignal;
}

/** What one part of the coordinator uses: the config, the store and the log, and whichever others it names. */
export type Needs<Name extends keyof CoordinatorServices = never> = Pick<
  CoordinatorServices,
  "config" | "store" | "log" | Name
>;

/** The longest wait is this many times the first: about two minutes by default. */
const MOST_GROWTH = 64;

/** How long to wait after this many failures in a row. */
export function backoff(config: OperatorConfig, failures: number): number {
  return config.github.retryAfter * Math.min(2 ** (failures - 1), MOST_GROWTH);
}
