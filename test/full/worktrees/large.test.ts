import { expect, test } from "vitest";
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
