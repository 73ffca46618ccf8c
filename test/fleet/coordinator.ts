import { existsSync, readFileSync } from "node:fs";
import { pino } from "pino";
import type { Job, JobEvent } from "../../src/board/model/job.ts";
import type { RemoteRunner } from "../../src/fleet/index.ts";
import { RunLogs } from "../../src/lanes/job/logs.ts";
import { createWorld } from "../worktrees/world.ts";

export const TOKEN = "a-token-for-the-workers-of-this-test";
export const SILENT = pino({ level: "silent" });

/** What a coordinator gives the fleet: a real clone of a repository on disk, and real logs. */
export async function createCoordinator() {
  const world = createWorld(undefined, () => ({ workers: { port: 0 }, lanes: { script: { agent: "codex" } } }));
  await world.clones.fetch(world.repository, ["main"]);
  const logs = new RunLogs(world.dataDir, world.secrets);
  const tokensAsked: string[] = [];

  const options = {
    config: world.config,
    bundles: world.bundles,
    secrets: world.secrets,
    logs,
    log: SILENT,
    baseBranch: () => "main",
    isReclaimed: () => false,
    supplies: { attachment: async (_: Job, name: string) => Buffer.from(`the bytes of ${name}`) },
    async gitTokens(repository: Job["repository"], access: string, rejected?: string) {
      tokensAsked.push(`${access} ${repository.fullName}${rejected ? `, not ${rejected}` : ""}`);
      return "ghs_onlyForReadingOneRepository";
    },
  };
  const logOf = ({ runId }: Job) => (existsSync(logs.path(runId)) ? readFileSync(logs.path(runId), "utf8") : "");
  return { world, options, tokensAsked, logOf };
}

export function follow(fleet: RemoteRunner, job: Job, how: "run" | "recover" = "run") {
  const events: JobEvent[] = [];
  return { job, events, result: fleet[how](job, (event) => events.push(event)) };
}
