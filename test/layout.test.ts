import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, relative } from "node:path";
import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";

const SCRIPT = join(import.meta.dirname, "../scripts/check-layout.mjs");

const FORBIDDEN = [
  ["src/board/rules/a.ts", "src/store/index.ts"],
  ["src/board/a.ts", "fs"],
  ["src/board/b.ts", "execa"],
  ["src/board/model/a.ts", "src/board/text/index.ts"],
  ["src/board/text/a.ts", "src/board/rules/index.ts"],
  ["src/config/a.ts", "src/board/index.ts"],
  ["src/errors.ts", "src/config/index.ts"],
  ["src/worktrees/a.ts", "src/lanes/index.ts"],
  ["src/store/a.ts", "src/coordinator/index.ts"],
  ["src/dashboard/a.ts", "src/cli/index.ts"],
  ["src/demo/a.ts", "src/simulator/index.ts"],
  ["src/simulator/a.ts", "src/board/index.ts"],
  ["src/server.ts", "src/simulator/index.ts"],
  ["src/unlisted/a.ts", "src/board/index.ts"],
];
const ALLOWED = [
  ["src/board/c.ts", "src/config/index.ts"],
  ["src/board/d.ts", "util"],
  ["src/board/e.ts", "src/errors.ts"],
  ["src/board/text/b.ts", "src/board/model/index.ts"],
  ["src/lanes/a.ts", "src/worktrees/index.ts"],
  ["src/coordinator/a.ts", "src/github/index.ts"],
  ["src/index.ts", "src/board/index.ts"],
  ["src/cli/a.ts", "src/simulator/index.ts"],
];

/** Checks a project of these imports, all of types alone, and of these other files. */
async function check(imports, others = {}) {
  const files = { ...others };
  for (const [from, to] of imports) {
    const isLocal = to.startsWith("src/");
    if (isLocal) files[to] ??= "export {};";
    files[from] = `import type { Thing } from "${isLocal ? `./${relative(dirname(from), to)}` : to}";`;
  }
  const project = mkdtempSync(join(tmpdir(), "layout-"));
  onTestFinished(() => rmSync(project, { recursive: true }));
  for (const [file, text] of Object.entries(files)) {
    mkdirSync(dirname(join(project, file)), { recursive: true });
    writeFileSync(join(project, file), text);
  }
  const { exitCode, stdout } = await execa(process.execPath, [SCRIPT], { cwd: project, reject: false });
  return { exitCode, stdout };
}

test("imports that follow the layers pass", async () => {
  expect(await check(ALLOWED)).toEqual({ exitCode: 0, stdout: expect.stringContaining("Checked the layout") });
});

test("each import that goes against the layers fails", async () => {
  const { exitCode, stdout } = await check(FORBIDDEN);
  const refused = [...stdout.matchAll(/^(\S+) imports (\S+)\. /gm)].map(([, from, to]) => [from, to]);
  expect(refused.sort()).toEqual(FORBIDDEN.toSorted());
  expect(exitCode).toBe(1);
});

test("a cycle between folders fails at any depth, though no file is in one", async () => {
  const { exitCode, stdout } = await check([
    ["src/fleet/a.ts", "src/fleet/sub/index.ts"],
    ["src/fleet/sub/a.ts", "src/fleet/index.ts"],
    ["src/github/x/one/a.ts", "src/github/y/one/index.ts"],
    ["src/github/y/two/a.ts", "src/github/x/two/index.ts"],
    ["src/simulator/deep/x/a.ts", "src/simulator/deep/y/index.ts"],
    ["src/simulator/deep/y/a.ts", "src/simulator/deep/z/index.ts"],
    ["src/simulator/deep/z/a.ts", "src/simulator/deep/x/index.ts"],
  ]);
  expect(stdout.match(/(?<=cycle: ).*(?=\. Move)/g)).toEqual([
    "src/fleet/* -> src/fleet/sub -> src/fleet/*",
    "src/github/x -> src/github/y -> src/github/x",
    "src/simulator/deep/x -> src/simulator/deep/y -> src/simulator/deep/z -> src/simulator/deep/x",
  ]);
  expect(exitCode).toBe(1);
});

test("two exported types of one name fail, and so does reading the machine's clock, except in the simulator", async () => {
  const files = {
    "src/board/a.ts": "export type Job = string;\nexport type Issue = number;",
    "src/lanes/a.ts": "export interface Job {}\nDate.now();",
    "src/simulator/a.ts": "export interface Issue {}\nDate.now();",
  };
  expect(await check([], files)).toEqual({
    exitCode: 1,
    stdout:
      "The type Job is exported by src/board/a.ts and src/lanes/a.ts. Rename one.\n" +
      "src/lanes/a.ts reads the machine's clock, which can jump. Use clock.now(), or clock.machine() for a file's date.",
  });
});
