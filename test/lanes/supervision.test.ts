import { statSync } from "node:fs";
import { expect, onTestFinished, test, vi } from "vitest";
import { watchDeadlines } from "../../src/lanes/process/deadlines.ts";
import { fakeSleep } from "../support/sleep.ts";
import { survivors } from "./processes.ts";
import { createWorld, script } from "./world.ts";

const DETACHED = `node -e 'const child = require("child_process").spawn("sleep", ["600"], { detached: true, stdio: "inherit" }); child.unref(); console.log(child.pid)'`;

test("a lane leaves nothing behind, whatever holds its pipes or left its session", async () => {
  const world = await createWorld(
    script(`sleep 600 & echo $! > pids; env -i /bin/sleep 600 & echo $! >> pids; ${DETACHED} >> pids`),
  );
  expect((await world.run()).ending).toBe("completed");
  expect(world.read("pids")).toMatch(/^(\d+\n){3}$/);
  expect(await survivors(world.read("pids"))).toEqual([]);
});

test("a lane that ignores SIGTERM is stopped all the same, with its work saved", async () => {
  const world = await createWorld(script("trap '' TERM; sleep 600 & echo $$ $! > new; mv new pids; wait"));
  const running = world.run();
  await world.untilWritten("pids");
  expect(await survivors(world.read("pids"))).toHaveLength(2);

  world.runner.stop("job-1", "stopped");
  const result = await running;
  expect(result.ending).toBe("stopped");
  expect(world.changed(result.checkpoint)).toEqual(["pids"]);
  expect(await survivors(world.read("pids"))).toEqual([]);
});

test("a lane that was steered has only the rest of its time, and is told all that a conversation would know", async () => {
  const world = await createWorld(script("cat > task; sleep 600"));
  const task = "Earlier.\n\nNow.";
  const result = await world.run({ task, repeated: "Earlier.", timeoutMs: 600_000, usedMs: 599_000 });
  expect(result).toMatchObject({ ending: "timed-out", detail: "It was still running at its time limit of 10m." });
  expect(world.read("task")).toContain(task);
});

test("a lane stopped before it starts never runs", async () => {
  const world = await createWorld(script("echo ran"));
  const running = world.run();
  world.runner.stop("job-1", "stopped");
  expect(await running).toMatchObject({ ending: "stopped", logTail: "" });
});

test.for([
  ["trap '' TERM; kill 0; echo done", "completed"],
  ["sleep 600 & kill -9 0", "failed"],
])("a lane that signals its whole group with `%s` is %s", async ([text, ending]) => {
  const world = await createWorld(script(text));
  expect((await world.run()).ending).toBe(ending);
});

test("a silent lane is idle, but not one that changes files", async () => {
  const silent = await createWorld(script("exec >&- 2>&-; sleep 600"));
  const busy = await createWorld(script("mkdir -p deep/er; while :; do echo >> deep/er/file; sleep 0.05; done"));
  const [idle, late] = await Promise.all([
    silent.run({ idleTimeoutMs: 300 }),
    busy.run({ idleTimeoutMs: 1000, timeoutMs: 1800 }),
  ]);
  expect(idle).toMatchObject({ ending: "timed-out", detail: expect.stringContaining("idle for 0.3s") });
  expect(late).toMatchObject({ ending: "timed-out", detail: expect.stringContaining("time limit of 1.8s") });
});

test("neither sleep nor a jump of the clock ends a lane or counts as its time, and a failure after sleep is not its own", async () => {
  const sleep = fakeSleep();
  const untilWoken = "echo > started; until [ -e woken ]; do sleep 0.05; done";
  const worlds = await Promise.all([untilWoken, `${untilWoken}; exit 1`].map((text) => createWorld(script(text))));
  const running = worlds.map((world) => world.run({ timeoutMs: 600_000, idleTimeoutMs: 600_000 }));
  for (const world of worlds) await world.untilWritten("started");
  sleep(3_600_000);
  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 365 * 86_400_000, shouldAdvanceTime: true });
  onTestFinished(() => void vi.useRealTimers());
  const deadlines = { timeoutMs: 250, idleTimeoutMs: 60_000, countOutput: () => 0, measureUnchanged: async () => 0 };
  // The lanes' own deadlines are looked at meanwhile.
  await watchDeadlines(deadlines, new AbortController().signal);
  for (const world of worlds) world.write("woken");

  const [unharmed, failed] = await Promise.all(running);
  expect(unharmed.ending).toBe("completed");
  expect(unharmed.seconds).toBeLessThan(600);
  expect(failed).toMatchObject({ ending: "interrupted", detail: "The machine slept while this step ran." });
});

test("a flood of output leaves a small log with both its ends", async () => {
  const world = await createWorld(
    script("echo first; yes a line | head -c 20000000; head -c 9000000 /dev/zero | tr '\\0' x; echo ' last'"),
  );
  const result = await world.run();
  expect(result.logTail).toMatch(/last$/);
  expect(statSync(world.logs.path("run-1")).size).toBeLessThan(9_000_000);
  expect(world.log().slice(0, 200)).toContain("first");
  expect(world.log().slice(-200)).toContain("last");
});
