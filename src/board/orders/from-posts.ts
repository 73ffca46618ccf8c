import type { OperatorConfig } from "../../config/operator.ts";
import { HANDOFF_MARKER, issueComments, markerOf } from "../messages/markers.ts";
import { type Facts, wholeSecond } from "../model/facts.ts";
import type { Post, Review } from "../model/snapshot.ts";
import { isTrusted } from "./authority.ts";
import { isConsumed, type Order } from "./order.ts";
import { mayHoldCommand, type ParsedCommand, parseCommand } from "./parse-command.ts";

/** Somebody without authority can get no more than a refusal, so this much of their comment is read. */
const STRANGERS_CHARACTERS = 1000;

/** The order in a comment or review: its command, its request for changes, or its answer to the agent's question. */
export function orderFromPost(post: Post | Review, number: number, facts: Facts, config: OperatorConfig): Order | null {
  if (post.author.kind === "self" || post.minimized || isConsumed(facts.card.watermark, post)) return null;
  const base = { key: post.key, actor: post.author, at: post.at, args: [], text: "", number, subject: post.key };
  const trusted = isTrusted(post.author, facts.snapshot, config);

  const command = commandAsSent(post, trusted ? undefined : STRANGERS_CHARACTERS, config);
  if (command) return { ...base, ...command, via: "command" };
  if ("state" in post && post.state === "changes-requested") return { ...base, verb: "revise", via: "review" };

  // As a reply, a stranger's comment is dropped in silence: it is not read again, even if they gain authority.
  const isReply = answersQuestion(post, facts) || (!trusted && mayHoldCommand(post.body));
  return isReply ? { ...base, verb: "answer", via: "reply" } : null;
}

/** An edit can withdraw a command or reword its instruction, but cannot make a command of what was none. */
function commandAsSent(post: Post, limit: number | undefined, config: OperatorConfig): ParsedCommand | null {
  const current = parseCommand(post.body.slice(0, limit), config);
  if (!current || post.editor === null) return current;
  const original = parseCommand(post.originalBody?.slice(0, limit) ?? "", config);
  if (original?.verb !== current.verb) return null;
  return post.editor.login === post.author.login ? current : original;
}

function answersQuestion(post: Post | Review, { card, snapshot }: Facts): boolean {
  const isVerdict = "state" in post && post.state !== "commented";
  if (card.reason.code !== "question" || isVerdict || post.body.trim() === "") return false;
  const askedAt = wholeSecond(card.lastRun?.endedAt ?? 0);
  if (post.at !== askedAt) return post.at > askedAt;
  // Within one second, only the ids tell whether the question came first.
  return issueComments(snapshot).some(
    (comment) => comment.at === askedAt && comment.id < post.id && markerOf(comment)?.startsWith(HANDOFF_MARKER),
  );
}
