import { afterEach, beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { Clock } from "../src/clock.ts";
import { ClockKeeper } from "../src/clock-keeper.ts";
import { createSender } from "../src/github/transport/request.ts";
import { findServerTime } from "../src/store/saved-clock.ts";
import { fakeSleep } from "./support/sleep.ts";

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;
const YEAR = 365 * 24 * HOUR;
const TRUE_TIME = Date.parse("2026-03-02T12:00:00.250Z");

beforeEach(() => void vi.useFakeTimers({ now: TRUE_TIME }));
afterEach(() => void vi.useRealTimers());

const jump = (ms) => vi.setSystemTime(Date.now() + ms);
const header = (time) => new Date(time).toUTCString();

function keepClock() {
  const clock = new Clock();
  const lines = [];
  const record = (line) => void lines.push(line);
  const keeper = new ClockKeeper("GitHub", { info: record, warn: record }, clock);
  onTestFinished(() => keeper.close());
  return { clock, keeper, lines };
}

test.for([
  [5 * MINUTE, "5 minutes ahead of"],
  [-5 * MINUTE, "5 minutes behind"],
  [YEAR, "365 days ahead of"],
  [-YEAR, "365 days behind"],
])("a jump of %i ms moves no time, and is logged once, as is its end", ([ms, words]) => {
  const { clock, lines } = keepClock();
  const elapsed = clock.startStopwatch();
  jump(ms);
  vi.advanceTimersByTime(5000);
  expect([clock.now(), elapsed(), clock.slept()]).toEqual([TRUE_TIME + 5000, 5000, 0]);
  expect(clock.earliest()).toBe(TRUE_TIME + 5000 + Math.min(ms, 0));

  jump(-ms);
  vi.advanceTimersByTime(5000);
  expect(lines).toEqual([
    expect.stringContaining(`This machine's clock is ${words} GitHub's. Laneway goes by GitHub's time instead. Set`),
    "This machine's clock agrees with GitHub's again.",
  ]);
});

test.for([YEAR, -YEAR, 5 * MINUTE, -10_000])("a clock that starts %i ms off is set by the first reply", (ms) => {
  jump(ms);
  const { clock, keeper, lines } = keepClock();
  keeper.takeDate(header(TRUE_TIME), 100);
  expect(clock.now()).toBe(TRUE_TIME - 250);
  vi.advanceTimersByTime(750);
  keeper.takeDate(header(TRUE_TIME + 750), 100);
  expect(clock.now()).toBe(TRUE_TIME + 750);
  expect(lines).toHaveLength(Math.abs(ms) > MINUTE ? 1 : 0);
});

test("a header's whole seconds, a slow reply and a missing date leave a right clock as it is", () => {
  const { clock, keeper } = keepClock();
  for (const date of [null, "soon"]) keeper.takeDate(date, 0);
  expect(keeper.isConfirmed).toBe(false);
  keeper.takeDate(header(TRUE_TIME - 800), 0);
  keeper.takeDate(header(TRUE_TIME - 20_000), 20_000);
  expect([clock.now(), keeper.isConfirmed]).toEqual([TRUE_TIME, true]);
});

test("a jump that GitHub confirms, as when a virtual machine is resumed, is followed exactly", () => {
  const { clock, keeper } = keepClock();
  jump(HOUR);
  keeper.takeDate(header(TRUE_TIME + HOUR), 100);
  expect([clock.now(), clock.skew()]).toEqual([TRUE_TIME + HOUR, 0]);
});

test("a stray date or a cache's moves nothing, and another time is followed once every reply has kept to it", () => {
  const { clock, keeper } = keepClock();
  function answer(...dates) {
    for (const date of dates) {
      vi.advanceTimersByTime(5000);
      keeper.takeDate(header(date()), 100);
    }
    return clock.skew();
  }
  const [right, fast, cached] = [() => Date.now(), () => Date.now() + YEAR, () => TRUE_TIME - MINUTE];
  expect(answer(right, fast)).toBe(0);
  expect(answer(right, fast, fast, right, fast)).toBe(0);
  expect(answer(cached, cached, cached, cached)).toBe(0);
  expect(answer(fast, fast, fast)).toBe(250 - YEAR);
  expect(answer(right)).toBe(0);
});

test("the date of a gateway's error is not taken for GitHub's", async () => {
  const onDate = vi.fn();
  for (const status of [502, 304]) {
    const response = { status, headers: { date: `of ${status}` }, data: "" };
    await createSender(() => Promise.reject({ response }), onDate)("GET /app", {});
  }
  expect(onDate.mock.calls).toEqual([["of 304", 0]]);
});

test("sleep moves the date on with no word from GitHub, and counts on no stopwatch", () => {
  const sleep = fakeSleep();
  const { clock, lines } = keepClock();
  const elapsed = clock.startStopwatch();
  sleep(8 * HOUR);
  jump(8 * HOUR);
  vi.advanceTimersByTime(1000);
  expect(Math.abs(clock.now() - Date.now())).toBeLessThan(2000);
  expect(elapsed()).toBe(1000);
  expect(lines).toEqual(["This machine slept for 8 hours. No time limit or budget counts that."]);
});

test("a command takes the server's time for as long as the saved one can still be true", () => {
  const saved = { at: TRUE_TIME, skew: YEAR, apiUrl: "" };
  jump(YEAR + MINUTE);
  expect(findServerTime(saved)).toBe(TRUE_TIME + MINUTE);
  jump(5 * MINUTE);
  expect(findServerTime(saved)).toBeNull();
  jump(-YEAR);
  expect(findServerTime(saved)).toBeNull();
});
