import type { IssueMention } from "../ports/github.ts";
import { ownWords } from "./markup.ts";

/** Each one costs an API call whenever the card is read. */
const MOST_MENTIONS = 20;

const REFERENCE = String.raw`(?:([\w.-]+\/[\w.-]+)?#|https?:\/\/[^\s/]+\/([\w.-]+\/[\w.-]+)\/(?:issues|pull)\/)(\d{1,9})\b`;
const DEPENDS_ON = new RegExp(
  String.raw`(?:^[\s*_+#-]*(?:\[[ x]\]\s*)?[*_]*|[.!]\s+)(?:(?:this|it)\s+(?:issue\s+)?)?(?:depends[\s-]on|blocked[\s-]by)((?:(?:[\s*_:：,，&]|and\b|issues?\b)*${REFERENCE}(?:\s*\([^()]*\))?)+)`,
  "gi",
);

/** The issues named in `Depends on #12` lines of these texts, outside quotes and code. */
export function dependencyMentions(bodies: string[], repository: string): IssueMention[] {
  const mentions = bodies
    .filter((body) => /depends|blocked/i.test(body))
    .flatMap((body) => ownWords(body).own)
    .flatMap((line) => [...line.slice(0, 2000).matchAll(DEPENDS_ON)])
    .flatMap(([, list = ""]) => [...list.matchAll(new RegExp(REFERENCE, "g"))])
    .map(([, short, long, number]) => ({ repository: short ?? long ?? repository, number: Number(number) }));
  const distinct = new Map(
    mentions.map((mention) => [`${mention.repository.toLowerCase()}#${mention.number}`, mention]),
  );
  return [...distinct.values()].slice(0, MOST_MENTIONS);
}
