import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { execa } from "execa";
import { fromMarkdown } from "mdast-util-from-markdown";
import { visit } from "unist-util-visit";
import { beforeAll, describe, expect, it, vi } from "vitest";
import { parseOperatorConfig, parseRepositoryConfig } from "../../src/config/load.ts";
import { operatorSchema } from "../../src/config/operator.ts";
import { repositorySchema } from "../../src/config/repository.ts";
import { readShape } from "../../src/config/shape.ts";
import { readManifest } from "../../src/setup/manifest.ts";
import { keysOf } from "../../src/setup/reference.ts";

const read = (path) => readFileSync(path, "utf8");
const filesIn = (folder, ending) =>
  readdirSync(folder, { recursive: true })
    .filter((name) => name.endsWith(ending))
    .map((name) => join(folder, name));

const PAGES = [
  ...readdirSync(".").filter((name) => name.endsWith(".md")),
  ...filesIn("docs", ".md"),
  "bench/README.md",
];
const TREES = new Map(PAGES.map((page) => [page, fromMarkdown(read(page))]));
const ALWAYS_PACKED = ["package.json", "README.md", "LICENSE"];
const PROMETHEUS = /^scrape_configs:/m;
const KEYS = [operatorSchema, repositorySchema].flatMap((schema) => keysOf(readShape(schema)).map(({ key }) => key));

/** The nodes of these types in all pages, each with its place. */
function nodes(...types) {
  const found = [];
  for (const [page, tree] of TREES) {
    visit(tree, types, (node) => {
      found.push({ ...node, page, place: `${page}:${node.position.start.line}` });
    });
  }
  return found;
}

const textOf = (node) => node.value ?? node.children.map(textOf).join("");

/** The anchors that GitHub gives a page's headings. A repeated one gets a number. */
function anchorsOf(page) {
  const slugs = nodes("heading")
    .filter((heading) => heading.page === page)
    .map((heading) =>
      textOf(heading)
        .toLowerCase()
        .replace(/[^\p{L}\p{N} _-]/gu, "")
        .replaceAll(" ", "-"),
    );
  return slugs.map((slug, index) => {
    const repeats = slugs.slice(0, index).filter((earlier) => earlier === slug).length;
    return repeats === 0 ? slug : `${slug}-${repeats}`;
  });
}

/** The links and images that point into the project. */
function localLinks() {
  return nodes("link", "image", "definition")
    .filter(({ url }) => !/^\w+:/.test(url))
    .map(({ page, place, url }) => {
      const [path, anchor] = url.split("#");
      return { place, file: path ? join(dirname(page), path) : page, anchor };
    });
}

function mentions(pattern) {
  const code = nodes("code", "inlineCode").filter(({ lang }) =>
    [undefined, null, "sh", "bash", "console"].includes(lang),
  );
  return code.flatMap(({ value, place }) => [...value.matchAll(pattern)].map(([, text]) => ({ text, place })));
}

/** The flags of each command, as the built program's help gives them, by the command's words. */
async function readHelp(words = []) {
  const { stdout } = await execa(process.execPath, ["dist/cli/main.js", ...words, "--help"]);
  const names = stdout.split("\nCommands:\n")[1]?.match(/(?<=^ {2})(?!help )[a-z][\w-]*/gm) ?? [];
  const below = await Promise.all(names.map((name) => readHelp([...words, name])));
  return Object.assign({ [words.join(" ")]: stdout.match(/(?<=^ {2}(?:-\w, )?)--?[a-zA-Z][\w-]*/gm) }, ...below);
}

describe("the docs", () => {
  let flagsOf: Record<string, string[]>;
  const invocations = mentions(/(?:^|&& |\$ |npx |\$\(|-u laneway )laneway (?!laneway )([^\n#&|]*)/gm);

  beforeAll(async () => {
    flagsOf = await readHelp();
  });

  it("show only commands and flags that exist", () => {
    const wrong = invocations.filter(({ text }) => {
      const [first, second, ...rest] = text
        .replace(/"[^"]*"|[[\]()]/g, " ")
        .trim()
        .split(/\s+/);
      if (first.startsWith("-")) return !flagsOf[""].includes(first);
      if (first === "help" || /^[A-Z]+$/.test(first)) return false;
      const own = flagsOf[first] && [...flagsOf[first], ...(flagsOf[`${first} ${second}`] ?? [])];
      return own === undefined || [second, ...rest].some((word) => /^--?[a-z]/.test(word ?? "") && !own.includes(word));
    });
    expect(wrong).toEqual([]);
  });

  it("mention every command", () => {
    const commands = Object.keys(flagsOf).filter((words) => /^[\w-]+$/.test(words));
    const mentioned = invocations.map(({ text }) => text.split(" ")[0]);
    expect(commands.length).toBeGreaterThan(5);
    expect(commands.filter((command) => !mentioned.includes(command))).toEqual([]);
  });

  it("name only npm scripts that exist, outside the examples of config", () => {
    const { scripts } = JSON.parse(read("package.json"));
    expect(mentions(/^(?:.*&& )?npm run ([\w:-]+)/gm).filter(({ text }) => !(text in scripts))).toEqual([]);
  });

  it("have only YAML that one of the two files accepts", () => {
    const examples = nodes("code").filter(({ lang, value }) => lang === "yaml" && !PROMETHEUS.test(value));
    expect(examples.length).toBeGreaterThan(1);
    vi.stubEnv("HOME", "/home/operator");
    vi.stubEnv("XDG_DATA_HOME", "/var/lib");
    for (const { value, place } of examples) {
      if ("problem" in parseRepositoryConfig(value))
        expect(() => parseOperatorConfig(value, `/${place}`)).not.toThrow();
    }
  });

  it("name only settings that exist", () => {
    const known = new Set([
      ...KEYS.flatMap((key) => key.split(/\W+/)),
      ...Object.keys(readManifest().default_permissions),
    ]);
    const source = [...filesIn("src", ".ts"), "package.json"].map(read).join("\n");
    const inline = nodes("inlineCode").map(({ value, place }) => ({ value, place }));

    const settings = inline.filter(({ value }) => /^[a-z]\w*(\.\w+)*: \S/.test(value));
    const camelCase = inline.filter(({ value }) => /^([a-z]+\.)*[a-z]+([A-Z][a-z]+)+$/.test(value));
    const isKnown = (word) => known.has(word) || new RegExp(`\\b${word}\\b`).test(source);
    expect([...settings, ...camelCase].filter(({ value }) => !value.split(":")[0].split(".").every(isKnown))).toEqual(
      [],
    );
  });

  it("link only to files that exist", () => {
    expect(localLinks().filter(({ file }) => !existsSync(file))).toEqual([]);
  });

  it("link only to headings that exist", () => {
    const anchors = new Map(PAGES.map((page) => [page, anchorsOf(page)]));
    const links = localLinks().filter(({ anchor }) => anchor !== undefined);
    expect(links.length).toBeGreaterThan(50);
    expect(links.filter(({ file, anchor }) => !anchors.get(file)?.includes(anchor))).toEqual([]);
  });

  it("link only to files that the npm package has", () => {
    const packed = [...JSON.parse(read("package.json")).files, ...ALWAYS_PACKED];
    const isPacked = (file) => packed.some((entry) => `${file}/`.startsWith(`${entry}/`));
    expect(localLinks().filter(({ file }) => !isPacked(file))).toEqual([]);
  });
});
