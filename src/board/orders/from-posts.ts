import { type Facts, wholeSecond } from "../model/facts.ts";
import type { Post, Review } from "../model/snapshot.ts";
import { isConsumed, type Order } from "./order.ts";
import { type ParsedCommand, parseCommand } from "./parse-command.ts";

/** The order in a comment or review: its command, its request for changes, or its answer to the agent's question. */
export function orderFromPost(post: Post | Review, number: number, facts: Facts, lanes: string[]): Order | null {
  const { card } = facts;
  if (post.author.kind === "self" || post.minimized || isConsumed(card.watermark, post)) return null;
  const base = { key: post.key, actor: post.author, at: post.at, args: [], text: "", number, subject: post.key };

  const command = commandAsSent(post, lanes);
  if (command) return { ...base, ...command, via: "command" };
  if ("state" in post && post.state === "changes-requested") return { ...base, verb: "revise", via: "review" };

  const asked = card.reason.code === "question" && post.at >= wholeSecond(card.lastRun?.endedAt ?? 0);
  return asked && post.body.trim() ? { ...base, verb: "answer", via: "reply" } : null;
}

/** An edit can withdraw a command or reword its instruction, but cannot make a command of what was none. */
function commandAsSent(post: Post, lanes: string[]): ParsedCommand | null {
  const current = parseCommand(post.body, lanes);
  if (!current || post.editor === null) return current;
  const original = parseCommand(post.originalBody ?? "", lanes);
  if (original?.verb !== current.verb) return null;
  return post.editor.login === post.author.login ? current : original;
}
