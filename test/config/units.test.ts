import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { nearest } from "../../src/config/suggest.ts";
import { delay, duration, periodOrZero } from "../../src/config/units.ts";

describe("a duration", () => {
  it.each([
    ["90s", 90_000],
    ["1h 30m", 5_400_000],
    ["1h30m", 5_400_000],
    ["2 hours", 7_200_000],
    ["1.5h", 5_400_000],
    ["1 Hour, 5 mins and 3 secs", 3_903_000],
    [" 250ms ", 250],
    ["2 weeks", 1_209_600_000],
  ])("reads %j", (text, milliseconds) => {
    expect(duration.parse(text)).toBe(milliseconds);
  });

  it.each([
    ["30", "has no unit. Write 30s for seconds or 30m for minutes"],
    ["soon", "is not a duration"],
    ["1h 30", "is not a duration"],
    ["1h 30x", "is not a duration"],
    ["about 5m", "is not a duration"],
    ["5-10m", "is not a duration"],
    ["", "is not a duration"],
    ["-5m", "is negative"],
    ["1,5h", "could be read in two ways"],
    ["1:30", "could be read in two ways"],
    ["1M", "could be read in two ways"],
    ["1 500 ms", "is not a duration"],
    ["5m 5m", "has the same unit twice"],
    ["25d", "is too long. The most is 24d"],
    ["0s", "is zero. Write a longer time"],
    ["9".repeat(100_000), "is not a duration"],
  ])("refuses case %#", (text, message) => {
    expect(duration.safeParse(text).error.issues[0].message).toContain(message);
  });

  it("may be zero or long only where that has a meaning", () => {
    expect([delay.parse("0"), delay.parse("0s"), periodOrZero.parse("90 days")]).toEqual([0, 0, 7_776_000_000]);
  });

  it("adds up its parts", () => {
    const parts = fc.tuple(fc.nat(99), fc.nat(99), fc.integer({ min: 1, max: 999 }), fc.constantFrom("", " "));
    const property = fc.property(parts, ([hours, minutes, seconds, gap]) => {
      const text = [`${hours}h`, `${minutes}m`, `${seconds}s`].join(gap);
      expect(duration.parse(text)).toBe(((hours * 60 + minutes) * 60 + seconds) * 1000);
    });
    fc.assert(property, { seed: 1 });
  });
});

describe("the nearest word", () => {
  const words = ["run", "retry", "stop", "idleTimeout", "timeout"];

  it.each([
    ["rnu", "run"],
    ["retyr", "retry"],
    ["STOP", "stop"],
    ["idle_timeout", "idleTimeout"],
    ["timout", "timeout"],
    ["deploy", null],
    ["", null],
  ])("to %j is %j", (word, meant) => {
    expect(nearest(word, words)).toBe(meant);
  });
});
