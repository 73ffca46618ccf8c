import parseDuration from "parse-duration";
import { z } from "zod";
import { NO_BREAK_SPACE, quoted } from "./problems.ts";

const DAY_MS = 86_400_000;

/** Node's timers overflow a little past 24 days, and then fire at once. */
const MAX_TIMER_DAYS = 24;

/** Ten years: as good as for ever, and still a date. */
const MAX_PERIOD_DAYS = 3650;

const EXAMPLES = "Write it like 90s, 30m or 1h 30m.";

// The library skips what it does not understand, so "1h 30x" would be an hour. Only these forms reach it.
const TERM = /(\d+(?:\.\d+)?|\.\d+)\s*([a-z]+)(?:\s*,)?\s*(?:and\s+)?/gi;

interface Bounds {
  zero: boolean;
  maxDays: number;
}

function unreadable(text: string): string | null {
  if (/^[\d.]+$/.test(text)) return `has no unit. Write ${text}s for seconds or ${text}m for minutes.`;
  if (text.startsWith("-")) return `is negative. ${EXAMPLES}`;
  if (/\d[,:]\d|\d\s*M\b/.test(text)) return `could be read in two ways. ${EXAMPLES}`;

  const units = [...text.matchAll(TERM)].map((term) => parseDuration(`1${term[2]}`));
  const onlyTerms = units.length > 0 && text.replace(TERM, "") === "";
  if (!onlyTerms || units.includes(null)) return `is not a duration. ${EXAMPLES}`;
  if (new Set(units).size < units.length) return `has the same unit twice. ${EXAMPLES}`;
  return null;
}

function outOfBounds(milliseconds: number, bounds: Bounds): string | null {
  if (milliseconds === 0 && !bounds.zero) return "is zero. Write a longer time, such as 30s.";
  if (milliseconds > bounds.maxDays * DAY_MS) return `is too long. The most is ${bounds.maxDays}d.`;
  return null;
}

/** Longer than any duration that a person writes out in words. */
const MAX_LENGTH = 60;

function durationWithin(bounds: Bounds): z.ZodType<number, string> {
  return z
    .string()
    .trim()
    .max(MAX_LENGTH, `This is not a duration. ${EXAMPLES}`)
    .meta({ title: "duration" })
    .transform((text, context) => {
      const milliseconds = Math.round(parseDuration(text) ?? 0);
      const fault = (text === "0" ? null : unreadable(text)) ?? outOfBounds(milliseconds, bounds);
      if (fault !== null) context.addIssue({ code: "custom", message: `${quoted(text)} ${fault}` });
      return milliseconds;
    });
}

/** A length of time as people write it, in milliseconds: above zero, and short enough for a timer. */
export const duration = durationWithin({ zero: false, maxDays: MAX_TIMER_DAYS });

/** A wait, which zero switches off. */
export const delay = durationWithin({ zero: true, maxDays: MAX_TIMER_DAYS });

/** A length that is compared with the calendar or with a total, and so may be long. */
export const period = durationWithin({ zero: false, maxDays: MAX_PERIOD_DAYS });

export const periodOrZero = durationWithin({ zero: true, maxDays: MAX_PERIOD_DAYS });

export const count = z.int().positive();

export const text = z.string().trim().min(1);

/** A shell would take what a web page or a word processor puts in for part of a word. */
export const shellCommand = text
  .refine((command) => !command.includes("\u00a0"), NO_BREAK_SPACE)
  .refine((command) => !/^[“‘]/.test(command), "This starts with a curly quote. Use straight quotes, or none.");

/** Nothing expands a variable, so `$HOME/data` would make a folder called `$HOME`. */
export const hostPath = text.refine(
  (path) => !/(^|\/)\$[{\w]/.test(path),
  'A variable in a path is not expanded. Write the path out, with "~/" for your home.',
);

export const webAddress = z.url({
  protocol: /^https?$/,
  error: "Write a whole address, starting https:// or http://.",
});
