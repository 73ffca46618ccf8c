import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { Shelf } from "../../src/fleet/worker/shelf.ts";
import { createWorld, write } from "../worktrees/world.ts";
import { SILENT } from "./coordinator.ts";

test("a worktree goes once it is idle and the coordinator has its files, and not before", async () => {
  const world = createWorld();
  const shelfWith = (settings: object) =>
    new Shelf({ ...world.config, minFreeDiskMb: 0, ...settings }, world.workspaces, SILENT);
  const shelf = shelfWith({ retention: 0 });
  const job = world.job();
  const path = world.workspaces.path(job.workspace);

  const checkpoint = await shelf.use(job, async () => {
    const opened = await world.open(job);
    await shelf.tidy();
    expect(existsSync(path), "in use").toBe(true);
    write(path, { "b.txt": "b\n" });
    return String(await opened.checkpoint());
  });
  await shelf.tidy();
  expect(existsSync(path), "not uploaded").toBe(true);

  shelf.noteUploaded(job, checkpoint);
  await shelfWith({ retention: 60_000 }).tidy();
  expect(existsSync(path), "within retention").toBe(true);
  await shelf.tidy();
  expect(existsSync(path)).toBe(false);
});

test("a full disk cuts retention short", async () => {
  const world = createWorld();
  const shelf = new Shelf({ ...world.config, minFreeDiskMb: Number.MAX_SAFE_INTEGER }, world.workspaces, SILENT);
  const job = world.job();
  const { path } = await shelf.use(job, () => world.open(job));
  await shelf.tidy();
  expect(existsSync(path)).toBe(false);
});
