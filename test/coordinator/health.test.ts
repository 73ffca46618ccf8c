import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pino } from "pino";
import { expect, onTestFinished, test, vi } from "vitest";
import { newCard } from "../../src/board/model/card.ts";
import { because } from "../../src/board/model/reason.ts";
import { clock } from "../../src/clock.ts";
import { operatorSchema } from "../../src/config/operator.ts";
import { publishSettings } from "../../src/config/running.ts";
import { HealthMonitor, STALLED_AFTER_MS } from "../../src/coordinator/health.ts";
import { listFaults, readFaults } from "../../src/reports/health.ts";
import { openStore } from "../../src/store/index.ts";
import { until } from "../support/until.ts";

function open(minFreeDiskMb = 0) {
  const dataDir = mkdtempSync(join(tmpdir(), "laneway-health-"));
  const store = openStore(dataDir);
  onTestFinished(() => {
    store.close();
    rmSync(dataDir, { recursive: true });
  });
  return { store, config: { ...operatorSchema.parse({}), dataDir, minFreeDiskMb } };
}

test("a pause is no fault, and little room is one only once a card waits for more", () => {
  const { store, config } = open(2 ** 40);
  const card = { ...newCard({ repositoryId: 7, issue: 1 }, 0), column: "ready" };
  store.pauses.set({ lane: "*", cause: "operator", detail: "", since: 0, until: null });
  store.cards.save({ ...card, reason: because("paused") });
  expect(listFaults(store, config)).toEqual([]);
  store.cards.save({ ...card, reason: because("lowDisk") });
  expect(listFaults(store, config)).toMatchObject([
    { cause: "disk-full", why: expect.stringMatching(/minFreeDiskMb/) },
  ]);
  expect(listFaults(store, { ...config, minFreeDiskMb: 0 })).toEqual([]);
});

test("a loop that has stopped is a fault, which commands see too, until it turns again", async () => {
  const { store, config } = open();
  let now = 0;
  const stopwatch = vi.spyOn(clock, "startStopwatch").mockImplementation(() => {
    const start = now;
    return () => now - start;
  });
  const closing = new AbortController();
  onTestFinished(() => {
    closing.abort();
    stopwatch.mockRestore();
  });
  publishSettings({ pid: process.pid, file: null, config, problem: null, awaitingRestart: [] });
  const monitor = new HealthMonitor({ store, config, log: pino({ level: "silent" }), closing: closing.signal });
  monitor.start();
  expect(monitor.faults).toEqual([]);

  now += STALLED_AFTER_MS + 1;
  await until("the fault", () => monitor.faults.length > 0);
  expect(readFaults(store, config)).toMatchObject([{ cause: "stalled" }]);
  monitor.recordTurn();
  await until("its end", () => monitor.faults.length === 0);
  expect(readFaults(store, config)).toEqual([]);
});
