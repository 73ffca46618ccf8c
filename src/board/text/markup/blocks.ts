import type { Env, Token } from "markdown-it";
import { markHtml } from "./html.ts";
import { markInline } from "./inline.ts";
import { type MarkedText, type Span, spanOf } from "./marks.ts";
import { parser } from "./parser.ts";

const LEAVES = [
  "paragraph_open",
  "heading_open",
  "table_open",
  "fence",
  "code_block",
  "html_block",
  "hr",
  "footnote",
  "reference_definition",
];
const QUOTING = ["blockquote_open", "table_open", "fence", "code_block", "footnote", "reference_definition"];

// Tokens give lines but no columns, so these find the place within a block that the parser has recognised.
const BARE_MARKERS = /^(?:[\s>*+-]|\d{1,9}[.)])*$/;
const LABEL_AND_ADDRESS = /^[^\]]+\]:\s*\S*/;
const FENCE_AND_LANGUAGE = /^[^`~]*[`~]+[ \t]*[\w+#.-]*/;
const CELL = /(?:\\\||[^|])*\|?/g;

export interface MarkdownBlock extends Span {
  token: Token;
  lines: Span[];
}

/** Reads Markdown as GitHub does, and marks how each character comes across. Lines must end in `\n` alone. */
export function* parseBlocks(marked: MarkedText): Generator<void, MarkdownBlock[]> {
  const { source } = marked;
  const env: Env = {};
  const tokens: Token[] = [];
  parser.block.parse(source, parser, env, tokens);
  yield;
  const lines = [...source.matchAll(/[^\n]*\n|[^\n]+/g)].map((line) => spanOf(line, 0));
  const blocks = tokens.flatMap((token) => blockOf(token, lines));
  const ofType = (...types: string[]): MarkdownBlock[] => blocks.filter(({ token }) => types.includes(token.type));

  for (const block of blocks) yield markBlock(marked, block, env);
  for (const block of ofType("footnote")) markFootnote(marked, block, env);
  for (const block of ofType("reference_definition")) markDefinition(marked, block);

  // The parser passes over what is nested too deeply, so nothing is known of how that shows.
  const parsed = new Set(ofType(...LEAVES).flatMap((block) => block.lines));
  for (const line of lines) if (!parsed.has(line) && !BARE_MARKERS.test(marked.text(line))) hideAfter(marked, line, "");

  const [unclosed] = marked.openElements;
  if (unclosed !== undefined) marked.mark("quoted", { start: unclosed, end: source.length });
  return blocks;
}

function blockOf(token: Token, all: Span[]): MarkdownBlock[] {
  if (!token.map) return [];
  const lines = all.slice(...token.map);
  return [{ token, lines, start: lines[0]?.start ?? 0, end: lines.at(-1)?.end ?? 0 }];
}

function markBlock(marked: MarkedText, block: MarkdownBlock, env: Env): void {
  const { type } = block.token;
  if (type === "paragraph_open" || type === "heading_open")
    markInline(marked, unquoted(marked, block), block.start, env);
  else if (type === "html_block") markHtmlBlock(marked, block);
  else if (type === "table_open") markTable(marked, block, env);
  else if (type === "fence") hideFenceInfo(marked, block);
  if (QUOTING.includes(type)) marked.mark("quoted", block);
}

/** With spaces for the `>` at the start of each line, which would otherwise seem to end a tag. */
function unquoted(marked: MarkedText, { token, ...span }: MarkdownBlock): string {
  const text = marked.text(span);
  return token.level === 0 ? text : text.replace(/^[ \t>]+/gm, (marks) => " ".repeat(marks.length));
}

/** The lines under a pasted `<img>` are part of its block, and are the writer's own unless they were meant as code. */
function markHtmlBlock(marked: MarkedText, block: MarkdownBlock): void {
  markHtml(marked, unquoted(marked, block), block.start);
  const code = marked.text(block).search(/`|~~~|\n(?: {4}|\t)/);
  if (code !== -1) marked.mark("quoted", { start: block.start + code, end: block.end });
}

/** A row's cells beyond those of the header are not shown. */
function markTable(marked: MarkedText, { lines }: MarkdownBlock, env: Env): void {
  const rows = lines.map((line) => cellsOf(marked, line));
  const columns = rows[1]?.length ?? 0;
  for (const [number, cells] of rows.entries()) {
    for (const [column, cell] of cells.entries()) {
      if (number > 0 && column >= columns) marked.mark("hidden", cell);
      else markInline(marked, marked.text(cell), cell.start, env);
    }
  }
}

function cellsOf(marked: MarkedText, line: Span): Span[] {
  const text = marked.text(line).trimEnd();
  const indent = /^[\s>]*\|?/.exec(text)?.[0].length ?? 0;
  const cells = [...text.slice(indent).matchAll(CELL)].filter(([cell]) => cell !== "");
  return cells.map((cell) => spanOf(cell, line.start + indent));
}

function hideFenceInfo(marked: MarkedText, { lines: [line] }: MarkdownBlock): void {
  if (line) hideAfter(marked, line, FENCE_AND_LANGUAGE.exec(marked.text(line))?.[0] ?? "");
}

function markFootnote(marked: MarkedText, block: MarkdownBlock, env: Env): void {
  const isUsed = marked.references.has(parser.utils.normalizeReference(block.token.info));
  if (isUsed) markInline(marked, unquoted(marked, block), block.start, env);
  else marked.mark("hidden", block);
}

/** Only the address in the first definition of a label that some link uses has any effect on the page. */
function markDefinition(marked: MarkedText, block: MarkdownBlock): void {
  const isUsed = marked.references.delete(String(block.token.meta?.label));
  hideAfter(marked, block, (isUsed && LABEL_AND_ADDRESS.exec(unquoted(marked, block))?.[0]) || "");
}

function hideAfter(marked: MarkedText, span: Span, kept: string): void {
  marked.mark("hidden", { start: span.start + kept.length, end: span.start + marked.text(span).trimEnd().length });
}
