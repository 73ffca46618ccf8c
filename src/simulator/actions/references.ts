import { fromMarkdown } from "mdast-util-from-markdown";
import { visit } from "unist-util-visit";
import type { Repository } from "../state/accounts.ts";
import type { Hub } from "../state/hub.ts";
import { eventsOf, type Issue } from "../state/issues.ts";
import type { Acting } from "./announce.ts";
import { recordEvent } from "./writing.ts";

const NAME = String.raw`[\w.-]{1,100}/[\w.-]{1,100}`;
const TARGET = String.raw`(?:https?://[^\s/]+/(${NAME})/(?:issues|pull)/|(${NAME})#|#|GH-)(\d+)\b`;
const MENTION = new RegExp(String.raw`(?<![\w/])${TARGET}`, "gi");
const CLOSING = new RegExp(String.raw`\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?)(?::\s*|\s+)${TARGET}`, "gi");
/** Parsing Markdown is slow, and most text has nothing that could be a reference. */
const MIGHT_REFER = /#\d|&num;|GH-\d|\/(issues|pull)\/\d/i;
const INLINE = new Set(["emphasis", "strong", "link"]);

/** The text that GitHub looks for references in: what is rendered, without code. */
function prose(markdown: string): string {
  if (!MIGHT_REFER.test(markdown)) return "";
  const parts: string[] = [];
  visit(fromMarkdown(markdown), (node) => {
    if (node.type === "text") parts.push(node.value);
    else if (node.type === "html")
      parts.push(node.value.replace(/<!--.*?-->|<(pre|code)\b.*?<\/\1>|<[^<>]*>/gs, " | "));
    else if (!INLINE.has(node.type)) parts.push(" | ");
  });
  return parts.join("");
}

function targets(hub: Hub, home: Repository, text: string, pattern: RegExp): Issue[] {
  const issues = [...text.matchAll(pattern)].flatMap(([, inUrl, named, number]) => {
    const name = inUrl ?? named;
    return (name ? hub.repository(name) : home)?.issues.get(Number(number)) ?? [];
  });
  return [...new Set(issues)];
}

/** A commit message is not Markdown, so backticks do not hide a keyword in it. */
export function closedByMessage(hub: Hub, repository: Repository, message: string): Issue[] {
  return targets(hub, repository, message, CLOSING).filter((issue) => !issue.pull);
}

/** The issues that merging this pull request will close. */
export function closedByPull(hub: Hub, { pull, repository, body }: Issue): Issue[] {
  return pull?.baseRef === repository.defaultBranch ? closedByMessage(hub, repository, prose(body)) : [];
}

export function crossReference(acting: Acting, source: Issue, markdown: string): void {
  for (const target of targets(acting.hub, source.repository, prose(markdown), MENTION)) {
    const known = eventsOf(target).some((event) => event.event === "cross-referenced" && event.source === source);
    if (target !== source && !known) recordEvent(acting, target, "cross-referenced", { source });
  }
}
