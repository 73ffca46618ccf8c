import { getLatestTime, getNextTime, type Schedule } from "../config/schedule.ts";
import { readScheduleMarker } from "./messages/scheduled-issue.ts";
import type { Repository } from "./model/repository.ts";
import type { OwnIssue, ScheduleOrigin, ScheduleRecord } from "./model/schedule.ts";

// Which of a schedule's times get an issue. The record says when to look, and GitHub says what has been opened.

const FIRST_RETROSPECTIVE_MS = 30 * 24 * 3_600_000;
/** For this long, an issue that GitHub does not list may be too new, and not deleted. */
const LONGEST_LAG_MS = 60_000;
const MOST_EARLY_TIMES = 100;

/** The records that the repository's file now calls for, given those that there are. */
export function syncRecords({ id, config }: Repository, known: ScheduleRecord[], now: number): ScheduleRecord[] {
  const removed = known.filter(({ name, dueAt }) => dueAt !== null && !Object.hasOwn(config.schedules, name));
  const present = Object.entries(config.schedules).map(([name, { cron, timezone, title }]): ScheduleRecord => {
    const timing = `${cron} ${timezone}`;
    const own = known.find((record) => record.name === name);
    const before = own && own.dueAt !== null ? own : (removed.find((record) => record.title === title) ?? own);
    const record = {
      last: null,
      skipped: null,
      early: [],
      openedAt: 0,
      ...before,
      repositoryId: id,
      name,
      timing,
      title,
    };
    // New times count from now. It is due at once all the same, since GitHub may know of an issue that the store lacks.
    const isUnchanged = before?.timing === timing && before.dueAt !== null;
    return { ...record, since: isUnchanged ? before.since : now, dueAt: isUnchanged ? before.dueAt : now };
  });
  return [...present, ...removed.map((record) => ({ ...record, dueAt: null }))];
}

/** The time that an issue is for, if it is this schedule's. The last one may have another name, or no marker left. */
function getTime({ name, last }: ScheduleRecord, { number, body }: OwnIssue): number | null {
  if (number === last?.issue) return last.time;
  const origin = readScheduleMarker(body);
  return origin?.name === name ? origin.time : null;
}

/** Whether a list of the App's issues, newest first, has said all that matters once it has reached this one. */
export function endsSearch(record: ScheduleRecord, issue: OwnIssue, now: number): boolean {
  const time = getTime(record, issue);
  return time !== null && time <= now && issue.number <= (record.last?.issue ?? issue.number);
}

export interface SchedulePlan {
  /** As it will be once the issue is open, apart from that issue. */
  record: ScheduleRecord;
  opens: ScheduleOrigin | null;
}

/** What to do about a schedule that is due. Of the times that have passed since the last look, only the latest counts. */
export function planSchedule(
  before: ScheduleRecord,
  schedule: Schedule,
  listed: OwnIssue[],
  now: number,
): SchedulePlan {
  const issues = listed.flatMap((issue) => {
    const time = getTime(before, issue);
    return time === null ? [] : { ...issue, time };
  });
  // After a lost reply or a lost store, GitHub is ahead of the record. A second issue for the same time is only a copy.
  const found = issues.find(({ number, time }) => number > (before.last?.issue ?? 0) && time !== before.last?.time);
  const last = found ? { issue: found.number, time: found.time } : before.last;
  const served = [...new Set([...before.early, ...issues.map(({ time }) => time)])];
  const early = served.filter((time) => time > now || before.early.includes(time)).slice(-MOST_EARLY_TIMES);
  const skipped = found ? null : before.skipped;
  const record = { ...before, last, skipped, early, since: now, dueAt: getNextTime(schedule, now) };

  const time = getLatestTime(schedule, now);
  // GitHub's clock tells an issue that was opened for a later time from one that a fast clock opened too early.
  const isOvertaken = issues.some((issue) => Math.min(issue.time, issue.createdAt) > time);
  const isServed = time === last?.time || served.includes(time) || isOvertaken;
  if (isServed || time <= Math.min(before.since, found?.time ?? before.since)) return { record, opens: null };
  const isUnlisted = !issues.some(({ number }) => number === last?.issue);
  const isTooNew = isUnlisted && Math.abs(now - before.openedAt) < LONGEST_LAG_MS;
  if (isTooNew || issues.some(({ isOpen }) => isOpen)) return { record: { ...record, skipped: time }, opens: null };

  const { lane = null, closeIfUnchanged, context } = schedule;
  const since = findRetrospectiveStart(schedule, last, time);
  const opens = { name: before.name, time, lane, closeIfUnchanged, retrospectiveSince: context ? since : null };
  return { record: { ...record, skipped: null, openedAt: now }, opens };
}

/** Where the period starts that the issue for `time` looks back on. */
export function findRetrospectiveStart(schedule: Schedule, last: ScheduleRecord["last"], time: number): number {
  return Math.min(last?.time ?? time - FIRST_RETROSPECTIVE_MS, getLatestTime(schedule, time - 1));
}
