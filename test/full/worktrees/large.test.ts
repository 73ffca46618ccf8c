import { expect, test } from "vitest";
import { Git } from "../../../src/worktrees/git/git.ts";
import { readBlobs } from "../../../src/worktrees/git/objects.ts";
import { createWorld, git, read, write } from "../../worktrees/world.ts";

test("a checkout large enough to be written in parallel is whole, clean and converted as its attributes say", async () => {
  const sources = Array.from({ length: 1200 }, (_, index) => [`part-${index % 30}/${index}.txt`, `${index}\n`]);
  const world = createWorld({ ...Object.fromEntries(sources), ".gitattributes": "7.txt text eol=crlf\n" });
  const opened = await world.open();

  expect(git(opened.path, "status", "--porcelain")).toBe("");
  expect(read(opened.path, "part-7/7.txt")).toBe("7\r\n");
  expect(await opened.checkpoint()).toBe(world.base);
  write(opened.path, { "part-29/1199.txt": "changed\n" });
  expect(git(world.clone, "diff", "--name-only", world.base, String(await opened.checkpoint()))).toBe(
    "part-29/1199.txt",
  );
});

test("blobs are read in pieces no larger than asked for", async () => {
  const world = createWorld({ empty: "", even: "12345678", odd: "123456789" });
  const ids = ["even", "empty", "odd"].map((name) => git(world.remote, "rev-parse", `HEAD:${name}`));

  const pieces: string[] = [];
  for await (const [id, piece] of readBlobs(new Git({ cwd: world.remote }), ids, 4)) {
    pieces.push(`${ids.indexOf(id)}:${piece}`);
  }

  expect(pieces).toEqual(["0:1234", "0:5678", "1:", "2:1234", "2:5678", "2:9"]);
});

test("a secret is found even if git's output is cut in the middle of it", async () => {
  const secret = "longer than a pipe holds\n".repeat(10_000);
  const world = createWorld();
  world.secrets.add(secret);

  expect(await world.compose(await world.work({ key: secret }))).toEqual({ kind: "secret", files: ["key"] });
});

test("a secret in a large file counts once, wherever the file's pieces are cut", async () => {
  // A value of one line would be no secret, since the base has it.
  const secret = "hunter2\nhunter2";
  const cut = 4 * 1024 * 1024;
  const holding = (offset: number) => `${" ".repeat(offset)}${secret}${" ".repeat(100_000)}`;
  const world = createWorld({ moved: holding(0) });
  world.secrets.add(secret);

  const saved = await world.work({ across: holding(cut - 5), after: holding(cut), moved: holding(cut - 100) });

  expect(await world.compose(saved)).toEqual({ kind: "secret", files: ["across", "after"] });
});
