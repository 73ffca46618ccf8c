import { cpSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";

const PROJECT = join(import.meta.dirname, "../../..");

async function chaos(options) {
  const args = Object.entries(options).flatMap(([name, value]) => [`--${name}`, String(value)]);
  const run = await execa(process.execPath, [join(PROJECT, "bench/chaos/main.js"), "--json", ...args], {
    reject: false,
  });
  if (run.stdout === "") throw new Error(run.stderr);
  const { breaches, ...figures } = JSON.parse(run.stdout);
  const broken = Object.fromEntries(Object.entries(breaches).filter(([, found]) => found.length > 0));
  return { ...figures, broken, exitCode: run.exitCode };
}

/** A copy of the build with one line changed. */
function sabotaged(file, guard, replacement) {
  const folder = mkdtempSync(join(tmpdir(), "laneway-sabotaged-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  for (const name of ["dist", "package.json"]) cpSync(join(PROJECT, name), join(folder, name), { recursive: true });
  for (const name of ["node_modules", "assets"]) symlinkSync(join(PROJECT, name), join(folder, name));
  const source = readFileSync(join(folder, "dist", file), "utf8");
  expect(source).toContain(guard);
  writeFileSync(join(folder, "dist", file), source.replace(guard, replacement));
  return join(folder, "dist");
}

test("the promises hold through kills and GitHub's faults", async () => {
  const result = await chaos({ seed: 1, cards: 13, "mishap-every": 90 });
  expect(result.broken).toEqual({});
  expect(result.exitCode).toBe(0);
  expect(result.mishaps["kill -9"]).toBeGreaterThan(0);
  expect(result.api.badGateways).toBeGreaterThan(0);
});

test("they hold on workers too", async () => {
  const result = await chaos({ seed: 5, cards: 6, workers: 2, "mishap-every": 100 });
  expect(result.broken).toEqual({});
  expect(result.exitCode).toBe(0);
  expect(Object.keys(result.mishaps)).toEqual(expect.arrayContaining(["worker kill -9", "Redis kill -9"]));
});

test("the suite fails where a second attempt does not start from the first one's checkpoint", async () => {
  const dist = sabotaged("board/rules/conclude.js", "card.unpublished = conclusion.unpublished;", "");
  const { broken, exitCode } = await chaos({ seed: 5, cards: 2, dist });
  expect(Object.keys(broken)).toEqual(["no file is missing"]);
  expect(exitCode).toBe(1);
});
