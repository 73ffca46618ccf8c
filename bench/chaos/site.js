import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { freePort } from "../rig/free-port.js";
import { SmallDisk } from "../rig/small-disk.js";
import { movableClock } from "./clock.js";
import { git } from "./evidence.js";
import { Project } from "./project.js";
import { Service } from "./service.js";

/** GitHub's minute and hour are this many times shorter here. */
export const WINDOW_DIVISOR = 600;
export const SWEEP_EVERY_MS = 4000;
const CARDS_PER_REPOSITORY = 40;
const RUNS_AT_ONCE = 12;

const FAULTS = {
  dropWebhooks: 0.15,
  repeatWebhooks: 0.15,
  reorderWebhooks: 0.2,
  failBeforeWrite: 0.05,
  failAfterWrite: 0.05,
  readLagMs: 300,
  tokenLifetimeMs: 5000,
  tokenLagMs: 300,
  projectEventLagMs: 2000,
  dropProjectEvents: 0.3,
  unmarkedWorkflowMoves: true,
  forbiddenFields: ["CheckSuite.app"],
  nullEntries: ["StatusCheckRollup.contexts", "PullRequest.commits", "Issue.closedByPullRequestsReferences"],
  rateLimits: { speedUp: WINDOW_DIVISOR },
};

/** Slow enough to be killed halfway. Like a Python environment, it names the folder in which it was made. */
const INSTALL = {
  prepare: "mkdir -p installed; sleep 0.3; pwd > installed/origin",
  checks: { installed: 'test "$(cat installed/origin)" -ef .' },
};

/** A simulated GitHub in this process, and the built product in processes of its own. */
export class Site {
  workers = [];
  redis = null;
  /** A sentence for each time that `/healthz` did not follow a full disk. */
  wrongHealth = [];
  #faultRounds = 0;

  constructor({ folder, dist, seed }) {
    Object.assign(this, { folder, dist, seed });
    this.journals = join(folder, "journals");
    mkdirSync(this.journals, { recursive: true });
  }

  get services() {
    return [this.app, ...this.workers, this.redis].filter(Boolean);
  }

  get allRepositories() {
    return [...this.repositories, this.scheduledRepository];
  }

  async open({ cards, workers, fullDisk }) {
    const { startSimulator } = await import(pathToFileURL(join(this.dist, "simulator/index.js")));
    const port = await freePort();
    this.github = await startSimulator({
      dir: this.folder,
      webhookUrl: `http://127.0.0.1:${port}/api/github/webhooks`,
    });
    this.repositories = Array.from({ length: Math.ceil(cards / CARDS_PER_REPOSITORY) }, (_, index) =>
      this.github.world.addRepository({ owner: "acme", name: `project-${index + 1}` }),
    );
    this.project = new Project(this.github);
    this.scheduledRepository = this.github.world.addRepository({ owner: "acme", name: "nightly" });
    for (const repository of this.allRepositories) {
      await this.#commit(repository, ".gitignore", "installed/\n");
      await this.configure(repository);
    }

    const fleet = workers > 0 ? await this.#startRedis() : {};
    const workersPort = await freePort();
    const { appId, privateKeyPath, webhookSecret, apiUrl } = this.github.info;
    this.app = this.#laneway("app", ["start"], "Laneway is ready", {
      config: { workers: { port: workersPort } },
      env: {
        ...fleet,
        APP_ID: appId,
        PRIVATE_KEY_PATH: privateKeyPath,
        WEBHOOK_SECRET: webhookSecret,
        GITHUB_API_URL: apiUrl,
        PORT: port,
      },
    });
    this.workers = Array.from({ length: workers }, (_, index) =>
      this.#laneway(`worker-${index + 1}`, ["worker", "--name", `worker-${index + 1}`], "Waiting for jobs", {
        concurrency: Math.ceil(RUNS_AT_ONCE / workers),
        env: { ...fleet, LANEWAY_COORDINATOR_URL: `http://127.0.0.1:${workersPort}` },
      }),
    );
    this.healthUrl = `http://127.0.0.1:${port}/healthz`;
    for (const service of fullDisk ? [this.app, ...this.workers] : [])
      service.disk = await SmallDisk.mount(join(service.folder, "data"));
    await this.app.start();
    await Promise.all(this.workers.map((worker) => worker.start()));
    // A drag counts only once the config has been read, which the first sweep does.
    const sweeps = () => this.github.requests.filter(({ path }) => path === "/installation/repositories").length;
    while (sweeps() < 2 && !this.app.crashes) await delay(100);
  }

  /** Calls one of a repository's routes, as a person. */
  async call({ repo }, method, path, body, by = "maintainer") {
    const { apiUrl, tokens } = this.github.info;
    const response = await fetch(`${apiUrl}/repos/${repo}${path}`, {
      method,
      headers: { authorization: `token ${tokens[by]}`, "content-type": "application/json" },
      body: body && JSON.stringify(body),
    });
    if (!response.ok) throw new Error(`${method} ${path} got ${response.status}: ${await response.text()}`);
    return response.status === 204 ? null : response.json();
  }

  /** Clones as the maintainer, who is named in every request: an outage cuts off all but people. */
  clone({ cloneUrl }, folder, ...flags) {
    const header = `Authorization: Basic ${btoa(`x-access-token:${this.github.info.tokens.maintainer}`)}`;
    return git(this.folder, "clone", "--quiet", "--config", `http.extraHeader=${header}`, ...flags, cloneUrl, folder);
  }

  /** Each call draws afresh, or the same first faults would follow every outage. */
  misbehave(more = {}) {
    this.github.setFaults({ ...FAULTS, ...more, seed: `${this.seed}:${this.#faultRounds++}` });
  }

  /** When the App last wrote to GitHub, or this time if that is later. */
  quietSince(time) {
    return Math.max(time, this.github.requests.findLast(({ write }) => write)?.at ?? 0);
  }

  async close() {
    for (const service of this.services) await service.close();
    await this.github?.close();
  }

  /** Copies the data folders off their disks, which go with this process. */
  keepData() {
    for (const { disk } of this.services) if (disk) execFileSync("cp", ["-a", `${disk.outside}/.`, disk.folder]);
  }

  /** Writes the repository's file, with these keys beside the usual ones. */
  configure(repository, keys = {}) {
    const config = { ...INSTALL, project: this.project.url, wholeBoard: true, stack: true, ...keys };
    return this.#commit(repository, ".github/laneway.yml", JSON.stringify(config));
  }

  async #commit(repository, path, text) {
    const { sha } = await this.call(repository, "GET", `/contents/${path}`).catch(() => ({}));
    return this.call(repository, "PUT", `/contents/${path}`, { message: `Write ${path}`, content: btoa(text), sha });
  }

  async #startRedis() {
    const port = await freePort();
    const password = randomBytes(16).toString("hex");
    this.redis = new Service({
      name: "redis",
      folder: this.folder,
      command: ["redis-server", "--bind", "127.0.0.1", "--port", `${port}`, "--save", "", "--requirepass", password],
      readyText: "Ready to accept connections",
    });
    await this.redis.start();
    return {
      REDIS_URL: `redis://:${password}@127.0.0.1:${port}`,
      LANEWAY_WORKER_TOKEN: randomBytes(32).toString("hex"),
    };
  }

  #laneway(name, args, readyText, { config, env, concurrency = RUNS_AT_ONCE }) {
    const folder = join(this.folder, name);
    const lane = {
      agent: "command",
      command: ["sh", join(import.meta.dirname, "lane.sh"), this.journals],
      concurrency,
    };
    const operator = {
      dataDir: "./data",
      allowTempDataDir: true,
      // The lane must reach its journal, and no sandbox ends it for us when Laneway is killed.
      sandbox: "none",
      minFreeDiskMb: 0,
      concurrency: RUNS_AT_ONCE,
      sweepEvery: `${SWEEP_EVERY_MS}ms`,
      checkpointEvery: "4s",
      dashboard: { enabled: false },
      budgets: { day: { runs: 100_000 } },
      // Laneway's own pacing is lifted, so that it is GitHub's refusals that it has to obey.
      github: {
        writeGap: "0s",
        writesPerMinute: 100_000,
        writesPerHour: 100_000,
        windowDivisor: WINDOW_DIVISOR,
        retryAfter: "100ms",
        readLag: "500ms",
      },
      lanes: { coder: lane },
      ...config,
    };
    mkdirSync(folder);
    writeFileSync(join(folder, "laneway.yml"), JSON.stringify(operator, null, 2));
    const command = [process.execPath, join(this.dist, "cli/main.js"), ...args];
    return new Service({ name, folder, command, env: { ...env, ...movableClock(folder) }, readyText });
  }
}
