import { execFileSync } from "node:child_process";
import { chmodSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createWorld, git, init, write } from "../../worktrees/world.ts";

test("odd names, links, modes and swaps of file and folder are saved", async () => {
  const world = createWorld({ file: "f", "folder/x": "x", "linked/y": "y", "run.sh": "", pipe: "kept" });
  const opened = await world.open();
  const { path } = opened;
  const names = ["-rf", ":(glob)*", 'new\nline "quoted"', "trailing ", "日本語"];
  write(path, { file: null, folder: null, linked: null, pipe: null });
  write(path, { "file/in": "1", folder: "2", ...Object.fromEntries(names.map((name) => [name, name])) });
  write(world.root, { "outside/y": "private" });
  symlinkSync(join(world.root, "outside"), join(path, "linked"));
  chmodSync(join(path, "run.sh"), 0o755);
  execFileSync("mkfifo", [join(path, "pipe")]);

  const saved = await opened.checkpoint();

  expect(world.paths(saved).sort()).toEqual([...names, "file/in", "folder", "linked", "pipe", "run.sh"].sort());
  expect(git(world.clone, "ls-tree", "--format=%(objectmode)", `${saved}`, "linked", "run.sh")).toBe("120000\n100755");
});

test("attributes are honoured, but neither invent a change nor lose one", async () => {
  const old = { "old.txt": "committed before the rule\r\n", '"odd\n\\é.txt': "this too\r\n" };
  const world = createWorld(old);
  write(world.remote, { ".gitattributes": "*.txt text\n*.rc working-tree-encoding=UTF-16\n" });
  git(world.remote, "add", ".gitattributes");
  git(world.remote, "commit", "-m", "Add rules");
  const start = { commit: git(world.remote, "rev-parse", "HEAD"), checkpoint: null };
  const opened = await world.open({ start });
  const { path } = opened;
  for (const [name, text] of Object.entries(old)) writeFileSync(join(path, name), text);
  write(path, { "new.txt": "one\r\ntwo\r\n", "app.rc": "not UTF-16" });

  const saved = await opened.checkpoint();

  expect(git(world.clone, "diff", "--name-only", start.commit, `${saved}`)).toBe("app.rc\nnew.txt");
  expect([world.show(saved, "new.txt"), world.show(saved, "app.rc")]).toEqual(["one\ntwo", "not UTF-16"]);
});

test("a folder that an early checkpoint took is dropped once the lane ignores it", async () => {
  const world = createWorld();
  const opened = await world.open();
  const { path } = opened;
  write(path, { "node_modules/x.js": "x" });
  expect(world.paths(await opened.checkpoint())).toContain("node_modules/x.js");

  write(path, { ".gitignore": "node_modules\n" });

  expect(world.paths(await opened.checkpoint())).toEqual([".gitignore", "a.txt"]);
});

test("a lane that replaces the workspace's .git loses no file, and the next job has a worktree again", async () => {
  const world = createWorld();
  const opened = await world.open();
  const { path } = opened;
  rmSync(join(path, ".git"));
  init(path, { "b.txt": "b" });

  expect(world.paths(await opened.checkpoint())).toEqual(["a.txt", "b.txt"]);
  await world.open();
  expect(git(path, "status", "--porcelain", "--branch")).toBe("## laneway/12-fix");
});
