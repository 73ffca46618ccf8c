import { existsSync, mkdirSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { getJobsFolder } from "../../src/lanes/job/context.ts";
import { Journal, pruneJournals } from "../../src/lanes/job/journal.ts";
import { crashWhen, untilLaneExited } from "./crash.ts";
import { survivors } from "./processes.ts";
import { createWorld, script, startRunner } from "./world.ts";

/** A program that prints OpenCode's events, and waits in the middle until the file `go` exists. */
function pausingAgent(root: string) {
  const tokens = { input: 60, output: 20, cache: { read: 40, write: 0 } };
  const print = (event: object) => `echo '${JSON.stringify(event)}'`;
  const lines = [
    "#!/bin/sh",
    "echo $$ > pid",
    print({ type: "step_start", sessionID: "ses_1" }),
    print({ type: "step_finish", part: { reason: "tool-calls", tokens } }),
    `until [ -e ${root}/go ]; do sleep 0.02; done`,
    "yes 'some chatter' | head -n 20000 >&2; echo late > late.txt",
    print({ type: "text", part: { text: "Finished." } }),
    print({ type: "step_finish", part: { reason: "stop", tokens } }),
  ];
  writeFileSync(join(root, "agent"), lines.join("\n"), { mode: 0o755 });
  return { agent: "opencode", program: "./agent" };
}

const hasSpent = (events: string) => events.includes('"inputTokens":100');

test("a lane that survived a crash is ended, and its work, usage and conversation are kept", async () => {
  const world = await createWorld(pausingAgent);
  const job = world.job();
  await crashWhen(world, job, hasSpent);
  expect(await survivors(world.read("pid"))).toHaveLength(1);

  const result = await world.runner.recover(job, world.listener);
  expect(result).toMatchObject({ ending: "interrupted", usage: { inputTokens: 100 }, conversation: { id: "ses_1" } });
  expect(result.seconds).toBeGreaterThan(0);
  expect(world.changed(result.checkpoint)).toEqual(["pid"]);
  expect(await survivors(world.read("pid"))).toEqual([]);
});

test("a lane that finished while the server was down has its real result", async () => {
  const world = await createWorld(pausingAgent);
  const job = world.job();
  await crashWhen(world, job, hasSpent);
  writeFileSync(join(world.root, "go"), "");
  await untilLaneExited(world, job);
  // As if the crashed process's clock had been an hour behind.
  const journal = new Journal(join(getJobsFolder(world.services.config), job.id));
  journal.load();
  journal.record({ startedAt: Date.now() - 3_600_000, launchedAt: Date.now() - 3_600_000 });

  const result = await world.runner.recover(job, world.listener);
  expect(result).toMatchObject({ ending: "completed", report: { summary: "Finished." }, usage: { inputTokens: 200 } });
  expect(result.seconds).toBeLessThan(job.work.timeoutMs / 1000);
  expect(world.changed(result.checkpoint)).toEqual(["late.txt", "pid"]);
});

test("a set-up that survived a crash is ended, and leaves no work", async () => {
  const world = await createWorld(script("true"));
  const job = world.job({}, { setup: { command: "echo $$ > new; mv new pid; sleep 600", timeoutMs: 60_000 } });
  await crashWhen(world, job, () => existsSync(join(world.path, "pid")));
  const pid = world.read("pid");

  expect(await world.runner.recover(job, world.listener)).toMatchObject({ ending: "interrupted", checkpoint: null });
  expect(await survivors(pid)).toEqual([]);
});

test("a result that was never stored is given again, and a job that never began is interrupted", async () => {
  const world = await createWorld(script("echo > b.txt; exit 4"));
  const job = world.job();
  const result = await world.runner.run(job, world.listener);
  const { runner } = await startRunner(world.root);

  expect(await runner.recover(job, world.listener)).toEqual(result);
  expect((await runner.recover(world.job(), world.listener)).ending).toBe("interrupted");
});

test("only old journals of finished steps are pruned", async () => {
  const { root } = await createWorld(script("true"));
  const steps = join(root, "steps");
  for (const name of ["old", "live", "new"]) mkdirSync(join(steps, name), { recursive: true });
  for (const name of ["old", "live"]) utimesSync(join(steps, name), 0, 0);

  await pruneJournals(steps, (jobId) => jobId === "live");
  expect(["old", "live", "new"].filter((name) => existsSync(join(steps, name)))).toEqual(["live", "new"]);
});
