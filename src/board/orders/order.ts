import type { Watermark } from "../model/card.ts";
import type { Actor } from "../model/snapshot.ts";
import type { CommandName } from "./commands.ts";

export type Verb =
  | CommandName
  /** A lane label was added or removed. */
  | "assign"
  | "unassign"
  /** A move to Ready, to Backlog, to Review required, or out of an active column to nowhere. */
  | "ready"
  | "shelve"
  | "misplace"
  | "leave"
  /** A reply to the agent's question. */
  | "answer"
  /** Comments that look like commands and are not. */
  | "mistyped"
  | "several"
  | "close"
  | "reopen";

/** What somebody asked for, by whichever route. Webhook and sweep lead to the same read, and so to the same key. */
export interface Order {
  key: string;
  actor: Actor;
  verb: Verb;
  args: string[];
  /** The instruction or reason that came with it. */
  text: string;
  at: number;
  via: "label" | "drag" | "command" | "review" | "reply" | "state";
  /** The issue or pull request to answer on. */
  number: number;
  /** The comment to react to. */
  subject: string | null;
}

/** Reads from GitHub lag by seconds. An order this much older than one already dealt with cannot still be new. */
const LATE_ORDER_WINDOW_MS = 10 * 60_000;
/** Keeps the status comment small when commands pour in. */
const MOST_KEYS = 200;

export function isConsumed(watermark: Watermark, order: Pick<Order, "key" | "at">): boolean {
  return order.at < watermark.at || Object.hasOwn(watermark.keys, order.key);
}

export function consume(watermark: Watermark, order: Order): Watermark {
  const keys = Object.entries({ ...watermark.keys, [order.key]: order.at });
  const times = keys.map(([, at]) => at).sort((left, right) => right - left);
  const at = Math.max(watermark.at, order.at - LATE_ORDER_WINDOW_MS, Math.min(times[MOST_KEYS] ?? 0, order.at));
  return { at, keys: Object.fromEntries(keys.filter(([, time]) => time >= at)) };
}
