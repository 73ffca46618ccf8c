import type { OperatorConfig } from "../config/operator.ts";

/** The longest wait is this many times the first: about two minutes by default. */
const MOST_GROWTH = 64;

/** How long to wait after this many failures in a row. */
export function backoff(config: OperatorConfig, failures: number): number {
  return config.github.retryAfter * Math.min(2 ** (failures - 1), MOST_GROWTH);
}
