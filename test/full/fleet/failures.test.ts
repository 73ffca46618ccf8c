import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { follow } from "../../fleet/coordinator.ts";
import { eventually } from "./machines.ts";
import { startSite } from "./site.ts";

test("when the only worker dies, its step is interrupted at its last checkpoint, and another carries on", async () => {
  const site = await startSite();
  const first = await site.worker("first");
  const step = site.run(`echo half > half.txt; ${site.atGate}`);
  await site.saved(step, "half.txt");
  await first.end("SIGKILL");

  const { checkpoint, ...result } = await step.result;
  expect(result).toMatchObject({ ending: "interrupted", worker: "first" });
  expect(site.fleet.serves("script")).toBe(false);

  await site.worker("second");
  const rerun = await site.run("cp half.txt whole.txt", { start: { commit: site.world.base, checkpoint } }).result;
  expect(site.world.show(rerun.checkpoint, "whole.txt")).toBe("half");
  expect(site.starts()).toEqual([1, 2]);
});

test("a frozen worker loses its job for good, and ends its lane when it wakes", async () => {
  const site = await startSite();
  const first = await site.worker("first");
  const pidFile = join(site.world.root, "pid");
  const step = site.run(`echo $$ > '${pidFile}'; echo half > half.txt; ${site.atGate}`);
  await site.saved(step, "half.txt");
  first.signal("SIGSTOP");
  await site.worker("second");
  expect((await step.result).ending).toBe("interrupted");

  await eventually(() => expect(site.fleet.workers().map(({ name }) => name)).toEqual(["second"]));

  const heard = [site.logOf(step.job), step.events.length];
  first.signal("SIGCONT");
  await first.said("The coordinator did not take a result");
  expect(() => process.kill(Number(readFileSync(pidFile, "utf8")), 0)).toThrow("ESRCH");
  expect([site.logOf(step.job), step.events.length]).toEqual(heard);
  expect(site.starts()).toEqual([1]);
});

test.each(["SIGTERM", "SIGKILL"] as const)("a worker that is restarted with %s hands back its work", async (signal) => {
  const site = await startSite();
  const first = await site.worker("first");
  const step = site.run(`echo half > half.txt; echo waiting; ${site.atGate}`);
  await eventually(() => expect(site.logOf(step.job)).toContain("waiting\n"));
  await first.end(signal);
  await site.worker("first");

  const result = await step.result;
  expect(result.ending).toBe("interrupted");
  expect(result.detail).not.toContain("was lost");
  expect(site.world.show(result.checkpoint, "half.txt")).toBe("half");
  expect(site.starts()).toEqual([1]);
});

test("when Redis comes back empty, a running step goes on without its lock and a queued one still runs", async () => {
  const site = await startSite();
  await site.worker("first");
  const running = site.run(`echo half > half.txt; ${site.atGate}`);
  await site.saved(running, "half.txt");
  const queued = site.run("true");
  await site.redis.kill();
  await eventually(() => expect(site.fleet.serves("script")).toBe(false));
  const meanwhile = site.run("true");
  await site.redis.startEmpty();

  await site.worker("second");
  // To queue this one again, the coordinator has looked at each job, and found the lock gone.
  await meanwhile.result;
  site.openGate();
  expect((await running.result).ending).toBe("completed");
  expect(site.world.show((await running.result).checkpoint, "half.txt")).toBe("half");
  expect([(await queued.result).ending, (await meanwhile.result).ending]).toEqual(["completed", "completed"]);
  expect(site.starts().sort()).toEqual([1, 2, 3]);
});

test("a step that finishes while Redis is away counts", async () => {
  const site = await startSite();
  await site.worker("first");
  const step = site.run(`echo half > half.txt; ${site.atGate}`);
  await site.saved(step, "half.txt");
  await site.redis.kill();
  site.openGate();
  expect((await step.result).ending).toBe("completed");
});

test("a restarted coordinator takes up steps that are running, finished or queued, and none runs twice", async () => {
  const site = await startSite();
  await site.worker("first", 2);
  const done = join(site.world.root, "done");
  const finishing = site.run(`echo a > first.txt; ${site.atGate}; echo b > late.txt; echo unheard; touch '${done}'`);
  const running = site.run(
    `echo a > first.txt; while [ -e '${site.world.remote}' ] && [ ! -e '${done}.2' ]; do sleep 0.05; done`,
  );
  await Promise.all([site.saved(finishing, "first.txt"), site.saved(running, "first.txt")]);
  const queued = site.run(`touch '${done}.2'`);

  await site.fleet.close();
  site.openGate();
  await eventually(() => readFileSync(done));
  await site.reopen();
  const recovered = [finishing, running, queued].map(({ job }) => follow(site.fleet, job, "recover").result);
  const results = await Promise.all(recovered);

  expect(results.map(({ ending }) => ending)).toEqual(["completed", "completed", "completed"]);
  expect(site.world.show(results[0]?.checkpoint ?? null, "late.txt")).toBe("b");
  expect(site.logOf(finishing.job)).toContain("unheard\n");
  expect(site.starts().sort()).toEqual([1, 2, 3]);
});

test.each(["kill", "freeze"] as const)("with Redis down (%s), a stop and SIGTERM still end steps", async (outage) => {
  const site = await startSite();
  const [dead, alive] = [await site.worker("dead"), await site.worker("alive", 2)];
  const steps = [1, 2, 3].map(() => site.run(`echo half > half.txt; ${site.atGate}`));
  for (const step of steps) await site.saved(step, "half.txt");
  const on = (name: string) => steps.filter(({ events }) => events.some((event) => event.worker === name));
  const [[orphaned], [stopped, terminated]] = [on("dead"), on("alive")];
  const queued = site.run("true");
  await site.redis[outage]();
  await dead.end("SIGKILL");

  for (const { job } of [orphaned, stopped, queued]) site.fleet.stop(job.id, "stopped");
  expect((await queued.result).ending).toBe("stopped");
  expect(await stopped.result).toMatchObject({ ending: "stopped", detail: "It was told to stop." });
  expect((await alive.end("SIGTERM")).exitCode).toBe(0);
  expect((await terminated.result).ending).toBe("interrupted");
  expect(await orphaned.result).toMatchObject({ ending: "stopped", detail: expect.stringContaining("was lost") });
  for (const { result } of steps) expect(site.world.show((await result).checkpoint, "half.txt")).toBe("half");
  await site.fleet.close();
});
