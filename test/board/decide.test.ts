import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { World } from "./decide-world.ts";

const READER = { login: "reader", kind: "person" };
const HISTORIES = Number(process.env.HISTORIES ?? 25);
const ACTIVE = ["ready", "running"];

function labelOf(column) {
  return column === "review" ? "review-required" : `board:${column}`;
}

function startsAfresh(model) {
  return model.open && model.column !== "running" && { column: "ready", attempt: 1, approved: true };
}

/**
 * The board's rules as the manual gives them, with no regard to how they are built. `expected` gives what a move
 * changes in the model, or nothing where the move must have no effect.
 */
const MOVES = {
  "/lane run": { make: (world) => world.say("/lane run"), expected: startsAfresh },
  "move to Ready": {
    make: (world) => world.label("board:ready"),
    expected: (model) => model.column !== "ready" && startsAfresh(model),
  },
  "/lane retry": {
    make: (world) => world.say("/lane retry"),
    expected: (model) => model.approved && ["blocked", "backlog"].includes(model.column) && startsAfresh(model),
  },
  "/lane stop": {
    make: (world) => world.say("/lane stop"),
    expected: ({ column }) => ACTIVE.includes(column) && { column: "blocked" },
  },
  "/lane block": { make: (world) => world.say("/lane block"), expected: ({ open }) => open && { column: "blocked" } },
  "move to Backlog": {
    make: (world) => world.label("board:backlog"),
    expected: ({ open }) => open && { column: "backlog" },
  },
  "/lane done": { make: (world) => world.say("/lane done"), expected: () => ({ column: "done" }) },
  "/lane archive": { make: (world) => world.say("/lane archive"), expected: () => null },
  "a reader's /lane run": { make: (world) => world.say("/lane run", READER), expected: () => null },
  "a reader's /lane done": { make: (world) => world.say("/lane done", READER), expected: () => null },
  "a week passes": { make: (world) => Object.assign(world, { now: world.now + 7 * 86_400_000 }), expected: () => null },
  "close as not planned": {
    make: (world) => world.setState("not-planned"),
    expected: ({ open, column }) =>
      open && { open: false, column: [null, "done"].includes(column) ? column : "backlog" },
  },
  reopen: {
    make: (world) => world.setState("open"),
    expected: ({ open, column }) => !open && { open: true, column: column && "backlog" },
  },
  admit: { make: (world) => world.admit(), expected: ({ column }) => column === "ready" && { column: "running" } },
  "the lane succeeds": {
    make: (world) => world.finish("completed"),
    expected: ({ column }) => column === "running" && { column: "review", pull: true },
  },
  "the lane fails": {
    make: (world) => world.finish("failed"),
    expected: ({ column, attempt }) =>
      column === "running" && (attempt === 1 ? { column: "ready", attempt: 2 } : { column: "blocked" }),
  },
  merge: {
    make: (world) => world.endPull("merged"),
    expected: ({ pull }) => pull && { pull: false, open: false, column: "done" },
  },
  "close the pull request": {
    make: (world) => world.endPull("closed"),
    expected: ({ pull, open, column }) =>
      pull && { pull: false, column: open && column !== "done" ? "blocked" : column },
  },
};

const ORDERS_TO_RUN = ["/lane run", "move to Ready", "/lane retry"];

// Whole runs are dealt as well as single moves, so that histories reach review and beyond.
const history = fc
  .array(
    fc.oneof(
      { weight: 4, arbitrary: fc.constantFrom(...Object.keys(MOVES)).map((move) => [move]) },
      { weight: 1, arbitrary: fc.constant(["/lane run", "admit"]) },
      { weight: 1, arbitrary: fc.constant(["/lane run", "admit", "the lane succeeds"]) },
    ),
    { maxLength: 12, size: "max" },
  )
  .map((moves) => moves.flat());

function make(world, move) {
  world.now += 2000;
  MOVES[move].make(world);
}

/** Makes the move and lets Laneway catch up, ending a run that it was told to stop. */
function play(world, move) {
  make(world, move);
  world.settle();
  if (world.run?.stop) world.finish("stopped");
  world.settle();
}

function holds(arbitraries, predicate, examples = []) {
  fc.assert(fc.property(...arbitraries, predicate), { seed: 20_260_101, numRuns: HISTORIES, examples });
}

test("after every move the card is where the model says, and shows it with one label", () => {
  const reached = new Set();
  holds([history], (moves) => {
    const world = new World();
    const model = { column: null, open: true, pull: false, approved: false, attempt: 1 };
    for (const move of moves) {
      const before = world.card;
      Object.assign(model, MOVES[move].expected(model));
      play(world, move);
      expect(world.card.movedAt > before.movedAt).toBe(world.card.column !== before.column);
      reached.add(model.column);
      expect({
        labels: world.columnLabels,
        open: world.issue.state === "open",
        pulls: world.pulls.filter(({ state }) => state === "open").length,
        live: world.run !== null,
      }).toEqual({
        labels: model.column ? [labelOf(model.column)] : [],
        open: model.open,
        pulls: Number(model.pull),
        live: model.column === "running",
      });
    }
  });
  expect(reached).toEqual(new Set([null, "backlog", "ready", "running", "review", "blocked", "done"]));
});

test("however far Laneway is behind people, it keeps its promises and comes to rest", () => {
  holds([history, fc.infiniteStream(fc.nat(3))], (moves, writesBetween) => {
    const world = new World();
    for (const move of moves) {
      make(world, move);
      for (let writes = writesBetween.next().value; writes > 0; writes--) world.send();
      expect(world.pulls.filter(({ state }) => state === "open").length).toBeLessThanOrEqual(1);
    }
    world.settle();

    const made = (...names) => moves.filter((move) => names.includes(move)).length;
    const firstAttempts = world.started.filter(({ inputs }) => inputs.request.attempt === 1);
    const closings = world.written.filter(({ type }) => type === "close-issue");
    const markers = world.written.flatMap(({ marker }) => marker ?? []);
    expect(firstAttempts.length).toBeLessThanOrEqual(made(...ORDERS_TO_RUN));
    expect(closings.length).toBeLessThanOrEqual(world.pulls.filter(({ state }) => state === "merged").length);
    expect(markers).toEqual([...new Set(markers)]);
    if (world.card.column === "done") expect(made("merge", "/lane done")).toBeGreaterThan(0);
    expect(world.columnLabels).toEqual(world.card.column ? [labelOf(world.card.column)] : []);
    expect(world.decision().card).toEqual(world.card);
  });
});

test("a store that is lost, or restored from any earlier moment, replays no order", () => {
  const examples = [
    [["/lane run", "a reader's /lane run"], null],
    [["close as not planned", "/lane run", "reopen"], null],
  ];
  holds(
    [history, fc.option(fc.nat())],
    (moves, moment) => {
      const world = new World();
      const backups = [world.backUp()];
      for (const move of moves) {
        play(world, move);
        backups.push(world.backUp());
      }
      const { column, budget, pullRequest, revision } = world.card;
      const writes = world.written.length;

      world.restore(moment === null ? undefined : backups[moment % backups.length]);
      const runWasLost = column === "running" && world.card.revision < revision;
      play(world, "a week passes");

      expect(world.card).toMatchObject({ column: runWasLost ? "blocked" : column, budget, pullRequest });
      if (column !== null) expect(world.written.slice(writes).filter(({ type }) => type === "comment")).toEqual([]);
    },
    examples,
  );
});

describe("after an internal error, /lane retry", () => {
  function interrupt(world) {
    world.card = world.decision([new Error("A fault")]).card;
    world.settle();
    expect(world.card).toMatchObject({ column: "blocked", reason: { code: "internalError" } });
    play(world, "/lane retry");
  }

  test("asks for the very run that was queued", () => {
    const world = new World();
    world.say("/lane split Keep the parser whole.");
    world.settle();
    interrupt(world);
    expect(world.card.state.request).toMatchObject({ purpose: "split", instruction: "Keep the parser whole." });
  });

  test("returns a card to review with no run", () => {
    const world = new World();
    for (const move of ["/lane run", "admit", "the lane succeeds"]) play(world, move);
    interrupt(world);
    expect(world.card).toMatchObject({ column: "review", state: { kind: "idle" } });
  });
});

test("a run that is asked for after the approved text was lost blocks the card, and does not sit in the queue", () => {
  const world = new World();
  play(world, "/lane run");
  world.card.approval = null;
  world.settle();
  expect(world.card).toMatchObject({ column: "blocked", reason: { code: "textErased" }, queue: null });
});
