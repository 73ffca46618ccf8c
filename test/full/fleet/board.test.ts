import { readdirSync, readFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { freePort } from "../../../bench/rig/free-port.js";
import { TOKEN } from "../../fleet/coordinator.ts";
import { openStage } from "../../support/stage.ts";
import { git } from "../../worktrees/world.ts";
import { eventually, launchWorker, startRedis } from "./machines.ts";

const CARDS = 8;
const SLOTS_PER_WORKER = 2;

/** Only a card's first call writes `first.txt`, so the file reaches the branch only by way of a checkpoint. */
const SCRIPT = `[ $CALL = 1 ] && echo kept > first.txt
hold
echo done > last.txt`;

async function openFleetStage() {
  const [redis, port] = await Promise.all([startRedis(tmpdir()), freePort()]);
  const env = { REDIS_URL: redis.url, LANEWAY_WORKER_TOKEN: TOKEN };
  const stage = await openStage({ process: true, env, config: { workers: { port } } });
  const { coder } = parse(readFileSync(stage.configFile, "utf8")).lanes;

  function worker(name: string, settings = {}) {
    return launchWorker({
      folder: stage.dir,
      name,
      config: { checkpointEvery: "300ms", lanes: { coder: { ...coder, concurrency: SLOTS_PER_WORKER } }, ...settings },
      env: { ...env, LANEWAY_COORDINATOR_URL: `http://127.0.0.1:${port}` },
    });
  }

  function jobs() {
    const steps = stage.inStore((store) => [...store.runs.since(0)].flatMap((run) => run.steps));
    return steps.filter((step) => step.kind === "job");
  }

  /** Waits until this many lanes are at work and each has a checkpoint on the coordinator. */
  function working(count: number, interrupted: number) {
    return eventually(() => {
      const all = jobs();
      expect(all.filter((step) => step.result?.ending === "interrupted")).toHaveLength(interrupted);
      expect(all.filter((step) => !step.result && step.checkpoint)).toHaveLength(count);
    });
  }
  return { stage, redis, worker, jobs, working };
}

test("every card reaches review once, though a worker is killed, Redis is emptied and the coordinator is killed", async () => {
  const { stage, redis, worker, jobs, working } = await openFleetStage();
  const cards = [];
  for (let count = 0; count < CARDS; count++) cards.push(await stage.shop.issue({ lane: "coder", script: SCRIPT }));
  await cards[0].says("No worker is online for lane `coder`");

  const [doomed, ...survivors] = ["first", "second", "third"].map(worker);
  await working(3 * SLOTS_PER_WORKER, 0);

  await doomed.end("SIGKILL");
  await working(2 * SLOTS_PER_WORKER, SLOTS_PER_WORKER);

  // The lanes at work carry on, and the next free slot goes to a job that Redis has lost.
  await redis.kill();
  await redis.startEmpty();
  const interrupted = SLOTS_PER_WORKER;
  const { issue } = jobs().find((step) => !step.result && step.checkpoint).input;
  const first = cards.find(({ number }) => number === issue);
  first.release();
  await first.handsOff();
  await working(2 * SLOTS_PER_WORKER, interrupted);

  await stage.stop("SIGKILL");
  for (const card of cards) card.release();
  await stage.start();

  for (const card of cards) await card.handsOff();
  await stage.quiet();
  for (const card of cards) {
    const handoffs = await card.handoffs();
    expect(handoffs).toMatchObject([{ outcome: "changed", attempt: 1 }]);
    expect(await stage.shop.file("first.txt", handoffs[0].branch)).toBe("kept\n");
    expect(await stage.shop.file("last.txt", handoffs[0].branch)).toBe("done\n");
  }
  expect(await stage.shop.pulls()).toHaveLength(CARDS);
  expect(cards.flatMap((card) => card.calls())).toHaveLength(CARDS + interrupted);
  for (const survivor of survivors) expect((await survivor.end("SIGTERM")).exitCode).toBe(0);
});

test("a steer reaches a lane on a worker once, though the coordinator is killed as the lane ends, and the card leaves nothing", async () => {
  const { stage, worker } = await openFleetStage();
  const first = worker("only");
  const script = `trap 'touch $CARD/holding-end' TERM; echo $CALL >> work.txt; [ $CALL = 3 ] || hold $CALL`;
  const card = await stage.shop.issue({ lane: "coder", script });
  await card.holding("1");
  await card.say("/lane steer Use red.");
  await card.holding("end");
  await stage.stop("SIGKILL");
  await stage.start();
  await card.holding("2");
  await card.say("/lane steer Use blue.");

  const handoff = await card.handsOff();
  expect(handoff).toMatchObject({ attempt: 1, steers: [{ given: true }, { given: true }] });
  expect(await stage.shop.file("work.txt", handoff.branch)).toBe("1\n2\n3\n");
  expect(card.calls().map(({ task }) => task.match(/Use \w+\./g))).toEqual([
    null,
    ["Use red."],
    ["Use red.", "Use blue."],
  ]);

  const countRefs = (dataDir: string) => {
    const [clone] = readdirSync(join(dataDir, "clones"));
    return git(join(dataDir, "clones", clone), "for-each-ref", "refs/laneway")
      .split("\n")
      .filter(Boolean).length;
  };
  expect(Math.min(...[stage.dataDir, first.dataDir].map(countRefs))).toBeGreaterThan(2);
  await Promise.all([first.end("SIGTERM"), card.merge("squash")]);
  await card.reaches("done");
  await card.say("/lane archive");
  await eventually(() => expect(stage.inStore((store) => store.reclaimed.candidates())).toEqual([]));
  worker("only", { retention: "0s" });
  await eventually(() => expect([stage.dataDir, first.dataDir].map(countRefs)).toEqual([0, 0]));
});
