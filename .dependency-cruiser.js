// Which part of src/ may import which. scripts/check-layout.mjs applies these rules.

/** Small files beside the wiring, which import no folder. */
export const SHARED = [
  "clock.ts",
  "clock-keeper.ts",
  "disk.ts",
  "errors.ts",
  "faults.ts",
  "locks.ts",
  "processes.ts",
  "secrets.ts",
  "slices.ts",
];

const CORE = ["board", "config", ...SHARED];
const ADAPTERS = ["store", "github", "worktrees", "handlers", "lanes", "fleet"];

/** `cli` may import anything. */
const LAYERS = {
  ...Object.fromEntries(SHARED.map((file) => [file, SHARED])),
  config: [],
  board: ["config", "errors.ts"],
  store: CORE,
  handlers: CORE,
  worktrees: CORE,
  github: [...CORE, "worktrees"],
  lanes: [...CORE, "worktrees"],
  fleet: [...CORE, "worktrees", "lanes"],
  coordinator: [...CORE, ...ADAPTERS, "reports"],
  reports: [...CORE, ...ADAPTERS],
  dashboard: [...CORE, ...ADAPTERS, "reports"],
  setup: [...CORE, "github"],
  demo: CORE,
  simulator: [],
};

const within = (...places) => `^src/(${places.join("|")})(/|$)`;
const forbid = (name, comment, from, to) => ({ name, comment, severity: "error", from, to });

export default {
  forbidden: [
    ...Object.entries(LAYERS).map(([layer, allowed]) =>
      forbid(
        `layer-${layer}`,
        `src/${layer} may import ${allowed.join(", ") || "nothing else of src"}.`,
        { path: within(layer) },
        { path: "^src/", pathNot: within(layer, ...allowed) },
      ),
    ),
    forbid(
      "unlisted-folder",
      "Give this folder its place among the layers in .dependency-cruiser.js.",
      { path: "^src/[^/]+/", pathNot: within("cli", ...Object.keys(LAYERS)) },
      {},
    ),
    forbid(
      "wiring",
      "Nothing imports src/cli, and only src/cli imports the simulator.",
      { path: "^src/[^/]+$" },
      { path: within("cli", "simulator") },
    ),
    forbid(
      "board-model",
      "The model imports nothing else of the board.",
      { path: within("board/model") },
      { path: within("board"), pathNot: within("board/model") },
    ),
    forbid(
      "board-text",
      "Text handling imports only the model of the rest of the board.",
      { path: within("board/text") },
      { path: within("board"), pathNot: within("board/model", "board/text") },
    ),
    forbid(
      "board-is-pure",
      "The board does no I/O. If this module does none either, list it in .dependency-cruiser.js.",
      { path: within("board") },
      { pathNot: ["^src/", "^(crypto|util)$", "(^|node_modules/)(diff|markdown-it|picomatch|zod)(/|$)"] },
    ),
  ],
  options: {
    // TypeScript 7 has no API to parse with. swc sees the imports of types too.
    parser: "swc",
    doNotFollow: { path: "node_modules" },
  },
};
