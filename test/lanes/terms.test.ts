import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { createWorld, script } from "./world.ts";

test("a run whose lane was mended meanwhile does not pause it, and goes on with the new settings", async () => {
  const { config, runner, job, listener } = await createWorld({ agent: "command", command: ["no-such-program"] });
  const first = runner.run(job(), listener);
  config.lanes = { worker: { ...config.lanes.worker, ...script("true") } };
  expect((await first).ending).toBe("interrupted");
  expect((await runner.run(job(), listener)).ending).toBe("completed");
});

test("a job ends in its own folder after its lane and grants are removed, and says that it had those", async () => {
  const lane = (root) =>
    script("touch begun; until [ -e go ]; do sleep 0.02; done", { workspace: "dir", dir: join(root, "own") });
  const settings = () => ({ repositories: { "acme/shop": { network: true } } });
  const { config, runner, job, listener } = await createWorld(lane, { settings });
  const { dir } = config.lanes.worker;
  mkdirSync(dir);
  const workspace = { repositoryId: 7, key: "worker", kind: "dir" };
  const result = runner.run(job({}, { workspace, start: null }), listener);
  await vi.waitUntil(() => existsSync(join(dir, "begun")), { timeout: 60_000 });
  Object.assign(config, { lanes: {}, repositories: {} });
  writeFileSync(join(dir, "go"), "");
  expect(await result).toMatchObject({ ending: "completed", hadEarlierGrants: true });
});
