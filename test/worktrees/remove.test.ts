import { chmodSync, mkdirSync, readdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { removeAll } from "../../src/worktrees/index.ts";
import { folderWith } from "../config/folder.ts";

test.for([3, 300])(
  "a tree of %i files is removed whatever its name and modes, and no link is followed",
  async (count) => {
    const root = folderWith({ kept: "", "-rf": "" });
    const tree = join(root, "-rf 'kept' *\nkept");
    mkdirSync(join(tree, "locked"), { recursive: true });
    for (let file = 0; file < count; file++) writeFileSync(join(tree, "locked", `${file}`), "");
    symlinkSync(root, join(tree, "link"));
    chmodSync(join(tree, "locked"), 0o500);

    await removeAll(tree);
    expect(readdirSync(root).sort()).toEqual(["-rf", "kept"]);
  },
);
