import { join } from "node:path";
import { execa } from "execa";
import { onTestFinished, vi } from "vitest";
import type { Job } from "../../src/board/model/job.ts";
import { readExitStatus } from "../../src/lanes/process/wrapper.ts";
import type { World } from "./world.ts";

/** Runs the job in another process, and kills that with SIGKILL once `ready` holds of the events it has printed. */
export async function crashWhen(world: World, job: Job, ready: (events: string) => boolean) {
  const args = [join(import.meta.dirname, "server.mjs"), join(world.root, "laneway.yml"), JSON.stringify(job)];
  const server = execa(process.execPath, args, { reject: false, stderr: "inherit" });
  onTestFinished(() => void server.kill("SIGKILL"));
  let events = "";
  server.stdout.on("data", (chunk) => {
    events += chunk;
  });
  await vi.waitUntil(() => ready(events), { timeout: 60_000, interval: 10 });
  server.kill("SIGKILL");
  await server;
}

export function untilLaneExited(world: World, job: Job) {
  const wrapper = join(world.config.dataDir, "steps", job.id, "files", "keeper");
  return vi.waitUntil(() => readExitStatus(wrapper) !== null, { timeout: 60_000, interval: 10 });
}
