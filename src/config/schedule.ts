import { createRequire } from "node:module";
import type { CronExpression } from "cron-parser";
import { z } from "zod";
import { laneReference } from "./lane.ts";
import { excerpt, type Problem, quoted } from "./problems.ts";
import { nearest } from "./suggest.ts";
import { text } from "./units.ts";

const MOST_SCHEDULES = 20;
/** GitHub's limits, less some room for what Laneway puts before the body. */
const TITLE_LIMIT = 256;
const BODY_LIMIT = 60_000;

const CRON_FIELDS = 'Write the minute, hour, day of the month, month and day of the week, like "0 6 * * 1".';
const CRON_NAMES = 'Write @hourly, @daily, @weekly, @monthly or @yearly, or five fields like "0 6 * * 1".';

const scheduleName = z
  .string()
  .regex(
    /^[A-Za-z0-9][\w.-]{0,49}$/,
    "A schedule's name is up to 50 letters, digits, dashes, dots and underscores. Rename it.",
  );

const scheduleSchema = z.strictObject({
  cron: text.describe("When to open an issue, as a cron expression."),
  timezone: text.default("UTC").describe("The time zone that `cron` is read in, such as `Europe/Berlin`."),
  title: text.max(TITLE_LIMIT).describe("The issue's title."),
  body: z.string().trim().max(BODY_LIMIT).default("").describe("The issue's text, in Markdown."),
  lane: laneReference.optional().describe("The lane that takes it. By default, `defaultLane`."),
  context: z
    .enum(["retrospective"])
    .optional()
    .describe(
      "Gives the lane Laneway's report, the reviews and the failures for the time since the schedule's last issue.",
    ),
  closeIfUnchanged: z.boolean().default(true).describe("Closes the issue when its run finds nothing to change."),
});

export const schedulesSchema = z.record(scheduleName, scheduleSchema).default({});

export type Schedule = z.output<typeof scheduleSchema>;
export type Timing = Pick<Schedule, "cron" | "timezone">;

function parseCron({ cron, timezone }: Timing, from: number): CronExpression {
  // It takes 6 MB, which an App without schedules is spared.
  const { CronExpressionParser }: typeof import("cron-parser") = createRequire(import.meta.url)("cron-parser");
  // Without a seed, the library would give `H` another value at each reading.
  return CronExpressionParser.parse(cron, { tz: timezone, currentDate: from, hashSeed: "laneway" });
}

export function getNextTime(timing: Timing, after: number): number {
  return parseCron(timing, after).next().getTime();
}

export function listNextTimes(timing: Timing, after: number, count: number): number[] {
  return parseCron(timing, after)
    .take(count)
    .map((time) => time.getTime());
}

/** The latest time that has come. The last steps go forward, since only those meet a time that summer time displaces. */
export function getLatestTime(timing: Timing, now: number): number {
  const times = parseCron(timing, now + 1);
  times.prev();
  let latest = times.prev().getTime();
  for (const time of parseCron(timing, latest)) {
    if (time.getTime() > now) break;
    latest = time.getTime();
  }
  return latest;
}

/** As a clock in that zone shows it, like `Mon 2026-03-30 06:00 Europe/Berlin`. */
export function formatLocalTime(time: number, timeZone: string): string {
  const date = new Date(time);
  const weekday = date.toLocaleDateString("en-US", { timeZone, weekday: "short" });
  // Swedish writes a date and a time as ISO 8601 does.
  return `${weekday} ${date.toLocaleString("sv-SE", { timeZone }).replace(/:00$/, "")} ${timeZone}`;
}

function isTimeZone(name: string): boolean {
  try {
    new Intl.DateTimeFormat("en-US", { timeZone: name });
    // Node also takes abbreviations, and reads BST as Bangladesh's.
    return /\/|^(UTC|GMT)$/i.test(name);
  } catch {
    return false;
  }
}

function findZoneFault(name: string): string | null {
  if (isTimeZone(name)) return null;
  const zones = Intl.supportedValuesOf("timeZone");
  const meant = zones.find((zone) => zone.endsWith(`/${name.replaceAll(" ", "_")}`)) ?? nearest(name, zones);
  return `${quoted(name)} is not the name of a time zone. ${meant ? `Did you mean "${meant}"?` : 'Name one like "Europe/Berlin".'}`;
}

function findCronFault(timing: Timing): string | null {
  const { cron } = timing;
  const isName = cron.startsWith("@");
  const fields = cron.split(/\s+/).length;
  // The library would fill in the missing fields from the left, so that "0 6" meant every minute of some days.
  if (!isName && fields < 5) return `${quoted(cron)} is too short. ${CRON_FIELDS}`;
  // It would take a sixth for the second, in front, where AWS has the year at the end.
  if (fields > 5) return `${quoted(cron)} has ${fields} fields. Leave out any second or year. ${CRON_FIELDS}`;
  try {
    getNextTime(timing, Date.now());
    return null;
  } catch (error) {
    if (isName) return `${quoted(cron)} gives no times. ${CRON_NAMES}`;
    return `${quoted(cron)} gives no times (${excerpt((error as Error).message)}). ${CRON_FIELDS}`;
  }
}

export function checkSchedules(schedules: Record<string, Schedule>): Problem[] {
  const entries = Object.entries(schedules);
  if (entries.length > MOST_SCHEDULES) {
    return [{ path: ["schedules"], message: `There are ${entries.length} schedules. Keep at most ${MOST_SCHEDULES}.` }];
  }
  return entries.flatMap(([name, schedule]) => {
    const zoneFault = findZoneFault(schedule.timezone);
    const message = zoneFault ?? findCronFault(schedule);
    return message === null ? [] : { path: ["schedules", name, zoneFault ? "timezone" : "cron"], message };
  });
}
