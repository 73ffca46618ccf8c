import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import Database from "better-sqlite3";
import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { parse } from "yaml";
import { freePort } from "../../../bench/rig/free-port.js";
import { SmallDisk } from "../../../bench/rig/small-disk.js";
import { TOKEN } from "../../fleet/coordinator.ts";
import { openStage } from "../../support/stage.ts";
import { until } from "../../support/until.ts";
import { launchWorker, startRedis } from "../fleet/machines.ts";

const MEGABYTE = 2 ** 20;
const FINISHES = `echo done > work.txt; report '{"summary":"All of it."}'; hold`;
const WRITES_MUCH = `head -c ${5 * MEGABYTE} /dev/urandom > large.bin; ${FINISHES}`;

async function mountDisk(folder) {
  const disk = await SmallDisk.mount(folder);
  onTestFinished(() => disk.close());
  return disk;
}

async function startLane(stage, script) {
  const card = await stage.shop.issue({ lane: "coder", script });
  await card.holding();
  return card;
}

function healthIs(stage, status) {
  return until(`/healthz to answer ${status}`, async () => {
    const response = await fetch(`${stage.url}/healthz`);
    return response.status === status && response.text();
  });
}

function hasEnded(dataDir, card) {
  const journal = join(dataDir, "steps", `${card.calls()[0].env.LANEWAY_RUN_ID}-work.agent`, "journal.json");
  return /^\{"phase":"(ended|done)"/.test(readFileSync(journal, "utf8"));
}

/** Lets the lanes exit, and waits until their journals say so. */
async function endLanes(dataDir, cards) {
  for (const card of cards) card.release();
  await until("the lanes to end", () => cards.every((card) => hasEnded(dataDir, card)));
}

async function expectOneRun(card, files) {
  const handoff = await card.handsOff();
  expect(handoff).toMatchObject({ attempt: 1, agent: { summary: "All of it." } });
  expect([handoff.changedFiles.map(({ path }) => path), card.calls().length]).toEqual([files, 1]);
}

test("a full disk is named, loses nothing and repeats no lane that had finished, and a deleted store is written again", async () => {
  const stage = await openStage({ process: true, start: false });
  const disk = await mountDisk(stage.dataDir);
  const logToDisk = ["sh", "-c", '[ "$3" != start ] || exec >>data/server.log; exec "$@"', "sh"];
  stage.launcher = disk.enter(logToDisk, stage.dir);
  await stage.start();

  // The store, the log and the workspaces are all on a disk that has no room at all as two lanes end.
  const finished = await startLane(stage, FINISHES);
  const hindered = await startLane(stage, '[ "$CALL" -gt 1 ] || { echo 1 > first.txt; hold; }; seq 99999 > last.txt');
  await disk.fill();
  expect(await healthIs(stage, 503)).toBe("disk-full: The data folder's disk is full. Free some space on it.\n");
  await endLanes(disk.outside, [finished, hindered]);
  const late = await stage.shop.issue({ lane: "coder" });
  for (let count = 0; count < 10; count++) await late.say("Each delivery of this is logged.");
  await stage.github.idle();
  await disk.makeRoom();
  await expectOneRun(finished, ["work.txt"]);
  expect(await hindered.handsOff()).toMatchObject({ attempt: 1, totals: { files: 2 } });
  await late.say("/lane status");
  await late.handsOff();
  await healthIs(stage, 200);
  expect(readFileSync(join(disk.outside, "server.log"), "utf8")).toMatch(/^\{.*"lines":\d+,.*lines are missing/m);

  // A lane's own temporary files fill the disk, and nobody makes room.
  const junk = `head -c ${20 * MEGABYTE} /dev/zero > "\${LANEWAY_RESULT%/*}/../tmp/junk"`;
  const wasteful = await startLane(stage, `[ "$CALL" -gt 1 ] || { hold; ${junk}; exit 1; }; echo 1 > first.txt`);
  await disk.fill(10 * MEGABYTE);
  wasteful.release();
  expect(await wasteful.handsOff()).toMatchObject({ attempt: 1, totals: { files: 1 } });
  await disk.makeRoom();

  // A stop ends the lane, and what it wrote still waits for room.
  const stopped = await startLane(stage, WRITES_MUCH);
  await disk.fill(4 * MEGABYTE);
  await stopped.say("/lane stop");
  await stopped.says("Laneway's disk is full");
  await disk.makeRoom();
  expect(await stopped.handsOff(1, "blocked")).toMatchObject({ outcome: "stopped", totals: { files: 2 } });

  // There is room for all but the checkpoint, and Laneway is restarted while it waits.
  const large = await startLane(stage, WRITES_MUCH);
  const clones = join(disk.outside, "clones");
  writeFileSync(join(clones, readdirSync(clones)[0], "objects/pack/tmp_pack_left"), "part of a pack");
  await disk.fill(4 * MEGABYTE);
  large.release();
  await large.says("Laneway's disk is full");
  expect(await healthIs(stage, 503)).toMatch(/^disk-full/);
  expect((await stage.cli("board")).stdout).toContain(`The disk that holds ${stage.dataDir} `);
  // Each new try has partial objects of its own until it fails.
  await until("git's partial objects to go", async () => {
    const { exitCode, stdout } = await execa("find", [clones, "-name", "tmp_*"], { reject: false });
    return exitCode === 0 && stdout === "";
  });
  expect((await stage.stop()).exitCode).toBe(0);
  expect(readFileSync(join(disk.outside, "server.log"), "utf8")).toMatch(/"fault":"disk-full".*The disk that holds/);
  await disk.makeRoom();
  await stage.start();
  await expectOneRun(large, ["large.bin", "work.txt"]);

  // Somebody makes room by deleting what they should not.
  for (const name of ["laneway.db", "instance.lock"]) rmSync(join(disk.outside, name));
  const ended = await stage.exited;
  expect([ended.exitCode, ended.stderr]).toEqual([
    1,
    expect.stringMatching(/laneway\.db was deleted.*nothing is lost/),
  ]);
  expect(readFileSync(join(disk.outside, "laneway.db")).includes("All of it.")).toBe(true);
});

test("a worker's finished work waits for room on its own disk and on the coordinator's, and a stop does not", async () => {
  const [redis, port] = await Promise.all([startRedis(tmpdir()), freePort()]);
  const env = { REDIS_URL: redis.url, LANEWAY_WORKER_TOKEN: TOKEN };
  const stage = await openStage({ process: true, start: false, env, config: { workers: { port } } });
  const [central, own] = await Promise.all([stage.dataDir, join(stage.dir, "far", "data")].map(mountDisk));
  stage.launcher = central.enter([], stage.dir);
  await stage.start();
  const worker = launchWorker({
    folder: stage.dir,
    name: "far",
    config: { lanes: parse(readFileSync(stage.configFile, "utf8")).lanes },
    env: { ...env, LANEWAY_COORDINATOR_URL: `http://127.0.0.1:${port}` },
    launcher: own.enter([], join(stage.dir, "far")),
  });

  const card = await startLane(stage, WRITES_MUCH);
  await own.fill();
  card.release();
  await card.says("The disk of worker `far` is full");
  await worker.said("This worker takes no new jobs. The disk that holds");
  await healthIs(stage, 200);
  await central.fill(4 * MEGABYTE);
  await own.makeRoom();
  await card.says("Laneway's disk is full");
  await healthIs(stage, 503);
  await central.makeRoom();
  await expectOneRun(card, ["large.bin", "work.txt"]);
  await worker.said("Reached the coordinator, and taking jobs");

  // The store can take the order, but no file can be made.
  const stopped = await startLane(stage, "echo 1 > first.txt; hold");
  await central.useUpInodes();
  await stopped.say("/lane stop");
  await until("the lane to end", () => hasEnded(own.outside, stopped));
  await central.makeRoom();
  expect(await stopped.handsOff(1, "blocked")).toMatchObject({ outcome: "stopped", totals: { files: 1 } });
});

test("a zeroed page is named everywhere, and after a repair the finished lane is published", async () => {
  const stage = await openStage({ env: { LOG_LEVEL: "fatal" } });
  const file = join(stage.dataDir, "laneway.db");
  const card = await startLane(stage, FINISHES);
  await stage.quiet();
  const database = new Database(file);
  database.pragma("wal_checkpoint(TRUNCATE)");
  const page = database.prepare("SELECT rootpage FROM sqlite_schema WHERE name = 'daily_spend'").pluck().get();
  const bytes = readFileSync(file).fill(0, (page - 1) * 4096, page * 4096);
  writeFileSync(file, bytes, { flag: "r+" });
  database.close();

  const named = /laneway\.db is damaged[\s\S]*laneway repair/;
  expect(await healthIs(stage, 503)).toMatch(/^store-damaged.*laneway repair/);
  await endLanes(stage.dataDir, [card]);
  await stage.stop();
  for (const { exitCode, all } of await Promise.all(["start", "doctor", "backup"].map((name) => stage.cli(name))))
    expect([exitCode, all]).toEqual([1, expect.stringMatching(named)]);
  expect((await stage.cli("repair")).all).toMatch(/^Rebuilt .* Some may be missing from these tables: daily_spend\./);
  await stage.start();
  await expectOneRun(card, ["work.txt"]);
});
