import type { Env, StateInline } from "markdown-it";
import { markHtml } from "./html.ts";
import { type MarkedText, type Span, spanOf } from "./marks.ts";
import { parser } from "./parser.ts";

const STRUCK_OUT = /(?<![~\\])(~~?)[^\s~](?:[^~]*[^\s~])?\1(?!~)/g;
const HTML = /^<(?:[!?]|\/?[a-z][a-z\d-]*[\s/>])/i;
const FOOTNOTE_REFERENCE = /\[(\^[^\s\]]{1,100})\]/y;
const INVISIBLE = /^\p{Default_Ignorable_Code_Point}/u;

/** The parser's place in one paragraph, heading or cell, and where in the source that starts. */
interface Cursor {
  marked: MarkedText;
  state: StateInline;
  offset: number;
}

export function markInline(marked: MarkedText, text: string, offset: number, env: Env): void {
  const state = new parser.inline.State(text, parser, env, []);
  markTokens({ marked, state, offset }, { start: 0, end: text.length });
  for (const match of text.matchAll(STRUCK_OUT)) {
    const span = spanOf(match, offset);
    const inPlainText = [span.start, span.end - 1].every((index) => marked.visibilityAt(index) === "own");
    if (inPlainText) marked.mark("quoted", span);
  }
}

/** The parser's tokens have no positions, so it is stepped over them one by one. */
function markTokens(cursor: Cursor, within: Span): void {
  const { state } = cursor;
  for (let start = within.start; start < within.end; ) {
    state.pos = start;
    state.posMax = within.end;
    // A look ahead from inside many brackets gives up, and would be remembered as one token to the end.
    delete state.cache[start];
    parser.inline.skipToken(state);
    const end = state.pos;
    markToken(cursor, { start, end });
    start = end;
  }
}

function markToken(cursor: Cursor, token: Span): void {
  const { marked, state, offset } = cursor;
  const text = state.src.slice(token.start, token.end);
  const span = { start: offset + token.start, end: offset + token.end };
  if (text.startsWith("`")) marked.mark("quoted", span);
  else if (HTML.test(text)) markHtml(marked, text, span.start);
  else if (/^!?\[./s.test(text)) markLink(cursor, token);
  else if (text.startsWith("&") && INVISIBLE.test(parser.utils.unescapeAll(text))) marked.mark("hidden", span);
  else if (text === "[") {
    FOOTNOTE_REFERENCE.lastIndex = token.start;
    refer(marked, FOOTNOTE_REFERENCE.exec(state.src)?.[1] ?? "");
  }
}

/** Hides a link's title, an image's alternative text, and the whole of a link that has no text to click. */
function markLink(cursor: Cursor, { start, end }: Span): void {
  const { marked, state, offset } = cursor;
  const isImage = state.src[start] === "!";
  const opening = isImage ? start + 1 : start;
  const label = { start: opening + 1, end: parser.helpers.parseLinkLabel(state, opening) };
  const labelText = state.src.slice(label.start, label.end);
  const target = state.src.slice(label.end + 1, end);
  const hide = (from: number, to: number): void => marked.mark("hidden", { start: offset + from, end: offset + to });

  if (!isImage && labelText.trim() === "") {
    hide(start, end);
    return;
  }
  let url: string | undefined;
  if (target.startsWith("(")) {
    const from = end - target.slice(1).trimStart().length;
    const address = parser.helpers.parseLinkDestination(state.src, from, end);
    hide(address.ok ? address.pos : from, end - 1);
    url = address.str;
  } else {
    url = state.env.references?.[refer(marked, target.slice(1, -1) || labelText)]?.href;
  }

  if (isImage) hide(label.start, label.end);
  else markTokens(cursor, label);
  if (isImage && url) marked.images.push({ url, start: offset + start });
}

/** Notes that the label is in use, and returns it as the parser spells it. */
function refer(marked: MarkedText, label: string): string {
  const normalized = parser.utils.normalizeReference(label);
  marked.references.add(normalized);
  return normalized;
}
