import { execFileSync } from "node:child_process";
import { chmodSync, existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { createWorld, git, write } from "../../worktrees/world.ts";

const NOBODY = 65_534;

test("a file whose name is not UTF-8 is saved and removed like any other", async () => {
  const world = createWorld();
  const { path, checkpoint } = await world.open();
  writeFileSync(Buffer.from(`${path}/caf\xe9.txt`, "latin1"), "x");

  expect(git(world.clone, "ls-tree", "--name-only", `${await checkpoint()}`)).toBe('a.txt\n"caf\\351.txt"');
  await world.workspaces.remove(world.workspace);
  expect(existsSync(path)).toBe(false);
});

test("unreadable files cost no other file its checkpoint, and count as unpushed", async () => {
  const world = createWorld({ "a.txt": "a\n", "closed/old.txt": "old" });
  const { path, checkpoint } = await world.open();
  write(path, { "a.txt": "hidden edit", "b.txt": "b", "locked.txt": "?" });
  // Root reads everything.
  if (process.geteuid?.() === 0) {
    execFileSync("chown", ["-R", `${NOBODY}`, world.root]);
    process.seteuid?.(NOBODY);
    onTestFinished(() => process.seteuid?.(0));
  }
  for (const name of ["a.txt", "locked.txt", "closed"]) chmodSync(join(path, name), 0);

  const saved = await checkpoint();

  expect(world.paths(saved)).toEqual(["a.txt", "b.txt", "closed/old.txt"]);
  expect((await world.workspaces.inspect(world.workspace, [`${saved}`])).unpushed).toBe(true);
  await world.workspaces.remove(world.workspace);
  expect(existsSync(path)).toBe(false);
});
