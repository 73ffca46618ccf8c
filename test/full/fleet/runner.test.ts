import { once } from "node:events";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { Queue } from "bullmq";
import { expect, onTestFinished, test } from "vitest";
import { freePort } from "../../../bench/rig/free-port.js";
import { startFleet } from "../../../src/fleet/index.ts";
import { Secrets } from "../../../src/secrets.ts";
import { createCoordinator, TOKEN } from "../../fleet/coordinator.ts";
import { git } from "../../worktrees/world.ts";
import { eventually, launchWorker, REDIS_PASSWORD, startRedis } from "./machines.ts";
import { startSite } from "./site.ts";

const ONE_LANE = { lanes: { script: { agent: "command", command: ["sh"] } } };

test("a step runs on a worker, from commits that only the coordinator has, and its work comes back", async () => {
  const site = await startSite();
  const { world, fleet } = site;
  const commit = await world.composed({ "composed.txt": "composed\n" });
  const checkpoint = await world.work({ "composed.txt": "composed\n", "draft.txt": "draft\n" });
  expect(fleet.serves("script")).toBe(false);
  const worker = await site.worker("first");
  expect(fleet.serves("script")).toBe(true);

  const script = `cat composed.txt draft.txt "$LANEWAY_INPUTS/shot.png" > new.txt
    git rev-parse HEAD origin/main; env; echo '{"summary":"Added a file"}' > "$LANEWAY_RESULT"`;
  const step = site.run(script, { start: { commit, checkpoint } }, { attachments: ["shot.png"] });
  const result = await step.result;

  expect(result).toMatchObject({ ending: "completed", worker: "first", report: { summary: "Added a file" } });
  expect(step.events[0]).toEqual({ type: "started", worker: "first" });
  expect(world.show(result.checkpoint, "new.txt")).toBe("composed\ndraft\nthe bytes of shot.png");
  expect(site.logOf(step.job)).toContain(`${commit}\n${world.base}\n`);
  expect(site.logOf(step.job)).toContain("LANEWAY_LANE=script");
  expect(site.logOf(step.job)).not.toMatch(/WORKER_TOKEN|REDIS_URL|ghs_|a-key-that/);
  expect(new Set(site.tokensAsked)).toEqual(new Set(["read acme/shop"]));
  expect(git(world.remote, "for-each-ref", "--format=%(refname)")).toBe("refs/heads/main");

  expect((await worker.end("SIGTERM")).exitCode).toBe(0);
  expect(fleet.serves("script")).toBe(false);
});

test("a worker that cannot fetch from GitHub gets everything from the coordinator", async () => {
  const site = await startSite();
  await site.worker("first");
  const repository = { ...site.world.repository, cloneUrl: join(site.world.root, "nowhere.git") };
  const result = await site.run("cp a.txt b.txt", { repository }).result;
  expect(site.world.show(result.checkpoint, "b.txt")).toBe("a");
});

test("a worker's secret that a lane wrote down is not published, and its other secrets stay with it", async () => {
  const site = await startSite();
  const { world, env } = site;
  await site.worker("first");
  const { checkpoint } = await site.run("echo key=$USED_KEY > settings.txt").result;
  expect(await world.compose(checkpoint)).toEqual({ kind: "secret", files: ["settings.txt"] });
  expect(world.secrets.values()).not.toContain(env.OTHER_KEY);

  const afterRestart = new Secrets();
  await site.fleet.close();
  await site.reopen({ secrets: afterRestart });
  const learnt = afterRestart.values().filter((secret) => ![TOKEN, REDIS_PASSWORD].includes(secret));
  expect(learnt).toEqual([env.USED_KEY]);
});

test("workers share a lane's jobs within their concurrency, and Redis learns nothing but ids", async () => {
  const site = await startSite();
  const monitor = await site.redis.client().monitor();
  onTestFinished(() => monitor.disconnect());
  const commands: string[] = [];
  monitor.on("monitor", (_, args) => commands.push(args.join(" ")));
  await Promise.all([site.worker("first", 1), site.worker("second", 2)]);

  const steps = Array.from({ length: 5 }, () => site.run(`${site.atGate} # the-text-of-the-task`));
  await eventually(() => expect(site.starts()).toHaveLength(3));
  expect(site.fleet.workers()).toMatchObject([
    { name: "first", running: 1 },
    { name: "second", running: 2 },
  ]);
  site.openGate();
  for (const { result } of steps) expect((await result).ending).toBe("completed");

  expect(site.starts().sort()).toEqual([1, 2, 3, 4, 5]);
  expect(commands.join("\n")).toContain('{"jobId":"job-5"}');
  expect(commands.join("\n")).not.toMatch(new RegExp(`${TOKEN}|ghs_|acme|the-text-of-the-task`));
});

test("a worker follows changes to its own file, and finishes the step of a lane that is removed", async () => {
  const site = await startSite();
  const worker = await site.worker("first", 1);
  const file = join(worker.dataDir, "../laneway.yml");
  const edit = (from, to) => writeFileSync(file, readFileSync(file, "utf8").replace(from, to));
  const steps = [site.run(site.atGate), site.run(site.atGate)];
  await eventually(() => expect(site.starts()).toHaveLength(1));
  edit("concurrency: 1", "concurrency: 2");
  await eventually(() => expect(site.starts()).toHaveLength(2));

  edit("script:", "renamed:");
  await eventually(() => expect(site.fleet.workers()).toMatchObject([{ lanes: ["renamed"] }]));
  site.openGate();
  for (const { result } of [...steps, site.run("true", { lane: "renamed" })])
    expect((await result).ending).toBe("completed");
  // The coordinator's file lacks this lane too, so nothing will ever take the step.
  expect((await site.run("true", { lane: "gone" }).result).ending).toBe("misconfigured");
});

test("a stop ends a running step with its work, and a queued one without starting it", async () => {
  const site = await startSite();
  await site.worker("first");
  const running = site.run(`echo half > half.txt; echo waiting; ${site.atGate}`);
  await eventually(() => expect(site.logOf(running.job)).toContain("waiting\n"));
  const queued = site.run("true");

  site.fleet.stop(queued.job.id, "stopped");
  site.fleet.stop(running.job.id, "stopped");
  expect((await queued.result).ending).toBe("stopped");
  expect((await running.result).ending).toBe("stopped");
  expect(site.world.show((await running.result).checkpoint, "half.txt")).toBe("half");
  await site.run("true").result;
  expect(site.starts()).toEqual([1, 3]);
});

test("a temporary workspace stays with its worker, whose own jobs count towards its concurrency", async () => {
  const site = await startSite();
  const workspace = { ...site.world.workspace, key: "notes", kind: "temporary" as const };
  const first = await site.worker("first");
  expect((await site.run("echo kept > notes.txt", { workspace, start: null }).result).worker).toBe("first");
  await first.end("SIGTERM");

  const second = await site.worker("second");
  const pinned = site.run(`cat notes.txt; ${site.atGate}`, {
    workspace: { ...workspace, worker: "first" },
    start: null,
  });
  await eventually(() => expect(site.logOf(pinned.job)).toContain("Waiting for worker first"));
  await second.end("SIGTERM");
  await site.worker("first");
  await eventually(() => expect(site.logOf(pinned.job)).toContain("kept\n"));

  const shared = site.run("true");
  const third = await site.worker("third");
  expect(await shared.result).toMatchObject({ ending: "completed", worker: "third" });
  await third.end("SIGTERM");
  site.openGate();
  expect(await pinned.result).toMatchObject({ ending: "completed", worker: "first" });
  expect(await site.run("true").result).toMatchObject({ ending: "completed", worker: "first" });
});

test("a queue entry that the coordinator did not write runs nothing", async () => {
  const site = await startSite();
  const worker = await site.worker("first");
  const queue = new Queue("script", { connection: site.redis.client(), prefix: "laneway" });
  const job = site.world.job();
  const entries = [await queue.add("step", { jobId: job.id, job }), await queue.add("step", { jobId: "../leave" })];
  await eventually(async () => {
    expect(await Promise.all(entries.map((entry) => entry.getState()))).toEqual(["completed", "failed"]);
  });
  expect(existsSync(join(worker.dataDir, "workspaces"))).toBe(false);
  expect((await site.run("true").result).ending).toBe("completed");
});

test.each([
  ["asks for no password", "", "does not ask for a password"],
  ["has another password", `not-${REDIS_PASSWORD}`, "WRONGPASS"],
])("a Redis that %s is refused", async (_, password, message) => {
  const { world, options } = await createCoordinator();
  const redis = await startRedis(world.root, password);
  await expect(startFleet({ ...options, redisUrl: redis.url, workerToken: TOKEN })).rejects.toThrow(message);
});

test("a worker with the wrong token says so and exits", async () => {
  const { world, env } = await startSite();
  const wrong = { ...env, LANEWAY_WORKER_TOKEN: TOKEN.toUpperCase() };
  const { exited } = launchWorker({ folder: world.root, name: "first", config: ONE_LANE, env: wrong });
  expect(await exited).toEqual({ exitCode: 1, output: expect.stringContaining("Set the same token on both") });
});

test("a worker whose coordinator lacks its protocol names the fix and exits", async () => {
  const { world, env } = await startSite();
  const older = createServer((_, reply) => reply.writeHead(404).end()).listen(0, "127.0.0.1");
  onTestFinished(() => void older.close());
  await once(older, "listening");
  const address = { LANEWAY_COORDINATOR_URL: `http://127.0.0.1:${(older.address() as AddressInfo).port}` };
  const { exited } = launchWorker({ folder: world.root, name: "first", config: ONE_LANE, env: { ...env, ...address } });
  expect(await exited).toEqual({ exitCode: 1, output: expect.stringContaining("Upgrade Laneway on the coordinator") });
});

test("a worker is listed under a name of its own, and only by the coordinator that accepts it", async () => {
  const site = await startSite();
  const { world, env } = site;
  await site.worker("first");
  const namesake = launchWorker({ folder: join(world.root, "elsewhere"), name: "first", config: ONE_LANE, env });
  expect(await namesake.exited).toEqual({ exitCode: 1, output: expect.stringContaining("its own --name") });

  const lost = { ...env, LANEWAY_COORDINATOR_URL: `http://127.0.0.1:${await freePort()}` };
  await launchWorker({ folder: world.root, name: "lost", config: ONE_LANE, env: lost }).ready();
  await site.fleet.close();
  await site.reopen();
  await eventually(() => expect(site.fleet.serves("script")).toBe(true));
  expect(site.fleet.serves("other")).toBe(false);
  expect(site.fleet.workers()).toEqual([{ name: "first", lanes: ["script"], running: 0, seenAt: expect.any(Number) }]);

  const { options } = await createCoordinator();
  const neighbour = await startFleet({ ...options, redisUrl: `${site.redis.url}/1`, workerToken: TOKEN });
  onTestFinished(() => neighbour.close());
  expect(neighbour.workers()).toEqual([]);
});

test("a Redis that will not list its clients is refused", async () => {
  const { world, options } = await createCoordinator();
  const redis = await startRedis(world.root);
  await redis.client().call("ACL", "SETUSER", "default", "-client");
  await expect(startFleet({ ...options, redisUrl: redis.url, workerToken: TOKEN })).rejects.toThrow("CLIENT LIST");
});

test("a job's id may have dots, or read as a number", async () => {
  const site = await startSite();
  await site.worker("first");
  for (const id of ["3f2a9c01de-race.codex.work.checks", "1234567890"]) {
    const result = await site.run("echo new > new.txt", { id }).result;
    expect(site.world.show(result.checkpoint, "new.txt")).toBe("new");
  }
});

test("a stop ends a step whose fetch from GitHub hangs", async () => {
  const site = await startSite();
  await site.worker("first");
  const silent = createServer().listen(0, "127.0.0.1");
  onTestFinished(() => silent.close().closeAllConnections());
  await once(silent, "listening");
  const cloneUrl = `http://127.0.0.1:${(silent.address() as AddressInfo).port}/acme/shop.git`;
  const step = site.run("true", { repository: { ...site.world.repository, cloneUrl } });
  await once(silent, "request");
  site.fleet.stop(step.job.id, "stopped");
  expect(await step.result).toMatchObject({ ending: "stopped", detail: "" });
  expect(site.starts()).toEqual([]);
});

test("a worker keeps a lane to its own allow-list, and reports what it refused", async () => {
  const site = await startSite();
  await site.worker("confined", 1, { sandbox: "bubblewrap", egress: "allow-list" });
  const { host } = new URL(site.env.LANEWAY_COORDINATOR_URL);
  const { result } = site.run(`curl -s ${host} && exit 1; curl -sf --noproxy '' ${host} && exit 2; true`);

  expect(await result).toMatchObject({ ending: "completed", worker: "confined", refusedHosts: [{ host }] });
});
