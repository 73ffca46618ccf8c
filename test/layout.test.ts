import { cpSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";

const ROOT = join(import.meta.dirname, "..");

const FORBIDDEN = {
  "src/board/rules/store.ts": "../../store/index.ts",
  "src/board/files.ts": "node:fs",
  "src/coordinator/github.ts": "../github/index.ts",
  "src/worktrees/lanes.ts": "../lanes/index.ts",
  "src/simulator/board.ts": "../board/decide.ts",
  "src/simulating.ts": "./simulator/index.ts",
};
const ALLOWED = {
  "src/board/config.ts": "../config/operator.ts",
  "src/lanes/worktrees.ts": "../worktrees/index.ts",
  "src/cli/simulator.ts": "../simulator/index.ts",
};

test("the linter fails an import that goes against the layout, and no other", async () => {
  const project = mkdtempSync(join(tmpdir(), "layout-"));
  onTestFinished(() => rmSync(project, { recursive: true }));
  cpSync(join(ROOT, "biome.json"), join(project, "biome.json"));
  for (const [file, source] of Object.entries({ ...FORBIDDEN, ...ALLOWED })) {
    mkdirSync(dirname(join(project, file)), { recursive: true });
    writeFileSync(join(project, file), `import { thing } from "${source}";\n\nexport const copy = thing;\n`);
  }

  const biome = join(ROOT, "node_modules/.bin/biome");
  const { exitCode, stdout } = await execa(biome, ["lint", "--vcs-enabled=false", "--reporter=github", "src"], {
    cwd: project,
    reject: false,
  });
  const failed = [...stdout.matchAll(/noRestrictedImports,file=[^,]*?(src\/[^,]+)/g)].map(([, file]) => file);
  expect(failed.sort()).toEqual(Object.keys(FORBIDDEN).sort());
  expect(exitCode).toBe(1);
});
