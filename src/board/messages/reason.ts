import type { Reason } from "../model/reason.ts";
import { plainText } from "../text/markdown.ts";
import { type Catalogue, catalogue } from "./catalogue.ts";
import type { Explanation } from "./en/reasons.ts";

export function explain(reason: Reason, words: Catalogue): Explanation {
  const render = words.reasons[reason.code] as (params: Reason["params"]) => Explanation;
  return render(reason.params);
}

/** The reason as plain English text, for the operator. */
export function explainReason(reason: Reason): { why: string; next: string } {
  const { why, next } = explain(reason, catalogue("en"));
  return { why: plainText(why), next: plainText(next) };
}

/** The slash commands and terminal commands that the next step names. */
export function listCommands(reason: Reason): string[] {
  const { next } = explain(reason, catalogue("en"));
  return [...new Set(next.source.match(/(?<=`)(?:\/lane|laneway) [^`]+(?=`)/g))];
}
