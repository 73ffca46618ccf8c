import { stripVTControlCharacters, styleText } from "node:util";
import type { Nodes, Root } from "mdast";
import { fromMarkdown } from "mdast-util-from-markdown";
import { gfmFromMarkdown } from "mdast-util-gfm";
import { toString as textOf } from "mdast-util-to-string";
import { gfm } from "micromark-extension-gfm";
import { COLUMNS, type Column } from "../board/model/column.ts";
import { DEFAULT_REPOSITORY_CONFIG } from "../config/repository.ts";

type Style = Parameters<typeof styleText>[0];

export function styled(style: Style, text: string): string {
  return process.stdout.isTTY && process.stdout.hasColors() ? styleText(style, text) : text;
}

/** An agent's words and files must not steer the terminal. */
function printable(text: string): string {
  return stripVTControlCharacters(text).replace(/[^\P{Cc}\n\t]/gu, "");
}

function indented(text: string, margin: string): string {
  return text.replace(/^/gm, margin);
}

export function heading(text: string): string {
  return `\n${styled("bold", text)}`;
}

/** The board as one line, with the card's column marked. */
export function boardLine(current: Column): string {
  const cells = COLUMNS.map((column) => {
    const name = DEFAULT_REPOSITORY_CONFIG.columns[column];
    return column === current ? styled(["bold", "green"], `[${name}]`) : styled("dim", ` ${name} `);
  });
  return `  ${cells.join(" ")}`.trimEnd();
}

export function parseComment(markdown: string): Root {
  return fromMarkdown(markdown, { extensions: [gfm()], mdastExtensions: [gfmFromMarkdown()] });
}

function blocks(nodes: Nodes[], gap: string): string {
  return nodes.map(block).filter(Boolean).join(gap);
}

function block(node: Nodes): string {
  switch (node.type) {
    case "blockquote":
      return indented(blocks(node.children, "\n"), "│ ");
    case "list":
      return node.children.map((item) => `- ${blocks(item.children, "\n")}`).join("\n");
    case "table":
      return node.children.map((row) => row.children.map(block).join("  ")).join("\n");
    case "heading":
      return styled("bold", printable(textOf(node)));
    default:
      return printable(textOf(node, { includeHtml: false }));
  }
}

/** A comment as GitHub shows it, with its folded parts closed or open. The JSON in it is for programs. */
export function commentText(markdown: string, folds: "closed" | "open" = "closed"): string {
  let depth = 0;
  const shown = parseComment(markdown).children.filter((node) => {
    if (node.type === "html") depth += node.value.split("<details").length - node.value.split("</details>").length;
    if (node.type === "code" && node.lang === "json") return false;
    return depth === 0 || folds === "open";
  });
  return indented(blocks(shown, "\n\n"), "  ").replace(/ +$/gm, "");
}

export function diffText(diff: string): string {
  const lines = printable(diff).trimEnd().split("\n");
  const coloured = lines.map((line) => {
    if (/^(diff|index|---|\+\+\+|@@) /.test(line)) return styled("dim", line);
    if (line.startsWith("+")) return styled("green", line);
    return line.startsWith("-") ? styled("red", line) : line;
  });
  return indented(coloured.join("\n"), "  ");
}
