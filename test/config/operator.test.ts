import { symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterEach, beforeEach, describe, expect, it, vi } from "vitest";
import { ConfigError, loadOperatorConfig, parseOperatorConfig } from "../../src/config/load.ts";
import { folderWith } from "./folder.ts";

const FILE = "/etc/laneway/laneway.yml";
const SAMPLE = `dataDir: ./data
sweepEvery: 90s
lanes:
  Codex: { agent: codex, timeout: 1h 30m, fallback: Claude }
  claude:
    agent: claude-code
    env: [ANTHROPIC_API_KEY]
`;

const parse = (text) => parseOperatorConfig(text, FILE);
const lane = (keys) => `lanes:\n  a: { ${keys} }\n`;

beforeEach(() => {
  vi.stubEnv("HOME", "/home/operator");
  vi.stubEnv("XDG_DATA_HOME", "/home/operator/.local/share");
});
afterEach(() => vi.unstubAllEnvs());

describe("the operator's file", () => {
  it("gives absolute paths, milliseconds and lower-case lanes", () => {
    expect(parse(SAMPLE)).toMatchObject({
      dataDir: "/etc/laneway/data",
      sweepEvery: 90_000,
      lanes: { codex: { timeout: 5_400_000, idleTimeout: 600_000, fallback: "claude" }, claude: { concurrency: 2 } },
    });
  });

  it.each([
    ["a BOM", `\uFEFF${SAMPLE}`],
    ["CRLF", SAMPLE.replaceAll("\n", "\r\n")],
    ["CR", SAMPLE.replaceAll("\n", "\r")],
    ["comments", SAMPLE.replaceAll("\n", " # note\n")],
    ["document markers", `---\n${SAMPLE}...\n`],
    ["keys with nothing under them", `${SAMPLE}    paths:\nbudgets:\n  card:\nserve:\nsigning:\n`],
    ["values in other spellings", `${SAMPLE}webhooks: Yes\nconcurrency: "4"\nminFreeDiskMb: 1_024\n`],
  ])("reads the same with %s", (_name, text) => {
    expect(parse(text)).toEqual(parse(SAMPLE));
  });

  it.each(["", "\n", "# nothing yet\n", "---\n", "\uFEFF"])("has defaults for %j", (text) => {
    expect(parse(text)).toMatchObject({
      dataDir: expect.stringMatching(/^\/.*laneway$/),
      sweepEvery: 60_000,
      lanes: {},
    });
  });

  it("polls quickly without webhooks", () => {
    expect(parse("webhooks: false").sweepEvery).toBe(10_000);
  });

  it("keeps words that look like numbers as they were typed", () => {
    expect(parse(lane("agent: command, command: [sleep, 1.50, true, 007]")).lanes.a.command).toEqual([
      "sleep",
      "1.50",
      "true",
      "007",
    ]);
  });

  it("shares settings through anchors", () => {
    const { lanes } = parse("lanes:\n  a: &base { agent: codex, timeout: 5m }\n  b: { <<: *base, model: large }");
    expect(lanes.b).toMatchObject({ agent: "codex", timeout: 300_000, model: "large" });
  });

  it("starts every path at the file, or at home", () => {
    const config = parse(`dataDir: ~/laneway
signing: { key: keys/commit }
lanes:
  a: { agent: command, command: [./fix.sh, ../rules, ., src/x, ~/y], workspace: dir, dir: notes, paths: [~/.nvm] }
  b: { agent: codex, program: bin/codex }
  c: { agent: codex, program: codex-next }
repositories:
  acme/shop: { paths: [tools], caches: [~/.npm], copy: { .env: secrets/shop.env } }`);
    expect(config).toMatchObject({
      dataDir: "/home/operator/laneway",
      signing: { key: "/etc/laneway/keys/commit" },
      lanes: {
        a: {
          command: ["/etc/laneway/fix.sh", "/etc/rules", ".", "src/x", "/home/operator/y"],
          dir: "/etc/laneway/notes",
          paths: ["/home/operator/.nvm"],
        },
        b: { program: "/etc/laneway/bin/codex" },
        c: { program: "codex-next" },
      },
      repositories: {
        "acme/shop": {
          paths: ["/etc/laneway/tools"],
          caches: ["/home/operator/.npm"],
          copy: { ".env": "/etc/laneway/secrets/shop.env" },
        },
      },
    });
    expect(parse("signing: { format: openpgp, key: 0123ABCD }").signing.key).toBe("0123ABCD");
  });

  it.each([
    ["\nsweepevry: 5s", ':2: sweepevry: There is no such key. Did you mean "sweepEvery"?'],
    [
      "lanes:\n  a:\n    agent: codex\n    timout: 5m",
      ':4: lanes.a.timout: There is no such key. Did you mean "timeout"?',
    ],
    ["agent: codex", ":1: agent: This key belongs under lanes.NAME. Check its indentation."],
    ["lanes:\n  a:\n", ":2: lanes.a.agent: Set this to one of: codex, claude-code"],
    [lane("agent: codx"), ':2: lanes.a.agent: "codx" is not one of the allowed values. Did you mean "codex"?'],
    [lane("agent: codex, timeout: 30"), ':2: lanes.a.timeout: "30" has no unit'],
    [lane("agent: command"), "lanes.a.command: A command lane needs its program"],
    [lane("agent: command, command: npm run fix"), "This must be a list. Write it like [npm, run, fix]."],
    [lane("agent: acp"), "An acp lane needs its agent's program"],
    [
      lane("agent: acp, command: [x], baseUrl: 'http://a'"),
      "lanes.a.baseUrl: The Agent Client Protocol cannot pass this setting to an agent",
    ],
    [lane("agent: command, command: [x], mcp: { b: { command: [y] } }"), "A command lane starts its own servers"],
    [lane("agent: codex, mcp: { b: { command: [y], env: [GH_TOKEN] } }"), "GH_TOKEN is never passed on"],
    [lane("agent: codex, mcp: { b: { command: [y], args: [z] } }"), 'Put the arguments in "command"'],
    [lane("agent: codex, mcp: { b.c: { command: [y] } }"), "A server's name is a letter"],
    [lane("agent: codex, limits: { memoryMb: 4 }"), "For 4 GB, write 4096"],
    [lane("agent: codex, command: [x]"), 'lanes.a.command: This is only for "agent: command"'],
    [lane("agent: codex, fallback: b"), 'lanes.a.fallback: There is no lane "b"'],
    [lane("agent: codex, escalateTo: a"), "lanes.a.escalateTo: A lane cannot take over from itself"],
    [`${lane("agent: codex, fallback: b")}  b: { agent: codex, workspace: temporary }`, '"workspace: worktree"'],
    [lane("agent: codex, workspace: dir"), "lanes.a.workspace: The lane has no folder"],
    [lane("agent: codex, dir: x"), 'lanes.a.dir: This is only for "workspace: dir"'],
    [`dataDir: d\n${lane("agent: codex, workspace: dir, dir: d/x")}`, "overlaps the data folder"],
    [`dataDir: d\n${lane("agent: codex, workspace: dir, dir: .")}`, "overlaps the data folder"],
    [lane("agent: codex, env: [HOME, PRIVATE_KEY]"), "lanes.a.env[1]: PRIVATE_KEY is never passed on"],
    [lane("agent: codex, env: [GH_TOKEN]"), "GH_TOKEN is never passed on"],
    [lane("agent: codex, env: [KEY=value]"), "List only the variable's name"],
    [lane("agent: codex, sizes: { huge: {} }"), "lanes.a.sizes.huge"],
    [`${lane("agent: codex")}  A: { agent: gemini }`, ':3: lanes.A: "A" is used twice'],
    [`${lane("agent: codex, aliases: [b]")}  b: { agent: gemini }`, 'lanes.a.aliases[0]: "b" is used twice'],
    ["lanes:\n  ../up: { agent: codex }", ":2: lanes.../up: A lane's name is up to 32 letters"],
    ["lanes:\n  a.lock: { agent: codex }", "A lane's name is up to 32 letters"],
    ["repositories:\n  shop: {}", "repositories.shop: Write the repository as OWNER/NAME"],
    ["repositories:\n  a/b: { copy: { ../x: y } }", "Write a path inside the workspace"],
    ["repositories:\n  a/b: { env: [GH_TOKEN] }", "GH_TOKEN is never passed on"],
    ["repositories:\n  a/b: { env: [HOME] }", "env[0]: Commands get a home folder of their own"],
    ["repositories:\n  a/b: { env: { JAVA_HOME: /opt/jdk } }", "env: List only the names here"],
    ["repositories:\n  a/b: { env: [NPM_TOKEN], setupEnv: [NPM_TOKEN] }", "env[0]: NPM_TOKEN is in setupEnv too"],
    ["repositories:\n  a/b: { setupEnv: [WEBHOOK_SECRET] }", "WEBHOOK_SECRET is never passed on"],
    ["concurrency: 0", "concurrency: 0 is too small. It must be above 0."],
    ["concurrency: 1.5", '"1.5" is not a whole number'],
    ["concurrency: many", '"many" is not a number'],
    ["concurrency: 1,000", '"1,000" could be read in two ways'],
    ["minFreeDiskMb: 2.000", ':1: minFreeDiskMb: "2.000" could be read in two ways'],
    ["dataDir: $HOME/laneway", ":1: dataDir: A variable in a path is not expanded"],
    [lane("agent: codex, paths: [/home/$USER/.nvm]"), "lanes.a.paths[0]: A variable in a path is not expanded"],
    ["lanes:\n\u00a0\u00a0a: { agent: codex }", ":2: This line has a no-break space"],
    ["webhooks: maybe", '"maybe" is neither true nor false'],
    ["sandbox: none\nsandbox: auto", ":2: This key is set twice"],
    ["lanes:\n\ta: {}", ":2: YAML cannot be indented with tabs"],
    ["sandbox: none\n---\nsandbox: auto", ":2: A second document"],
    ["lanes: { a: [", ":1: This is not valid YAML"],
    ["```yaml\nsandbox: none\n```", ":1: This is Markdown's code fence"],
    ["webhooks: true\nsandbox:\u00a0none\nconcurrency: 1", ":2: This line has a no-break space"],
    ["- a\n- b", ":1: This must be a set of keys"],
    ["constructor: 1\n__proto__: {}", "constructor: There is no such key"],
    [`# ${"x".repeat(200_000)}`, ": The file is larger than 128 KB"],
  ])("refuses case %# with the place and the fix", (text, message) => {
    expect(() => parse(text)).toThrow(ConfigError);
    expect(() => parse(text)).toThrow(message);
  });

  it("lists the first problems in the file's order, and counts the rest", () => {
    const text = Array.from({ length: 12 }, (_, index) => `unknown${index}: 1`).join("\n");
    expect(() => parse(`retention: x\n${text}`)).toThrow(/^\S+:1: retention.*\n\S+:2: unknown0[\s\S]*\nAnd 3 more\.$/);
  });

  it("refuses aliases that multiply", () => {
    const levels = Array.from({ length: 12 }, (_, n) => `k${n + 1}: &k${n + 1} [${Array(9).fill(`*k${n}`)}]`);
    expect(() => parse(["k0: &k0 [x]", ...levels].join("\n"))).toThrow("aliases cannot be expanded");
  });

  it("refuses a data folder under the temp folder, also through a link, unless it is allowed", () => {
    const folder = folderWith();
    symlinkSync(join(folderWith(), "."), join(folder, "link"));
    vi.stubEnv("TMPDIR", join(folder, "link"));
    const dataDir = join(tmpdir(), "not", "made");

    expect(() => parse(`dataDir: ${dataDir}`)).toThrow(/:1: dataDir: .* is in a temp folder.*allowTempDataDir: true/);
    expect(parse(`dataDir: ${dataDir}\nallowTempDataDir: true`).dataDir).toBe(dataDir);
    expect(parse("dataDir: /tmpfiles").dataDir).toBe("/tmpfiles");
  });
});

describe("loading it", () => {
  it("leads to init when there is none", () => {
    expect(() => loadOperatorConfig(join(folderWith(), "laneway.yml"))).toThrow('Run "laneway init"');
  });

  it("names what is wrong with a file that is not text", () => {
    const folder = folderWith({ "laneway.yml": Buffer.from("\uFEFFwebhooks: false", "utf16le") });
    expect(() => loadOperatorConfig(join(folder, "laneway.yml"))).toThrow("Save the file as UTF-8");
    expect(() => loadOperatorConfig(folder)).toThrow("cannot be read");
  });
});
