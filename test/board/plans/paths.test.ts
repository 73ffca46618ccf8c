import picomatch from "picomatch";
import { expect, test } from "vitest";
import { matchesPaths } from "../../../src/board/model/path-patterns.ts";
import { DEFAULT_REPOSITORY_CONFIG } from "../../../src/config/repository.ts";

test.for([
  ["web/src/a.ts", ["web"], true],
  ["web/src/a.ts", ["web/"], true],
  ["web/src/a.ts", ["./web/**"], true],
  ["web/src/a.ts", ["/web"], true],
  ["web/.env", ["web/*"], true],
  ["website/a.ts", ["web"], false],
  ["docs/a.md", ["*.md"], false],
  ["web/docs/a.md", ["web", "!**/*.md"], false],
  ["api/a.ts", ["web", "!**/*.md"], false],
  ["web/README.md", ["web", "!**/*.md", "web/README.md"], true],
  ["api/a.ts", ["!docs"], true],
  ["docs/a.md", ["!docs"], false],
  ["a.ts", [], false],
])("%s against %j is %s", ([path, patterns, expected]) => {
  expect(matchesPaths(path, patterns)).toBe(expected);
});

test("the default test paths tell tests from source in the common layouts", () => {
  const tests = ["test/a.js", "src/a.spec.tsx", "pkg/a_test.go", "app/test_a.py", "src/test/java/A.java", "ATests.cs"];
  const source = ["src/latest.js", "src/contest/a.py", "attestation.go", "README.md"];
  expect([...tests, ...source].filter((path) => matchesPaths(path, DEFAULT_REPOSITORY_CONFIG.testPaths))).toEqual(
    tests,
  );
});

test("a pattern matches exactly what picomatch says, whatever is ruled out beforehand", () => {
  let seed = 1;
  function pick(choices, most, separator) {
    const next = (limit) => {
      seed = (seed * 48_271) % 2_147_483_647;
      return seed % limit;
    };
    return Array.from({ length: 1 + next(most) }, () => choices[next(choices.length)]).join(separator);
  }
  const parts = [
    "a",
    "b",
    ".",
    ".a",
    "*",
    "*",
    "**/",
    "/**",
    "/",
    "-",
    "{a,b}",
    "{*.a,b*}",
    "{a,}",
    "{a/b,*}",
    "?",
    "*(a)",
  ];
  const paths = Array.from({ length: 60 }, () => pick(["a", "b", "ab", ".a", "b.a", "a-b", "a.", "c"], 3, "/"));
  let matches = 0;
  for (let round = 0; round < 1000; round++) {
    const glob = pick(parts, 4, "");
    if (/^\.?\/|\/$/.test(glob)) continue;
    const [patterns, isMatch] = [[glob], picomatch([glob, `${glob}/**`], { dot: true })];
    const expected = paths.filter((path) => isMatch(path));
    expect(
      paths.filter((path) => matchesPaths(path, patterns)),
      glob,
    ).toEqual(expected);
    matches += expected.length;
  }
  expect(matches).toBeGreaterThan(1000);
});
