// Loaded into the server before its own code. A timer that is due every few milliseconds cannot fire while something
// else holds the thread, so the longest gap between two of its turns is the longest hold.

import { readFileSync } from "node:fs";

const EVERY_MS = 10;

/** `process.cpuUsage` would count the other threads too. */
function readClocks() {
  const processor = Number.parseInt(readFileSync("/proc/thread-self/schedstat", "utf8"), 10) / 1e6;
  return { wall: performance.now(), processor, busy: performance.eventLoopUtilization().active };
}

let first = readClocks();
let last = first;
let longest = { wall: 0, processor: 0 };

function takeTurn() {
  const now = readClocks();
  for (const clock of ["wall", "processor"]) longest[clock] = Math.max(longest[clock], now[clock] - last[clock]);
  last = now;
}

setInterval(takeTurn, EVERY_MS).unref();

// Each message is answered with the figures since the one before.
process.on("message", () => {
  takeTurn();
  const total = { wall: last.busy - first.busy, processor: last.processor - first.processor };
  process.send({ longest, total });
  first = last;
  longest = { wall: 0, processor: 0 };
});
process.channel.unref();
