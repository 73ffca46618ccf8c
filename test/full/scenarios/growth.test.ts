import { execFileSync } from "node:child_process";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { openStage } from "../../support/stage.ts";
import { until } from "../../support/until.ts";

const REWRITES = 3;
const SCRIPT = `for round in $(seq ${REWRITES}); do
  head -c 2000000 /dev/urandom > "$TMPDIR/next" && mv "$TMPDIR/next" scratch; hold $round
done
rm scratch; echo done > done.txt; echo "Printed by the lane"; report '{"summary":"Did it."}'`;

test("a merged card gives up its checkpoints with its workspace and later its logs, and loses no history", async () => {
  const settings = { checkpointEvery: "100ms", retention: "0s", dashboard: { enabled: true } };
  const stage = await openStage({ config: { ...settings, logRetention: "90d" } });
  const repo = await stage.repo({ config: { checks: { test: "true" } } });
  const cloneKb = () => Number.parseInt(execFileSync("du", ["-sk", join(stage.dataDir, "clones")]).toString(), 10);
  const card = await repo.issue({ lane: "coder", script: SCRIPT, body: "Do it, please." });
  const name = `${repo.fullName}#${card.number}`;
  const checkpoints = new Set([undefined]);
  for (let round = 1; round <= REWRITES; round++) {
    await card.holding(`${round}`);
    const latest = () => stage.inStore((store) => store.runs.live()[0].steps.at(-1).checkpoint);
    await until("another checkpoint", () => checkpoints.add(latest()).size > round);
    card.release(`${round}`);
  }
  const { runId } = await card.handsOff();
  expect(cloneKb()).toBeGreaterThan(5000);

  const other = await repo.issue({ lane: "coder", script: "echo before > other.txt; hold; echo after >> other.txt" });
  await other.holding();
  await card.merge("squash");
  await card.replyWith("that Laneway saved during its runs are deleted too");
  await card.replyWith("logs of its runs are deleted on");
  await until("the checkpoints to go", () => {
    try {
      return cloneKb() < 1000;
    } catch {
      return false;
    }
  });
  other.release();
  expect(await repo.file("other.txt", (await other.handsOff()).branch)).toBe("before\nafter\n");
  await stage.quiet();
  await stage.stop();
  expect(readdirSync(join(stage.dataDir, "steps")).filter((job) => job.startsWith(runId))).toEqual([]);

  const read = (...args) => stage.cli(...args).then(({ all }) => all);
  const history = async () => {
    const [report, runs] = await Promise.all([
      read("report", "--since", "2020-01-01", "--json"),
      read("runs", "--json"),
    ]);
    return { report: { ...JSON.parse(report), until: 0 }, runs: JSON.parse(runs) };
  };
  const [before, explained] = await Promise.all([history(), read("explain", name)]);
  expect(before.report.total).toMatchObject({ dispatched: 2, merged: 1 });
  expect(explained).toMatch(/checkpoints were deleted on \d{4}-.* logs will be deleted on \d{4}-/s);

  stage.configure({ config: { ...settings, logRetention: undefined } });
  await stage.cli("gc");
  expect(await history()).toEqual(before);
  expect(await read("logs", name)).toMatch(new RegExp(`^The log of run ${runId} was deleted on \\d{4}-`));
  expect(existsSync(join(stage.dataDir, "logs", `${runId}.log`))).toBe(false);
  const stored = stage.inStore((store) => store.runs.get(runId));
  expect(JSON.stringify(stored)).not.toMatch(/Do it, please|Printed by the lane/);
  expect(JSON.stringify(stored).match(/Did it/g), "only the handoff has the summary").toHaveLength(1);
  expect(stage.inStore((store) => store.cards.snapshot(stored))).toBe(null);

  await stage.start();
  const link = new URL(await read("dashboard"));
  const headers = { authorization: `Bearer ${link.searchParams.get("token")}` };
  const page = async (path) => (await fetch(link.origin + path, { headers })).text();
  const shown = await page(`/cards/${stored.repositoryId}/${card.number}?view=diff`);
  expect(shown).toMatch(/logs of its runs were deleted on/);
  expect(await page(`/runs/${runId}/log`)).toContain("was deleted on");
  expect(await page("/workspaces")).toMatch(/\d+ k?B<.*stays: its card is open/s);

  // The label that ordered its run is still in its timeline.
  const comments = await card.comments();
  await card.say("/lane status");
  await until("the answer", async () => (await card.comments()).length > comments.length);
  await stage.quiet();
  expect([(await card.comments()).length, card.calls().length]).toEqual([comments.length + 1, 1]);

  card.script("echo more > more.txt");
  await card.edit({ state: "open" });
  await card.say("/lane run");
  expect((await card.handsOff(2)).changedFiles).toMatchObject([{ path: "more.txt" }]);
  expect(card.calls()[1].task).toContain("Did it.");
  expect(stage.inStore((store) => store.cards.get(stored).budget.spend.runs)).toBe(2);
});
