/** How a character of Markdown source comes across on GitHub. Where several apply, the last of these does. */
const VISIBILITIES = ["own", "tag", "quoted", "hidden"] as const;

/** `quoted` is shown, but not as the writer's own words: it is in a quote, code or a table, or struck out. */
export type Visibility = (typeof VISIBILITIES)[number];

export interface Span {
  start: number;
  end: number;
}

/** Markdown source, with a mark for each character. All start as the writer's own. */
export class MarkedText {
  readonly source: string;
  /** The labels that links and footnotes refer to. */
  readonly references = new Set<string>();
  /** Each image's address, and where the image starts. */
  readonly images: { url: string; start: number }[] = [];
  /** Where each HTML element that quotes its content and is still open began. */
  readonly openElements: number[] = [];
  readonly #marks: Uint8Array;

  constructor(source: string) {
    this.source = source;
    this.#marks = new Uint8Array(source.length);
  }

  text({ start, end }: Span): string {
    return this.source.slice(start, end);
  }

  mark(visibility: Visibility, { start, end }: Span): void {
    const rank = VISIBILITIES.indexOf(visibility);
    for (let index = start; index < end; index++) this.#marks[index] = Math.max(this.#marks[index] ?? 0, rank);
  }

  /** The span's text, cut wherever its visibility changes. */
  split({ start, end }: Span): { text: string; visibility: Visibility }[] {
    const parts = [];
    for (let from = start, to = start; from < end; from = to) {
      while (to < end && this.#marks[to] === this.#marks[from]) to++;
      parts.push({ text: this.source.slice(from, to), visibility: this.visibilityAt(from) });
    }
    return parts;
  }

  visibilityAt(index: number): Visibility {
    return VISIBILITIES[this.#marks[index] ?? 0] ?? "own";
  }
}

/** Where a match lies in the source, given where the text that was searched starts. */
export function spanOf(match: RegExpExecArray, offset: number): Span {
  return { start: offset + match.index, end: offset + match.index + match[0].length };
}
