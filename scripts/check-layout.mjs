// Checks the src/ of the working folder: the import rules, cycles between folders, exported types and clocks.
import { readFileSync } from "node:fs";
import { cruise } from "dependency-cruiser";
import config, { SHARED } from "../.dependency-cruiser.js";

const EXPORTED_TYPE = /^export (?:abstract )?(?:type|interface|class|enum) (\w+)/gm;

function describeViolation({ rule, from, to }) {
  const { comment } = config.forbidden.find(({ name }) => name === rule.name);
  return `${from} imports ${to}. ${comment}`;
}

/** Where two files' paths part, each is either in a subfolder (`a/b`) or among that folder's own files (`a/*`). */
function foldersOf(from, to) {
  const paths = [from, to].map((file) => [...file.split("/").slice(0, -1), "*"]);
  const fork = paths[0].findIndex((name, index) => name !== paths[1][index]);
  return fork === -1 ? [] : paths.map((path) => path.slice(0, fork + 1).join("/"));
}

/** dependency-cruiser's own rule misses a folder's cycle with its subfolder, and one that runs through subfolders. */
function findFolderCycles(modules) {
  const graph = new Map();
  for (const { source, dependencies } of modules) {
    for (const { resolved } of dependencies) {
      const [from, to] = foldersOf(source, resolved);
      const isShared = SHARED.some((file) => resolved === `src/${file}`);
      if (from === undefined || isShared || !resolved.startsWith("src/")) continue;
      graph.set(from, { ...graph.get(from), [to]: `${source} imports ${resolved}` });
    }
  }

  const cycles = [];
  const finished = new Set();
  function visit(folder, trail) {
    if (trail.includes(folder)) cycles.push([...trail.slice(trail.indexOf(folder)), folder]);
    if (trail.includes(folder) || finished.has(folder)) return;
    for (const next of Object.keys(graph.get(folder) ?? {})) visit(next, [...trail, folder]);
    finished.add(folder);
  }
  for (const folder of [...graph.keys()].sort()) visit(folder, []);

  return cycles.map((cycle) => {
    const examples = cycle.slice(1).map((to, index) => graph.get(cycle[index])[to]);
    return [`Folders form a cycle: ${cycle.join(" -> ")}. Move what they share.`, ...examples].join("\n  ");
  });
}

/** The simulator has GitHub's names for things, and shares no code with the rest. */
function findRepeatedTypes(modules) {
  const files = new Map();
  for (const { source } of modules.filter(({ source }) => !source.startsWith("src/simulator/"))) {
    for (const [, name] of readFileSync(source, "utf8").matchAll(EXPORTED_TYPE)) {
      files.set(name, [...(files.get(name) ?? []), source]);
    }
  }
  const repeated = [...files].filter(([, sources]) => sources.length > 1);
  return repeated.map(
    ([name, sources]) => `The type ${name} is exported by ${sources.sort().join(" and ")}. Rename one.`,
  );
}

/** The configuration imports nothing, and the simulator's time is GitHub's own. */
function findWallClocks(modules) {
  return modules
    .filter(({ source }) => !/^src\/(clock\.ts|config\/|simulator\/)/.test(source))
    .filter(({ source }) => /\bDate\.now\b|\bnew Date\(\)/.test(readFileSync(source, "utf8")))
    .map(
      ({ source }) =>
        `${source} reads the machine's clock, which can jump. Use clock.now(), or clock.machine() for a file's date.`,
    );
}

const { output } = await cruise(["src"], { ...config.options, ruleSet: config, validate: true });
const modules = output.modules.filter(({ source }) => source.startsWith("src/"));
const problems = [
  ...output.summary.violations.map(describeViolation),
  ...findFolderCycles(modules),
  ...findRepeatedTypes(modules),
  ...findWallClocks(modules),
];
console.log(problems.join("\n") || `Checked the layout of ${modules.length} files.`);
process.exitCode = problems.length > 0 ? 1 : 0;
