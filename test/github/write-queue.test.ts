import { Octokit } from "@octokit/rest";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { z } from "zod";
import { Client } from "../../src/github/transport/client.ts";

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;
const ok = { status: 200, headers: {}, data: {} };

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

function clientWith(pace = {}, answer = () => ok) {
  const start = Date.now();
  const sent = [];
  async function wire(route) {
    sent.push({ route, at: Date.now() - start });
    return answer(route);
  }
  const client = new Client(wire, {
    octokit: new Octokit(),
    closed: new AbortController().signal,
    pace: { writeGap: 0, writesPerMinute: 80, writesPerHour: 500, windowDivisor: 1, ...pace },
  });
  const write = (priority, count = 1) => Array.from({ length: count }, () => client.rest(priority, {}, priority));
  return { client, sent, write };
}

test("writes go a gap apart, the most urgent first", async () => {
  const { sent, write } = clientWith({ writeGap: 1000 });
  for (const priority of ["state", "progress", "state", "reply", "handoff"]) write(priority);
  await vi.runAllTimersAsync();
  expect(sent.map(({ route }) => route)).toEqual(["state", "handoff", "reply", "state", "progress"]);
  expect(sent.map(({ at }) => at)).toEqual([0, 1000, 2000, 3000, 4000]);
});

test("a slow write holds up other writes, and no read", async () => {
  const { client, sent, write } = clientWith({}, (route) => (route === "state" ? new Promise(() => {}) : ok));
  write("state");
  write("handoff");
  await client.rest("read");
  expect(sent.map(({ route }) => route).sort()).toEqual(["read", "state"]);
});

test.each([1, 60])("a burst stays inside both windows, divided by %i", async (windowDivisor) => {
  const { sent, write } = clientWith({ windowDivisor });
  write("handoff", 1100);
  await vi.runAllTimersAsync();
  const shortestSpan = (count) => Math.min(...sent.slice(count).map(({ at }, index) => at - sent[index].at));
  expect(sent).toHaveLength(1100);
  expect([shortestSpan(80), shortestSpan(500)]).toEqual([MINUTE / windowDivisor, HOUR / windowDivisor]);
});

test("lesser writes leave the rest of the hour to the more urgent", async () => {
  const { client, sent, write } = clientWith({ writesPerMinute: 1000, writesPerHour: 100 });
  for (const [priority, share] of Object.entries({ progress: 50, state: 70, reply: 85, handoff: 100 })) {
    expect(client.writes.delay(priority)).toBe(0);
    write(priority, 100);
    await vi.advanceTimersByTimeAsync(0);
    expect(sent).toHaveLength(share);
    expect(client.writes.delay(priority)).toBe(HOUR);
  }
  expect(client.writes.usage()).toEqual({ writesLastMinute: 100, writesLastHour: 100 });
});

test("the delay runs down, and a failed write counts", async () => {
  const { client, write } = clientWith({ writesPerMinute: 2 }, () => ({ ...ok, status: 502 }));
  await Promise.allSettled(write("state", 2));
  await vi.advanceTimersByTimeAsync(20_000);
  expect(client.writes.delay("handoff")).toBe(40_000);
});

test("a limit that names no time waits longer each time it recurs", async () => {
  const { sent, write } = clientWith({}, () => ({ ...ok, status: 429 }));
  const writes = Promise.allSettled(write("handoff", 4));
  await vi.runAllTimersAsync();
  await writes;
  expect(sent.map(({ at }) => at / MINUTE)).toEqual([0, 1, 3, 7]);
});

test.for([-5 * MINUTE, 365 * 24 * HOUR])(
  "writes and queries keep their pace when the clock jumps by %i ms",
  async (ms) => {
    const { client, sent, write } = clientWith({ writeGap: 1000 }, () => ({ ...ok, data: { data: {} } }));
    const ask = () => client.graphql({ document: "{}", reply: z.object({}) }, {});
    await Promise.all([...write("state"), ask(), ask()]);
    await vi.advanceTimersByTimeAsync(10);
    vi.setSystemTime(Date.now() + ms);
    write("state", 2);
    ask();
    await vi.advanceTimersByTimeAsync(2000);
    expect(sent.slice(3).map(({ at }) => at - ms)).toEqual([30, 1000, 2000]);
  },
);
