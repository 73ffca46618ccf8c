import type { OperatorConfig } from "../../config/operator.ts";
import { nearest } from "../../config/suggest.ts";
import { findLaneName, laneNames } from "../model/lanes.ts";
import { COMMAND_NAMES, COMMANDS, type CommandName } from "../model/order.ts";
import { stripEmailQuote } from "../text/mail.ts";
import { textOf, withoutInvisibles } from "../text/markup.ts";
import { rememberLongTexts } from "../text/remember.ts";

export interface ParsedCommand {
  verb: CommandName | "mistyped" | "several";
  /** Lanes as typed; for `mistyped`, the word after `/lane`, and what was typed for `/lane` if it was not that. */
  args: string[];
  /** The rest of the comment. */
  text: string;
}

/** The start of a command as it may be typed, in either case and in full-width forms. */
const MENTION = /[/／] ?[lｌ][aａ][nｎ][eｅ]/i;

// These patterns are for text that has been through `plain`.

/** It may follow a mention of the bot or be in bold, and a phone may have put a space after the slash. */
const PREFIX = /^\s*(?:@(?=[\w[\]-]*(?:lane|bot))[\w[\]-]+[\s,:]+)?([*_]{0,3})\/ ?(lane(?:s|way)?)(?![a-z\d/-]|\.\w)/;
/** Punctuation and the ends of bold or code that cling to a word, and the gap after them. */
const WORD_END = String.raw`(?:[\x60*_"'”’.,:;!?。、…]|</\w+>)*\s*(?:[-–—:]\s+)?`;
const VERB = new RegExp(String.raw`^[\s:*_\x60"“]*([\p{sc=Latin}\d]+(?:[-/'][a-z]+)*)${WORD_END}`, "u");
const LANE = new RegExp(
  String.raw`^[\x60*_"'“‘@&+\s]*(lane:)?([a-z\d](?:[\w.-]*[a-z\d])?)(?![\p{sc=Latin}\d/(]|[-.'_]\w)${WORD_END}`,
  "u",
);
const MOST_LANES = { "": 0, TEXT: 0, "[LANE]": 1, LANE: 1, "LANE…": 10 };
/** Words that come between a command and its lanes, or follow it in ordinary speech. They are no lane's name. */
const LINKS = ["and", "vs", "with", "on", "using", "please", "pls"];
const COURTESIES = ["again", "now", "it", "this", "thanks", "anyway"];
/** A word that is longer is no slip of a lane's name, and a line is read no further for lanes. */
const LONGEST_ARGUMENTS = 400;

export const mayHoldCommand: (comment: string) => boolean = rememberLongTexts((comment) =>
  MENTION.test(withoutInvisibles(comment)),
);

/** Finds the command in a comment. It counts only at the start of a line of the writer's own words. */
export function parseCommand(comment: string, config: OperatorConfig): ParsedCommand | null {
  if (!mayHoldCommand(comment)) return null;
  const { lines, own } = stripEmailQuote(comment);
  const found = lines.map((line, index) => commandOnLine(line, own[index] ?? "", config));
  const [command, ...others] = found.filter((each) => each !== null);
  if (!command) return null;
  if (others.some((other) => wordsOf(other) !== wordsOf(command))) return { verb: "several", args: [], text: "" };
  return { ...command, text: textOf(lines.map((line, index) => found[index]?.text ?? line)) };
}

function wordsOf({ verb, args }: ParsedCommand): string {
  return [verb, ...args].join(" ");
}

/** In lower case and with ASCII for full-width forms. Each character keeps its place. */
function plain(text: string): string {
  return text.replace(/[A-Z\uff01-\uff5e]/g, (character) => character.normalize("NFKC").toLowerCase());
}

/** Its `text` is the rest of this line. */
function commandOnLine(line: string, own: string, config: OperatorConfig): ParsedCommand | null {
  if (!MENTION.test(own)) return null;
  const [prefix, emphasis = "", name] = PREFIX.exec(plain(own)) ?? [];
  if (prefix === undefined) return null;
  const after = line.slice(prefix.length).trimEnd();
  const [spelt = "", typed] = VERB.exec(plain(after.slice(0, LONGEST_ARGUMENTS))) ?? [];
  const verb = COMMAND_NAMES.find((each) => each === typed);

  if (name !== "lane") return verb ? { verb: "mistyped", args: [verb, `/${name}`], text: "" } : null;
  if (!/[\p{L}\p{N}]/u.test(after)) return { verb: "help", args: [], text: "" };
  if (!verb) return { verb: "mistyped", args: [typed ?? after.trim()], text: "" };

  const rest = after.slice(spelt.length);
  const { args, length } = leadingLanes(plain(rest.slice(0, LONGEST_ARGUMENTS)), MOST_LANES[COMMANDS[verb]], config);
  const text = rest.slice(length);
  const closesEmphasis = emphasis !== "" && !`${spelt}${rest.slice(0, length)}`.includes(emphasis);
  return { verb, args, text: closesEmphasis ? text.replace(emphasis, "") : text };
}

/** Tells the lanes at the start of the text from the instruction after them. */
function leadingLanes(text: string, most: number, config: OperatorConfig): { args: string[]; length: number } {
  const args: string[] = [];
  let length = 0;
  let at = 0;
  while (args.length < most) {
    const [spelt, labelled, name] = LANE.exec(text.slice(at)) ?? [];
    if (spelt === undefined || name === undefined) break;
    // A lone word could be either, and reading it as a lane errs towards a question rather than a wrong run.
    const standsAlone = at + spelt.length === text.length && (at === 0 || most > 1);
    at += spelt.length;

    if (findLaneName(config, name) === null) {
      if (LINKS.includes(name)) continue;
      const isSlip = name.length > 3 && nearest(name, laneNames(config)) !== null;
      if (COURTESIES.includes(name) || !(labelled || isSlip || standsAlone)) break;
    }
    args.push(name);
    length = at;
  }
  return { args, length };
}
