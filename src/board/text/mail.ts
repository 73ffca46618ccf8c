import { ownWords, type Wording } from "./markup.ts";
import { rememberLongTexts } from "./remember.ts";

// What mail programs add to a reply. GitHub keeps it in the comment, with each address written as ***@***.***.

/** None of these is longer, so longer lines need no look. */
const LONGEST_LINE = 300;

const SENDER = /^\**(?:From|Von|De|Da|Van|Från|Fra|Od|От|发件人|寄件者|差出人|보낸 사람)\**\s?[:：]/;
const SECOND_HEADER = /^\**(?:Sent|Date|Gesendet|Envoyé|Enviado|Inviato|发送时间|送信日時)\**\s?[:：]/;
const DIVIDER =
  /^-{2,}(?:\s|&nbsp;)*(?:(?:Original|Forwarded|Replied)(?: message)?|.{0,4}(?:原始邮件|原邮件)|Ursprüngliche Nachricht|Message d'origine|Mensaje original)(?:\s|&nbsp;)*-{2,}\s*$/i;
const SIGNATURE = "-- ";
const NOTIFICATION_FOOTER = /^\s*Reply to this email directly/;
const SIGN_OFF = /^\s*(?:_{3,}|Sent from my .{1,30}|Get Outlook for .*|发自我的.{1,20})?\s*$/;
/** A time, a date in figures, a year, or a day beside its month. A line's number is none of these. */
const DATE =
  /\d:\d\d|\d[./-]\d\d?[./-]\d|\b20\d\d(?!\d)|\d (?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)|\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)\w* \d/i;
/** A mail program names the sender, where a person speaks to somebody or of a place in the code. */
const SPEECH = /\b(?:you|I|we|they|it) wrote:|^(?:on |at |in )?lines? \d/i;
const QUOTE = /^ {0,3}>/;

/** A comment's wording, without the message that a reply by email carries along, or its signature. */
export const stripEmailQuote: (comment: string) => Wording = rememberLongTexts(readWrittenPart);

function readWrittenPart(comment: string): Wording {
  const { lines, own } = ownWords(comment);
  const short = lines.map((line, index) => (line.length > LONGEST_LINE || own[index]?.[0] === "\0" ? "\0" : line));
  const cut = short.findIndex((_, index) => startsCarriedText(short, index) || attributionLength(short, index) > 0);
  const above = cut === -1 ? lines : lines.slice(0, cut);
  const end = above.findLastIndex((line) => line.length > LONGEST_LINE || !SIGN_OFF.test(line)) + 1;

  const kept = [...above.slice(0, end).keys(), ...(cut === -1 ? [] : linesAmongQuotes(lines, short, cut))];
  return { lines: kept.map((index) => lines[index] ?? ""), own: kept.map((index) => own[index] ?? "") };
}

function startsCarriedText(lines: string[], index: number): boolean {
  const [line = "", next = ""] = lines.slice(index, index + 2);
  const isHeader = SENDER.test(line) && (SECOND_HEADER.test(next) || /\S@\S/.test(line));
  return isHeader || line === SIGNATURE || DIVIDER.test(line);
}

/** How many lines the attribution that starts here takes, or zero. */
function attributionLength(lines: string[], index: number): number {
  const [line = "", next = ""] = lines.slice(index, index + 2);
  if (/[/／]lane/i.test(line)) return 0;
  if (isAttribution(line)) return 1;
  return /\d/.test(line) && !isAttribution(next) && isAttribution(`${line} ${next}`) ? 2 : 0;
}

/** "On 3 May, somebody wrote:" in any language has a date and an address, and ends in a colon. */
function isAttribution(line: string): boolean {
  if (!/[:：]$/.test(line.trimEnd()) || !DATE.test(line) || SPEECH.test(line)) return false;
  return /^On .*\bwrote:/.test(line) || /[\w.]@[\w-]+\.[\w.-]+\s?>|\*{3}@\*{3}/.test(line);
}

/** Some people write below the message. That can be told from it only where all of the message is quoted. */
function linesAmongQuotes(lines: readonly string[], short: string[], cut: number): number[] {
  const start = cut + attributionLength(short, cut);
  const rest = lines.slice(start);
  const isQuoted = QUOTE.test(rest.find((line) => line.trim() !== "") ?? "");
  if (start === cut || !isQuoted || rest.some((line) => NOTIFICATION_FOOTER.test(line))) return [];

  const written: number[] = [];
  let inQuote = false;
  for (let index = start; index < lines.length && !startsCarriedText(short, index); index++) {
    const line = lines[index] ?? "";
    // A quoted line that was wrapped in the post has lost its mark.
    inQuote = QUOTE.test(line) || (inQuote && line.trim() !== "");
    if (!inQuote) written.push(index);
  }
  return written;
}
