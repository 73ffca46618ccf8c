import { Pausable } from "../model/pausable.ts";
import { type MarkdownBlock, parseBlocks } from "./markup/blocks.ts";
import { MarkedText, type Span, spanOf, type Visibility } from "./markup/marks.ts";
import { rememberLongTexts } from "./remember.ts";

/** Characters that show as nothing. The first joiner after a letter or an emoji stays, as scripts need it. */
const INVISIBLE =
  /(?!(?<=[^\p{ASCII}\p{DI}])(?:\u200c|\u200d|\ufe0f)|(?<=[^\p{ASCII}\p{DI}]\ufe0f)\u200d)\p{DI}|[^\P{Cc}\n\t]/gu;

const PLACEHOLDERS: Partial<Record<Visibility, string>> = { tag: " ", quoted: "\0" };

const OUTLINED = ["inline", "html_block", "blockquote_open", "table_open", "fence", "code_block", "hr"];

/** Only the first few are fetched; the rest, up to this many, are named as unread. */
const MOST_IMAGES = 30;

/** A text's visible lines, twice over and column for column. */
export interface Wording {
  lines: readonly string[];
  /** With `\0` for all that is not the writer's own plain words, and spaces for HTML tags. */
  own: readonly string[];
}

interface OwnWords extends Wording {
  images: string[];
}

/** A line of prose without the markers of its heading or list. Code, a quote, a table or a rule is one `other` line. */
export interface OutlineLine {
  /** An `item` is the first line of a list's item, and a `continuation` is indented under the line before. */
  kind: "heading" | "item" | "continuation" | "text" | "other";
  text: string;
  /** As in `Wording`. */
  own: string;
}

export function withoutInvisibles(text: string): string {
  return text.replace(INVISIBLE, "");
}

/** What a person reading on GitHub saw: no comments, attributes, titles, alt texts or invisible characters. */
export function visibleText(text: string): string {
  return textOf(ownWords(text).lines);
}

export function textOf(lines: readonly string[]): string {
  return lines
    .slice(lines.findIndex((line) => line.trim() !== ""))
    .join("\n")
    .trimEnd();
}

export function ownWords(text: string): OwnWords {
  return beginParsing(text).finish();
}

export const beginParsing: (text: string) => Pausable<OwnWords> = rememberLongTexts(
  (text) => new Pausable(() => readOwnWords(text)),
);

function* readOwnWords(text: string): Generator<void, OwnWords> {
  const { marked } = yield* parse(text);
  yield;
  const { visible, own } = readSpan(marked, { start: 0, end: marked.source.length });
  const images = marked.images.filter(({ start }) => marked.visibilityAt(start) !== "hidden").map(({ url }) => url);
  return { lines: visible.split("\n"), own: own.split("\n"), images };
}

/** The images that these texts show, once each. */
export function imageUrls(texts: string[]): string[] {
  return [...new Set(texts.flatMap((text) => ownWords(text).images))].slice(0, MOST_IMAGES);
}

/** The lines that show, each with its place in the text's structure. */
export const outline: (text: string) => readonly OutlineLine[] = rememberLongTexts(readOutline);

function readOutline(text: string): OutlineLine[] {
  const { marked, blocks } = new Pausable(() => parse(text)).finish();
  const lines: OutlineLine[] = [];
  let readTo = 0;
  for (const [index, block] of blocks.entries()) {
    const { type, level } = block.token;
    if (block.start < readTo || !OUTLINED.includes(type)) continue;
    readTo = block.end;
    if (type !== "inline" && type !== "html_block") {
      lines.push({ kind: level === 0 ? "other" : "continuation", text: "", own: "" });
      continue;
    }
    const isHeading = blocks[index - 1]?.token.type === "heading_open";
    const isItem = blocks[index - (type === "inline" ? 2 : 1)]?.token.type === "list_item_open";
    lines.push(...proseLines(marked, block, isHeading ? "heading" : isItem ? "item" : null));
  }
  return lines;
}

function proseLines(
  marked: MarkedText,
  { token, lines }: MarkdownBlock,
  first: "heading" | "item" | null,
): OutlineLine[] {
  const contents = token.content.split("\n").map((content) => content.trim());
  return lines.flatMap((line, index): OutlineLine[] => {
    const [source, content = ""] = [marked.text(line), contents[index]];
    const start = line.start + source.lastIndexOf(content);
    const { visible, own } = readSpan(marked, { start, end: start + content.length });
    const kind = (index === 0 && first) || (/^\s/.test(source) ? "continuation" : "text");
    return visible.trim() === "" ? [] : [{ kind, text: visible.trim(), own }];
  });
}

function* parse(text: string): Generator<void, { marked: MarkedText; blocks: MarkdownBlock[] }> {
  const marked = new MarkedText(text.replace(/^\ufeff/, "").replace(/\r\n?/g, "\n"));
  const blocks = yield* parseBlocks(marked);
  // Invisible characters go only after parsing: taking one out could turn what GitHub hid into code.
  for (const match of marked.source.matchAll(INVISIBLE)) marked.mark("hidden", spanOf(match, 0));
  return { marked, blocks };
}

function readSpan(marked: MarkedText, span: Span): { visible: string; own: string } {
  let visible = "";
  let own = "";
  for (const { text, visibility } of marked.split(span)) {
    if (visibility === "hidden") continue;
    const placeholder = PLACEHOLDERS[visibility];
    visible += text;
    own += placeholder ? text.replace(/[^\n]+/g, ({ length }) => placeholder.repeat(length)) : text;
  }
  return { visible, own };
}
