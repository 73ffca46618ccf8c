import { nearest } from "../../../config/suggest.ts";
import { helpText } from "../../messages/help.ts";
import { clip } from "../../messages/markdown.ts";
import { COMMAND_NAMES } from "../../orders/commands.ts";
import type { Order } from "../../orders/order.ts";
import { type Draft, note, words } from "../draft.ts";
import type { Verdict } from "./verb.ts";

export function status(draft: Draft, order: Order): Verdict {
  draft.statusRequests.push(order);
  return null;
}

export function help(draft: Draft, order: Order): Verdict {
  note(draft, order.key, helpText(words(draft)), order.number);
  return null;
}

export function mistyped(draft: Draft, order: Order): Verdict {
  const word = clip(order.args[0] ?? "", 40);
  return words(draft).replies.unknownCommand(word, nearest(word.toLowerCase(), COMMAND_NAMES));
}

export function several(): Verdict {
  return "severalCommands";
}

export function intricate(): Verdict {
  return "tooLong";
}
