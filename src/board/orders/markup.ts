import type { Nodes } from "mdast";
import { fromMarkdown } from "mdast-util-from-markdown";
import { gfmFromMarkdown } from "mdast-util-gfm";
import { gfm } from "micromark-extension-gfm";
import { SKIP, visit } from "unist-util-visit";

interface Span {
  start: number;
  end: number;
}

/** Characters that show as nothing. Joiners stay where scripts and emoji need them: between non-ASCII characters. */
const INVISIBLE =
  /(?!\u200c|\u200d|\ufe0f)\p{Default_Ignorable_Code_Point}|(?<!\P{ASCII})[\u200c\u200d]|[\u200c\u200d](?!\P{ASCII})|[^\P{Cc}\n\t]/gu;
const HTML_COMMENT = /<!--[\s\S]*?(?:-->|$)|<\?[\s\S]*?(?:\?>|$)|<!\[CDATA\[[\s\S]*?(?:\]\]>|$)|<![a-z][^>]*>?/gi;
const HTML_TAG = /<(\/?)([a-z][\w-]*)((?:"[^"]*"|'[^']*'|[^<>"'])*)>/gi;
/** Elements whose content is quoted, shown as code, struck out or folded away. */
const NOT_OWN_WORDS = /^(?:blockquote|q|pre|code|kbd|samp|tt|del|s|strike|details)$/i;

export function withoutInvisibles(text: string): string {
  return text.replace(/\r\n?/g, "\n").replace(INVISIBLE, "");
}

function parse(source: string): Nodes {
  return fromMarkdown(source, { extensions: [gfm()], mdastExtensions: [gfmFromMarkdown()] });
}

function spanOf(node: Nodes): Span {
  return { start: node.position?.start.offset ?? 0, end: node.position?.end.offset ?? 0 };
}

/** What a person reading on GitHub saw: no comments, attributes, titles, alt texts or invisible characters. */
export function visibleText(text: string): string {
  const source = withoutInvisibles(text);
  const tree = parse(source);
  const referenced = new Set<string>();
  visit(tree, (node) => {
    if (node.type.endsWith("Reference") && "identifier" in node) referenced.add(node.identifier);
  });

  let visible = "";
  let copiedTo = 0;
  visit(tree, (node) => {
    const { start, end } = spanOf(node);
    const replacement = visibleForm(node, source.slice(start, end), referenced);
    if (replacement === null) return undefined;
    visible += source.slice(copiedTo, start) + replacement;
    copiedTo = end;
    return SKIP;
  });
  return (visible + source.slice(copiedTo)).trim();
}

/** Null where the node hides nothing. */
function visibleForm(node: Nodes, source: string, referenced: Set<string>): string | null {
  switch (node.type) {
    case "html":
      return source.replace(HTML_COMMENT, "").replace(HTML_TAG, withoutAttributes);
    case "image":
      return `![](${node.url})`;
    case "imageReference":
      return `![][${node.identifier}]`;
    case "link":
      if (node.children.length === 0) return "";
      return node.title ? `[${visibleText(source.slice(1, source.lastIndexOf("](")))}](${node.url})` : null;
    case "definition":
      return referenced.has(node.identifier) ? `[${node.identifier}]: ${node.url}` : "";
    case "footnoteDefinition":
      return referenced.has(node.identifier) ? null : "";
    default:
      return null;
  }
}

function withoutAttributes(_tag: string, slash: string, name: string, attributes: string): string {
  const address = /\s(?:src|href)=(["'])\S*?\1/i.exec(attributes)?.[0] ?? "";
  return `<${slash}${name}${address}>`;
}

/**
 * The text, line for line, with everything blanked that is not the writer's own plain words: quotes, code, tables,
 * struck-out and hidden text.
 */
export function ownWords(text: string): { lines: string[]; own: string[] } {
  const source = withoutInvisibles(text);
  const characters = source.split("");
  const blank = ({ start, end }: Span): void => {
    for (let index = start; index < end; index++) if (characters[index] !== "\n") characters[index] = "\0";
  };

  let depth = 0;
  let openedAt = 0;
  visit(parse(source), (node) => {
    if (!/^(?:blockquote|code|inlineCode|html|delete|table|image|definition|footnoteDefinition)$/.test(node.type))
      return undefined;
    blank(spanOf(node));
    const tags = node.type === "html" ? node.value.replace(HTML_COMMENT, "").matchAll(HTML_TAG) : [];
    for (const [, slash, name = ""] of tags) {
      if (!NOT_OWN_WORDS.test(name)) continue;
      if (!slash && depth++ === 0) openedAt = spanOf(node).start;
      if (slash && depth > 0 && --depth === 0) blank({ start: openedAt, end: spanOf(node).end });
    }
    return SKIP;
  });
  if (depth > 0) blank({ start: openedAt, end: source.length });
  return { lines: source.split("\n"), own: characters.join("").split("\n") };
}

/** Parsing Markdown takes time that grows with the square of these marks, and anybody can post a comment. */
const MOST_MARKS = 3000;
const DEEPEST_NESTING = /^(?:[ \t]*(?:>|[-+*] |\d+[.)] )){40}/m;

export function isIntricate(text: string): boolean {
  return (text.match(/[[\]*_~<>`]/g)?.length ?? 0) > MOST_MARKS || DEEPEST_NESTING.test(text);
}
