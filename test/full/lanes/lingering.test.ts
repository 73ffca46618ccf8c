import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { crashWhen } from "../../lanes/crash.ts";
import { createWorld } from "../../lanes/world.ts";

/** A program that prints Claude Code's final event, and then does not exit. */
function lingeringAgent(root: string) {
  const final = JSON.stringify({ type: "result", subtype: "success", is_error: false });
  writeFileSync(join(root, "agent"), `#!/bin/sh\necho '${final}'; touch finished; sleep 600\n`, { mode: 0o755 });
  return { agent: "claude-code", program: "./agent" };
}

test("an agent that has finished but not exited is completed after a crash", async () => {
  const world = await createWorld(lingeringAgent);
  const job = world.job();
  await crashWhen(world, job, () => existsSync(join(world.path, "finished")));

  const result = await world.runner.recover(job, world.listener);
  expect([result.ending, world.changed(result.checkpoint)]).toEqual(["completed", ["finished"]]);
});

test.for([
  ["interrupted", "completed"],
  ["stopped", "stopped"],
] as const)("an agent that has finished but not exited, once %s, is %s", async ([order, ending]) => {
  const world = await createWorld(lingeringAgent);
  const running = world.run();
  await world.untilWritten("finished");
  world.runner.stop("job-1", order);

  expect((await running).ending).toBe(ending);
});
