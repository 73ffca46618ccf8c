import { existsSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished, vi } from "vitest";
import type { AgentWork, Job, JobEvent } from "../../src/board/model/job.ts";
import { parseOperatorConfig } from "../../src/config/load.ts";
import { createSandbox, LocalRunner, RunLogs } from "../../src/lanes/index.ts";
import { Secrets } from "../../src/secrets.ts";
import { createWorktrees } from "../../src/worktrees/index.ts";
import { type Files, git, init } from "../worktrees/world.ts";

export interface WorldOptions {
  /** The operator's file, without the data folder. The sandbox is `none` unless it says otherwise. */
  settings?: (root: string) => object;
  env?: Record<string, string>;
  files?: Files;
  /** Where the world's folder is made. */
  under?: string;
}

/** A lane that is one shell script. */
export function script(text: string, more: object = {}) {
  return { agent: "command", command: ["sh", "-c", text], ...more };
}

/** Everything that a runner needs, from the files in a world's folder. */
export async function startRunner(root: string, variables: Record<string, string> = {}) {
  const file = join(root, "laneway.yml");
  const config = parseOperatorConfig(readFileSync(file, "utf8"), file);
  const secrets = new Secrets();
  const logs = new RunLogs(config.dataDir, secrets);
  const { clones, workspaces } = createWorktrees({ config, secrets, tokens: async () => "unused-token" });
  const sandbox = await createSandbox({ config, hidden: [file, join(root, "app.pem"), join(root, ".env")] });
  const supplies = {
    async attachment(_job: Job, name: string) {
      if (name.startsWith("missing")) throw new Error("404");
      return Buffer.from(`bytes of ${name}`);
    },
  };
  const env = { PATH: process.env.PATH, ...variables };
  const services = { config, env, workspaces, sandbox, secrets, logs, supplies };
  return { config, secrets, logs, clones, workspaces, services, runner: new LocalRunner(services) };
}

/** A real repository, clone and runner, with one lane named `worker`. */
export async function createWorld(lane: object | ((root: string) => object), options: WorldOptions = {}) {
  const root = realpathSync(mkdtempSync(join(options.under ?? tmpdir(), "lanes-test-")));
  const worker = typeof lane === "function" ? lane(root) : lane;
  const settings = { dataDir: "./data", allowTempDataDir: true, sandbox: "none", lanes: { worker } };
  writeFileSync(join(root, "laneway.yml"), JSON.stringify({ ...settings, ...options.settings?.(root) }));
  const base = init(join(root, "remote"), options.files ?? { "a.txt": "a\n" });
  const repository = { id: 7, installationId: 1, fullName: "acme/shop", cloneUrl: join(root, "remote") };
  const parts = await startRunner(root, options.env);
  onTestFinished(async () => {
    await parts.runner.close();
    rmSync(root, { recursive: true, force: true });
  });
  await parts.clones.fetch(repository, ["main"]);

  const workspace = { repositoryId: 7, key: "12", kind: "worktree" as const };
  const path = parts.workspaces.path(workspace);
  const clone = join(parts.config.dataDir, "clones", "7.git");
  const events: JobEvent[] = [];
  const listener = (event: JobEvent) => void events.push(event);
  let jobs = 0;

  function job(work: Partial<AgentWork> = {}, changes: Partial<Job> = {}): Job {
    const limits = { timeoutMs: 120_000, idleTimeoutMs: 120_000 };
    return {
      ...{ id: `job-${++jobs}`, runId: "run-1", attempt: 1, repository, issue: 12, lane: "worker" },
      ...{ branch: "laneway/12-fix", workspace, disposable: false, setup: null },
      start: { commit: base, checkpoint: null },
      work: {
        kind: "agent",
        mode: "work",
        task: "Fix it.",
        resume: null,
        attachments: [],
        reads: [],
        ...limits,
        ...work,
      },
      ...changes,
    };
  }

  function checks(commands: Record<string, string>, timeoutMs = 60_000) {
    const list = Object.entries(commands).map(([name, command]) => ({ name, command, timeoutMs }));
    return parts.runner.run(job({}, { work: { kind: "checks", checks: list } }), listener);
  }

  return {
    ...parts,
    ...{ root, base, path, clone, events, listener, job, checks },
    run: (work?: Partial<AgentWork>, changes?: Partial<Job>) => parts.runner.run(job(work, changes), listener),
    log: () => readFileSync(parts.logs.path("run-1"), "utf8"),
    read: (name: string) => readFileSync(join(path, name), "utf8"),
    write: (name: string) => writeFileSync(join(path, name), ""),
    show: (commit: string | null, name: string) => git(clone, "show", `${commit}:${name}`),
    changed: (commit: string | null) =>
      git(clone, "diff", "--name-only", base, `${commit}`).split("\n").filter(Boolean),
    untilWritten: (name: string) => vi.waitUntil(() => existsSync(join(path, name)), { timeout: 60_000, interval: 10 }),
  };
}

export type World = Awaited<ReturnType<typeof createWorld>>;
