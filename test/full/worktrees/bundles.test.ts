import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createWorld, git } from "../../worktrees/world.ts";

test("a checkpoint travels in a bundle, which is verified and moves no branch", async () => {
  const [worker, coordinator] = [createWorld(), createWorld()];
  const checkpoint = await worker.work({ "b.txt": "work" });
  const file = join(worker.root, "work.bundle");
  await worker.bundles.create(7, [checkpoint, worker.base], file, { exclude: [worker.base, "1".repeat(40)] });
  await expect(coordinator.bundles.absorb(7, file)).rejects.toThrow(/prerequisite/);
  await coordinator.clones.fetch(worker.repository, ["main"]);
  writeFileSync(`${file}.cut`, readFileSync(file).subarray(0, -30));
  await expect(coordinator.bundles.absorb(7, `${file}.cut`)).rejects.toThrow();
  expect(await coordinator.bundles.missing(7, [worker.base, checkpoint])).toEqual([checkpoint]);

  expect(await coordinator.bundles.absorb(7, file)).toEqual([checkpoint, worker.base]);

  expect(coordinator.show(checkpoint, "b.txt")).toBe("work");
  expect(coordinator.kept("received")).toContain(checkpoint);
  expect(git(coordinator.clone, "for-each-ref", "refs/heads")).toBe("");
});

test("a bundle of what the receiver already has is still a bundle", async () => {
  const { bundles, clones, repository, base, root } = createWorld();
  await clones.fetch(repository, ["main"]);

  await bundles.create(7, [base], join(root, "empty.bundle"), { exclude: [base] });

  expect(await bundles.absorb(7, join(root, "empty.bundle"))).toEqual([base]);
  await expect(bundles.missing(7, ["--all"])).rejects.toThrow(/not a commit id/);
});
