import type { IssueMention } from "../model/snapshot.ts";
import { type OutlineLine, outline, ownWords } from "./markup.ts";

/** Each one costs an API call whenever the card is read. */
export const MOST_MENTIONS = 30;
/** Room for that many addresses on one line. */
const LONGEST_LINE = 3000;

const NAME = String.raw`[\w.-]{1,39}\/[\w.-]{1,100}`;
const REFERENCE = String.raw`(?:(${NAME})?#|https?:\/\/[^\s/]+\/(${NAME})\/(?:issues|pull)\/)(\d{1,9})\b`;
/** A reference may be a link's text or target, and may be followed by a remark in brackets. */
const ENTRY = String.raw`(?:\[[^\]]*\]\(${REFERENCE}[^()\s]*\)|<?${REFERENCE}>?)(?:\s*\([^()]*\))?`;
const ENTRIES = String.raw`(?:(?:[\s*_:：,，、;&]|and\b|issues?\b)*${ENTRY})+`;
const LINE_START = String.raw`^[\s*_+#-]*(?:\[[ x]\][\s*_]*)?`;
const PHRASE = String.raw`(?:(?:this|it)\s+(?:issue\s+)?(?:is\s+)?)?(?:depends[\s-]on|blocked[\s-]by)`;

/** Not the end of a word, of an address or of an entity such as `&#38;`. */
const STANDALONE_REFERENCE = new RegExp(String.raw`(?<![\w&/.-])${REFERENCE}`, "gi");
const SENTENCE = new RegExp(String.raw`(?:${LINE_START}|[.!]\s+)${PHRASE}(${ENTRIES})`, "gi");
const HEADING = new RegExp(String.raw`${LINE_START}${PHRASE}[\s*_:：]*$`, "i");
const LEADING_ENTRIES = new RegExp(String.raw`^\s*(?:[-*+]\s+)?(?:\[[ x]\]\s)?(${ENTRIES})`, "i");

/**
 * The issues named in `Depends on #12` lines of these texts, outside quotes and code. It stops at one more than
 * `MOST_MENTIONS`, so that the caller can tell.
 */
export function findDependencyMentions(bodies: string[], repository: string): IssueMention[] {
  const mentions = bodies
    .filter((body) => /depends|blocked/i.test(body))
    .flatMap((body) => listsIn(outline(body)))
    .flatMap((list) => [...withoutAsides(list).matchAll(new RegExp(REFERENCE, "gi"))])
    .map(([, short, long, number]) => ({ repository: short ?? long ?? repository, number: Number(number) }));
  const distinct = new Map(
    mentions.map((mention) => [`${mention.repository.toLowerCase()}#${mention.number}`, mention]),
  );
  return [...distinct.values()].slice(0, MOST_MENTIONS + 1);
}

/** Every issue that these texts name, outside quotes and code, once each. */
export function findReferences(texts: string[], repository: string): IssueMention[] {
  const references = texts
    .filter((text) => /[#/]\d/.test(text))
    .flatMap((text) => [...ownWords(text).own.join("\n").matchAll(STANDALONE_REFERENCE)])
    .map(([, short, long, number]) => ({ repository: short ?? long ?? repository, number: Number(number) }));
  return [...new Map(references.map((each) => [`${each.repository.toLowerCase()}#${each.number}`, each])).values()];
}

/** What follows the phrase on its line, or in the list below where it stands alone. */
function listsIn(lines: readonly OutlineLine[]): string[] {
  const lists: string[] = [];
  let underHeading = false;
  for (const { kind, own } of lines) {
    const line = own.slice(0, LONGEST_LINE);
    const entries: string | undefined =
      underHeading && kind !== "heading" ? LEADING_ENTRIES.exec(line)?.[1] : undefined;
    lists.push(entries ?? "", ...[...line.matchAll(SENTENCE)].map(([, list = ""]) => list));
    const inList = kind === "item" || kind === "continuation";
    underHeading = entries !== undefined || (underHeading && inList) || HEADING.test(line);
  }
  return lists;
}

/** A link's target says which issue is meant, not its text, and a remark may speak of any issue. */
function withoutAsides(list: string): string {
  return list.replace(/\[[^\]]*\]\(([^()]*)\)|\([^()]*\)/g, " $1 ");
}
