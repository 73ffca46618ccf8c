import { setTimeout as delay } from "node:timers/promises";

const HEALTH_PATIENCE_MS = 30_000;

/** What Laneway logs as an error when its disk is full, as it should. */
export const FULL_DISK_ERROR = /The disk that holds/;

/** Fills the disks of the server and of one worker for a few seconds, and sees what `/healthz` says of it. */
export async function fillDisks({ site, random }) {
  const disks = [site.app, ...(site.workers.length > 0 ? [random.pick(site.workers)] : [])].map(({ disk }) => disk);
  await Promise.all(disks.map((disk) => disk.fill()));
  await Promise.all([expectHealth(site, 503), delay(random.between(1000, 2500))]);
  await Promise.all(disks.map((disk) => disk.makeRoom()));
  await expectHealth(site, 200);
}

async function expectHealth(site, wanted) {
  const deadline = performance.now() + HEALTH_PATIENCE_MS;
  while ((await fetch(site.healthUrl).catch(() => null))?.status !== wanted) {
    if (performance.now() > deadline) return void site.wrongHealth.push(`/healthz did not come to answer ${wanted}`);
    await delay(100);
  }
}
