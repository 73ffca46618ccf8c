import { nearest } from "../../config/suggest.ts";
import { COMMAND_NAMES, COMMANDS, type CommandName } from "./commands.ts";
import { isIntricate, ownWords, visibleText } from "./markup.ts";

export interface ParsedCommand {
  verb: CommandName | "mistyped" | "several" | "intricate";
  /** Lanes as typed; for `mistyped`, the word. */
  args: string[];
  /** The rest of the comment. */
  text: string;
}

const COMMAND_LINE = /^\s*(?:@[\w[\]-]+[\s,:]+)?[*_]{0,3}[/／]lane(?![\p{L}\p{N}/-]|\.\w)[\s:：*_]*(.*)$/iu;
/** Where a mail program starts the message that is being replied to, or a signature. */
const CARRIED_ALONG =
  /^(?:On\b.{5,200}(?:\n.{0,200})?\bwrote:|.{0,200}\S@\S.{0,200}[:：]|-{2,} ?(?:Original|Forwarded) message ?-{2,}|_{20,}|From: .+\n(?:Sent|Date|To): .+|-- ?|Sent from my .+)[ \t]*$/im;
/** Words that follow a command in ordinary speech, and are not meant as a lane. */
const COURTESIES = ["please", "pls", "again", "now", "it", "this", "thanks"];

export function mayHoldCommand(comment: string): boolean {
  return /[/／]lane/i.test(comment.replace(/\p{Default_Ignorable_Code_Point}/gu, ""));
}

/** Finds the command in a comment. It counts only at the start of a line of the writer's own words. */
export function parseCommand(comment: string, lanes: string[]): ParsedCommand | null {
  if (!mayHoldCommand(comment)) return null;
  if (isIntricate(comment)) {
    return comment.split("\n").some((line) => COMMAND_LINE.test(line.trimEnd()))
      ? { verb: "intricate", args: [], text: "" }
      : null;
  }

  const { lines, own } = ownWords(comment);
  const end = ownLineCount(own);
  const found = own.slice(0, end).flatMap((line, index) => (COMMAND_LINE.test(line) ? [index] : []));
  const [index] = found;
  if (index === undefined) return null;
  if (new Set(found.map((each) => lines[each]?.trim().toLowerCase())).size > 1) {
    return { verb: "several", args: [], text: "" };
  }

  const words = visibleText(COMMAND_LINE.exec(lines[index] ?? "")?.[1] ?? "");
  const [, typed = "", afterVerb = ""] =
    /^[`*_]*([^\s`*_.,:;!?。，：！]*)[\s`*_.,:;!?。，：！]*?(?:\s+|(?=[\p{L}\p{N}])|$)(.*)$/u.exec(words) ?? [];
  const verb = COMMAND_NAMES.find((name) => name === (bare(typed) || (words ? "" : "help")));
  if (!verb) return { verb: "mistyped", args: [typed || words], text: "" };

  const { args, rest } = takeLanes(verb, afterVerb, lanes);
  const others = lines.slice(0, end).map((line, each) => (each === index ? rest : found.includes(each) ? "" : line));
  return { verb, args, text: visibleText(others.join("\n")) };
}

function ownLineCount(own: string[]): number {
  const text = own.join("\n");
  const cut = CARRIED_ALONG.exec(text);
  // A line that holds a command is the writer's, whatever else it looks like.
  if (!cut || COMMAND_LINE.test(cut[0])) return own.length;
  return text.slice(0, cut.index).split("\n").length - 1;
}

function bare(word: string): string {
  return word
    .normalize("NFKC")
    .toLowerCase()
    .replace(/^[^\p{L}\p{N}]+|[^\p{L}\p{N}]+$/gu, "")
    .replace(/^lane:/, "");
}

/** Tells the lanes at the start of the line from the instruction after them. */
function takeLanes(verb: CommandName, line: string, lanes: string[]): { args: string[]; rest: string } {
  const most = { "": 0, "[LANE]": 1, LANE: 1, "LANE…": Number.POSITIVE_INFINITY }[COMMANDS[verb]];
  const words = [...line.matchAll(/[^\s,，]+[\s,，]*/g)];
  const args: string[] = [];
  let taken = 0;
  for (const word of words) {
    const name = bare(word[0]);
    if (args.length >= most || COURTESIES.includes(name)) break;
    const joins = ["and", "vs", "with", "on", ""].includes(name);
    const isLane = lanes.includes(name) || (name.length > 3 && nearest(name, lanes) !== null);
    // A last word could be either, and reading it as a lane errs towards a question rather than a wrong run.
    const isLast = word === words.at(-1) && /^[\w.-]+$/.test(name) && word.index === taken && (most > 1 || taken === 0);
    if (joins) continue;
    if (!isLane && !isLast) break;
    args.push(name);
    taken = word.index + word[0].length;
  }
  return { args, rest: line.slice(taken) };
}
