import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { createBareResult } from "../../src/board/model/job.ts";
import { UNKNOWN_USAGE } from "../../src/board/model/usage.ts";
import { serveWorkers } from "../../src/fleet/coordinator/routes.ts";
import { CoordinatorClient, JobClient } from "../../src/fleet/worker/client.ts";
import { createCoordinator, follow, TOKEN } from "./coordinator.ts";

const FIRST = { name: "first", id: "1", lanes: ["script"] };
const SECOND = { name: "second", id: "2", lanes: ["script"] };
const NEVER = new AbortController().signal;
const GONE = { status: 410 };

/** These tests play the worker over real HTTP, with Redis down. */
const NO_QUEUES = {
  add() {},
  remove() {},
  readState() {},
  listWorkers: () => [],
  refreshWorkers() {},
  setDeparted() {},
  close() {},
};

async function start(coordinator?: Awaited<ReturnType<typeof createCoordinator>>) {
  const parts = coordinator ?? (await createCoordinator());
  const fleet = await serveWorkers(parts.options, TOKEN, NO_QUEUES);
  onTestFinished(() => fleet.close());
  const address = `http://127.0.0.1:${fleet.port}`;
  const client = new CoordinatorClient(address, TOKEN);
  const delivery = (jobId: string, claim = "claim-1") => new JobClient(client, jobId, claim, NEVER);
  return { ...parts, fleet, address, client, delivery };
}

async function startClaimed() {
  const started = await start();
  const step = follow(started.fleet, started.world.job());
  const held = started.delivery(step.job.id);
  await held.claim(FIRST, NEVER);
  return { ...started, step, held };
}

test("a wrong token opens nothing", async () => {
  const { address, step } = await startClaimed();
  const stranger = new CoordinatorClient(address, TOKEN.toUpperCase());
  await expect(stranger.join(SECOND)).rejects.toMatchObject({ status: 401 });
  await expect(stranger.post(`/jobs/${step.job.id}/token`, { fencingToken: "claim-1" })).rejects.toMatchObject({
    status: 401,
  });
});

test("a job goes to its first claim, however often that asks, and to no other", async () => {
  const { step, held, delivery } = await startClaimed();
  expect(await held.claim(FIRST, NEVER)).toEqual({ job: step.job, base: "main" });
  await expect(delivery(step.job.id, "claim-2").claim(SECOND, NEVER)).rejects.toMatchObject(GONE);
  await expect(delivery(step.job.id, "claim-2").fetchGitToken(NEVER)).rejects.toMatchObject(GONE);
  await expect(delivery("made-up").claim(SECOND, NEVER)).rejects.toMatchObject(GONE);
});

test("a job is refused to a worker that lacks its lane or its folder", async () => {
  const { fleet, world, delivery } = await start();
  const { job } = follow(fleet, world.job({ workspace: { ...world.workspace, kind: "temporary", worker: "first" } }));
  await expect(delivery(job.id).claim(SECOND, NEVER)).rejects.toMatchObject(GONE);
  await expect(delivery(job.id).claim({ ...FIRST, lanes: ["other"] }, NEVER)).rejects.toMatchObject(GONE);
  expect((await delivery(job.id).claim(FIRST, NEVER)).job).toEqual(job);
});

test("a job that needs the folders of two workers fails and names them", async () => {
  const { fleet, world } = await start();
  const on = (worker: string) => ({ ...world.workspace, kind: "temporary" as const, worker });
  const job = world.job({ workspace: on("first") });
  Object.assign(job.work, { reads: [{ name: "notes", workspace: on("second") }] });
  expect(await follow(fleet, job).result).toMatchObject({
    ending: "setup-failed",
    detail: expect.stringContaining("first, second"),
  });
});

test("a worker gets a read token and can report only until its step ends", async () => {
  const { step, held, tokensAsked } = await startClaimed();
  await held.fetchGitToken(NEVER);
  await held.report(createBareResult("completed"));
  expect(await step.result).toMatchObject({ ending: "completed", worker: "first" });
  await expect(held.fetchGitToken(NEVER)).rejects.toMatchObject(GONE);
  await expect(held.report(createBareResult("failed"))).rejects.toMatchObject(GONE);
  expect(tokensAsked).toEqual(["read acme/shop"]);
});

test("an update that is sent twice counts once", async () => {
  const { step, held, logOf } = await startClaimed();
  const update = { number: 1, log: "one line\n", events: [{ type: "started" as const }] };
  await held.sendUpdate(update);
  await held.sendUpdate(update);
  expect(logOf(step.job)).toMatch(/^\[laneway\] == .* ==\none line\n$/);
  expect(step.events).toEqual([{ type: "started", worker: "first" }]);
});

test("a checkpoint that has not arrived whole is never passed on", async () => {
  const { step, held, world } = await startClaimed();
  const commit = "1".repeat(40);
  const file = join(world.root, "torn.bundle");
  writeFileSync(file, `# v2 git bundle\n${commit} refs/laneway/received/${commit}\n\nPACK`);
  const refused = { status: 422 };
  await expect(held.uploadCheckpoint(file)).rejects.toMatchObject(refused);
  await expect(held.sendUpdate({ number: 1, log: "", events: [{ type: "checkpoint", commit }] })).rejects.toMatchObject(
    refused,
  );
  await expect(held.report({ ...createBareResult("completed"), checkpoint: commit })).rejects.toMatchObject(refused);
  expect(step.events).toEqual([]);
});

test("a stop answers the worker's open request, and holds even if the step had just finished", async () => {
  const { fleet, client, step, held } = await startClaimed();
  const reason = held.pollStop(null, NEVER);
  await client.join(SECOND);
  fleet.stop(step.job.id, "stopped");
  fleet.stop(step.job.id, "interrupted");
  expect(await reason).toBe("stopped");
  await held.report(createBareResult("completed"));
  expect((await step.result).ending).toBe("stopped");
});

test("a queued job that is stopped ends at once and cannot be claimed", async () => {
  const { fleet, world, delivery } = await start();
  const { job, result } = follow(fleet, world.job());
  fleet.stop(job.id, "stopped");
  expect((await result).ending).toBe("stopped");
  await expect(delivery(job.id).claim(FIRST, NEVER)).rejects.toMatchObject(GONE);
});

test("an interrupted step keeps the checkpoint and usage that had arrived", async () => {
  const { step, held, world } = await startClaimed();
  const usage = { ...UNKNOWN_USAGE, inputTokens: 900 };
  const progress = { activity: "Editing", activeAt: 1, checklist: [], usage };
  await held.sendUpdate({
    number: 1,
    log: "",
    events: [
      { type: "progress", progress },
      { type: "checkpoint", commit: world.base },
    ],
  });
  await held.report(createBareResult("interrupted"));
  expect(await step.result).toMatchObject({ ending: "interrupted", checkpoint: world.base, usage });
});

test("a restarted coordinator asks a worker to wait until its job is recovered, then keeps the result", async () => {
  const first = await startClaimed();
  const { job } = first.step;
  await first.fleet.close();

  const second = await start(first);
  await expect(second.client.post(`/jobs/${job.id}/token`, { fencingToken: "claim-1" })).rejects.toMatchObject({
    status: 503,
  });
  const reported = second.delivery(job.id).report({ ...createBareResult("completed"), report: { summary: "Done" } });
  const recovered = follow(second.fleet, job, "recover");
  await expect(second.delivery(job.id, "claim-2").claim(SECOND, NEVER)).rejects.toMatchObject(GONE);
  await reported;
  expect(recovered.events).toEqual([{ type: "started", worker: "first" }]);
  expect(await recovered.result).toMatchObject({ ending: "completed", report: { summary: "Done" } });
  await second.fleet.close();

  const third = await start(first);
  expect(await follow(third.fleet, job, "recover").result).toEqual(await recovered.result);
});

/** Moves the monotonic clock on, and leaves timers alone. */
function skip(ms: number) {
  const now = performance.now() + ms;
  const spy = vi.spyOn(performance, "now").mockReturnValue(now);
  onTestFinished(() => spy.mockRestore());
}

test("a stop ends a job whose worker keeps answering and never reports", async () => {
  const { fleet, step, held } = await startClaimed();
  fleet.stop(step.job.id, "stopped");
  skip(59_000);
  await held.fetchGitToken(NEVER);
  fleet.findJob(step.job.id)?.giveUpIfOverdue();
  await held.fetchGitToken(NEVER);
  skip(2000);
  expect((await step.result).ending).toBe("stopped");
});

test.each([
  ["v1/join", 426, "Upgrade Laneway on the worker"],
  ["v1/check-in", 426, "Upgrade Laneway on the worker"],
  ["v1/jobs/some-job/claim", 426, "Upgrade Laneway on the worker"],
  ["v1/jobs/some-job/result", 503, "Upgrade Laneway on the worker"],
  ["v3/join", 426, "Upgrade Laneway on the coordinator"],
])("another protocol's %s is refused with %i and the fix", async (path, status, fix) => {
  const { address } = await start();
  const headers = { authorization: `Bearer ${TOKEN}` };
  const reply = await fetch(`${address}/workers/${path}`, { method: "POST", headers });
  expect([reply.status, await reply.text()]).toEqual([status, expect.stringContaining(fix)]);
});

/** A job that a worker had when a coordinator of protocol 1 was killed, with the record that it left. */
async function recoverFromProtocol1() {
  const coordinator = await createCoordinator();
  const { world } = coordinator;
  const job = world.job();
  const folder = join(world.dataDir, "fleet", "claims");
  const record = { id: "claim-1", worker: "first", claimedAt: 1000, heardAt: 9000, updates: 3, checkpoint: world.base };
  mkdirSync(folder, { recursive: true });
  writeFileSync(
    join(folder, `${job.id}.json`),
    JSON.stringify({ ...record, usage: UNKNOWN_USAGE, ending: null, result: null }),
  );
  const started = await start(coordinator);
  const step = follow(started.fleet, job, "recover");
  started.fleet.stop(job.id, "interrupted");
  return { ...started, step };
}

test("a job from before an upgrade waits for its worker to be upgraded, and takes its result", async () => {
  const { step, logOf, delivery } = await recoverFromProtocol1();
  skip(30 * 60_000);
  await vi.waitFor(() => expect(logOf(step.job)).toContain("to be upgraded"), 10_000);
  await delivery(step.job.id).report(createBareResult("completed"));
  expect(await step.result).toMatchObject({ ending: "completed", worker: "first" });
});

test("a job whose worker is never upgraded goes on from its checkpoint after an hour", async () => {
  const { step, world } = await recoverFromProtocol1();
  skip(61 * 60_000);
  expect(await step.result).toMatchObject({ ending: "interrupted", checkpoint: world.base, seconds: 8 });
});

test("a token that a worker's git was refused with is named when it asks again", async () => {
  const { held, tokensAsked } = await startClaimed();
  await held.fetchGitToken(NEVER, "refused");
  expect(tokensAsked).toEqual(["read acme/shop, not refused"]);
});
