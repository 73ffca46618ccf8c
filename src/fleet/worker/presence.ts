import { setTimeout } from "node:timers/promises";
import type { Logger } from "pino";
import { ConfigError } from "../../config/problems.ts";
import type { Profile } from "../protocol.ts";
import type { Errands } from "./errands.ts";
import { type Link, Refusal } from "./link.ts";

const RETRY_MS = 500;

const FIXES: Record<number, string> = {
  401: "LANEWAY_WORKER_TOKEN: The coordinator has a different one. Set the same token on both.",
  404: "LANEWAY_COORDINATOR_URL: This is not the `workers` port of a coordinator with this version of Laneway.",
};

/** Rejects if the coordinator turns this worker away. One that is not up yet is no reason not to start. */
export async function join(link: Link, worker: Profile): Promise<void> {
  try {
    await link.join(worker);
  } catch (error) {
    if (error instanceof Refusal && error.status < 500) throw new ConfigError(explain(error));
  }
}

export interface PresenceOptions {
  link: Link;
  errands: Errands;
  profile(): Profile;
  log: Logger;
  signal: AbortSignal;
}

/** Always has one check-in open, which the coordinator answers at once when it has an order. */
export async function stayInTouch({ link, errands, profile, log, signal }: PresenceOptions): Promise<void> {
  let trouble: string | null = null;
  while (!signal.aborted) {
    try {
      const orders = await link.checkIn({ worker: profile(), jobs: errands.list() }, signal);
      for (const { jobId, ending } of orders) errands.stop(jobId, ending);
      if (trouble !== null) log.info("Reached the coordinator");
      trouble = null;
    } catch (error) {
      if (signal.aborted) return;
      if (explain(error) !== trouble)
        log.warn({ reason: explain(error) }, "Cannot reach the coordinator; still trying");
      trouble = explain(error);
      await setTimeout(RETRY_MS);
    }
  }
}

function explain(error: unknown): string {
  if (error instanceof Refusal) return FIXES[error.status] ?? error.message;
  return String(error instanceof Error ? (error.cause ?? error) : error);
}
