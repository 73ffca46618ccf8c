import type { OperatorConfig } from "../../config/operator.ts";
import type { RepositoryConfig } from "../../config/repository.ts";
import { sameName } from "./column.ts";
import { pendingSlot, type Run } from "./run.ts";

/** Names that other tools gave the same lane. */
const CODEX_ALIASES = ["codex-cli", "codex-worker", "openai-codex"];

export function laneNames(config: OperatorConfig): string[] {
  return Object.keys(config.lanes);
}

/** The operator's lane that a person means by this name. */
export function findLaneName(config: OperatorConfig, name: string): string | null {
  const lanes = Object.entries(config.lanes);
  const exact = lanes.find(([lane]) => sameName(lane, name));
  const aliased = lanes.find(([lane, { aliases }]) =>
    [...aliases, ...(lane === "codex" ? CODEX_ALIASES : [])].some((alias) => sameName(alias, name)),
  );
  return (exact ?? aliased)?.[0] ?? null;
}

/** The name in a `lane:NAME` label. */
export function laneInLabel(config: RepositoryConfig, label: string): string | null {
  const prefix = config.labels.lanePrefix;
  return label.toLowerCase().startsWith(prefix.toLowerCase()) ? label.slice(prefix.length).trim() : null;
}

/** The lane for an issue that nobody assigned: by its labels, else the default, else the only one there is. */
export function routeToLane(operator: OperatorConfig, config: RepositoryConfig, labels: string[]): string | null {
  const route = config.routes.find((rule) =>
    rule.labels.every((wanted) => labels.some((label) => sameName(label, wanted))),
  );
  const [only, ...others] = laneNames(operator);
  return route?.lane ?? config.defaultLane ?? (others.length === 0 ? (only ?? null) : null);
}

/** How many runs the lane takes at a time. An operator's folder takes one, whichever lanes share it. */
export function laneLimit(config: OperatorConfig, lane: string): number {
  const { dir, concurrency = 1 } = config.lanes[lane] ?? {};
  return dir === undefined ? concurrency : 1;
}

/** The lane that a run cannot go on without, if that has left the operator's file. */
export function findRemovedLane(run: Run, config: OperatorConfig): string | undefined {
  const wanted = pendingSlot(run)?.input;
  return wanted?.optional ? undefined : wanted?.lanes.find((lane) => !Object.hasOwn(config.lanes, lane));
}
