import { spawnSync } from "node:child_process";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { parseRepositoryConfig } from "../../src/config/parse.ts";
import { DEFAULT_REPOSITORY_CONFIG } from "../../src/config/repository.ts";
import { isBranchName } from "../../src/config/repository-rules.ts";

describe("a repository's file", () => {
  it.each([null, "", "# later\r\n", "\uFEFFchecks:\nlabels:\nroutes:\n"])("has defaults for %j", (text) => {
    expect(parseRepositoryConfig(text)).toEqual({ config: DEFAULT_REPOSITORY_CONFIG });
  });

  it("is refused briefly where it has thousands of unknown keys", () => {
    const keys = (count, indent) => Array.from({ length: count }, (_, key) => `${indent}k${key}: 1\n`).join("");
    expect(parseRepositoryConfig(keys(13_000, "")).problem).toBe(
      ".github/laneway.yml: The file has 13000 keys at its top level, far more than Laneway knows. Check that it is the right one.",
    );
    const lines = parseRepositoryConfig(`labels:\n${keys(500, " ")}`).problem.split("\n");
    expect(lines).toHaveLength(11);
    expect([lines[0], lines[10]]).toEqual([
      expect.stringContaining(":2: labels.k0: There is no such key"),
      "And 490 more.",
    ]);
  });

  it("reads checks in both forms, and text as it was typed", () => {
    const { config } = parseRepositoryConfig(`defaultLane: Codex
base: 1.10
project: https://github.com/orgs/acme/projects/1/views/2?layout=board
checks:
  test: true
  lint: { run: npm run lint, timeout: 2 min, paths: [web/**] }`);
    expect(config).toMatchObject({
      defaultLane: "codex",
      base: "1.10",
      checks: { test: { run: "true", timeout: 900_000 }, lint: { timeout: 120_000, paths: ["web/**"] } },
    });
  });

  it.each([
    ["\ncheck: {}", '.github/laneway.yml:2: check: There is no such key. Did you mean "checks"?'],
    ["checks:\n  test:", ":2: checks.test.run: This key is missing"],
    ["checks:\n  test: { run: x, timeuot: 1m }", 'Did you mean "timeout"?'],
    ["routes:\n  - labels: [docs]\n  - lane: a", ":3: routes[1].labels: This key is missing"],
    ["title: {title}", "title: This must be text. Put it in quotes"],
    ['title: "{titel}"', '"{titel}" is not a placeholder. Did you mean "{title}"?'],
    ["\ntitle: Fix #{number}", ':2: The "#" here starts a comment. Put quotes around the value.'],
    ["setup: npm\u00a0ci", ":1: setup: This line has a no-break space"],
    ["checks:\n  test: “npm test”", ":2: checks.test.run: This starts with a curly quote"],
    ["branch: work/{slug}", "Put {number} in it"],
    ["branch: my work/{number}", "does not give a name that git accepts"],
    ["base: a..b", "is not a name that git accepts"],
    [
      "testPaths:\n  - *.spec.js",
      ':2: YAML reads this as an alias, but there is no such anchor. A value that starts with "*" needs quotes',
    ],
    ["protectedPaths:\n  - !docs/**", ':2: A value that starts with "!" needs quotes'],
    ["labels: { done: Board:Ready }", 'labels.done: "Board:Ready" stands for two columns'],
    [`labels: { done: ${"x".repeat(51)} }`, "Shorten it to 50 characters"],
    ['labels: { done: "lane:done" }', "would be read as a lane"],
    ["columns: { done: ready }", "stands for two columns"],
    ["project: acme/1", "Write the project's address"],
    ["language: zh-cn", 'Did you mean "zh-CN"?'],
  ])("reports %j", (text, problem) => {
    expect(parseRepositoryConfig(text).problem).toContain(problem);
  });

  it("never throws, whatever it holds", () => {
    const pieces = fc.constantFrom(
      "checks",
      "a",
      ":",
      " ",
      "\n",
      "  ",
      "- ",
      "[",
      "]",
      "{",
      "}",
      "&a ",
      "*a",
      "<<",
      "?",
      "!",
    );
    const property = fc.property(fc.array(pieces, { maxLength: 20 }), (text) => {
      expect(Object.keys(parseRepositoryConfig(text.join("")))).toHaveLength(1);
    });
    fc.assert(property, { seed: 1, numRuns: 1000 });
    expect(parseRepositoryConfig(`a: ${"[".repeat(20_000)}`).problem).toContain("not valid YAML");
  });

  it("agrees with git on what a branch may be called", () => {
    const pieces = fc.constantFrom("a", "b", "/", ".", "-", ".lock", "@", "{", "é", " ");
    const property = fc.property(fc.array(pieces, { minLength: 2, maxLength: 4 }), (parts) => {
      const name = parts.join("");
      const accepted = spawnSync("git", ["check-ref-format", `refs/heads/${name}`]).status === 0;
      expect(isBranchName(name)).toBe(accepted && !name.startsWith("-"));
    });
    fc.assert(property, { seed: 1, numRuns: 80 });
  });
});

it("planFirst as a switch is not told to become a label", () => {
  expect(parseRepositoryConfig("planFirst: true").problem).toContain("List the labels");
  expect(parseRepositoryConfig("planFirst: epic").problem).toContain("Write it like [epic]");
});
