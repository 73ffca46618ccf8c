import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Octokit } from "@octokit/rest";
import { execa } from "execa";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";
import { stringify } from "yaml";
import { freePort } from "../../bench/rig/free-port.js";
import { loadEnvironment } from "../../src/config/environment.ts";
import { loadOperatorConfig } from "../../src/config/load.ts";
import { startServer } from "../../src/server.ts";
import { startSimulator } from "../../src/simulator/index.ts";
import { openStore } from "../../src/store/index.ts";
import { Repo } from "./repo.ts";
import { until } from "./until.ts";

export const LANEWAY = join(import.meta.dirname, "../../dist/cli/main.js");
const SCRIPTED_LANE = join(import.meta.dirname, "scripted-lane.sh");

/** GitHub's pace is for its own sake, and the simulator needs none. */
const BRISK = {
  writeGap: "0s",
  writesPerMinute: 100_000,
  writesPerHour: 100_000,
  retryAfter: "50ms",
  readLag: "200ms",
};

/**
 * A simulated GitHub with the real App on it.
 *
 * `lanes` are scripted unless they name their own `agent`; `config` is the rest of the operator's file; `env` is added
 * to `.env`; `simulator` goes to the simulator. With `process: true` the App is the built program, so it can be killed.
 * `processEnv` is added to that program's environment.
 */
export class Stage {
  #repos = 0;
  #app = null;
  #clients = new Map();
  /** The built program, which a test may swap for a changed copy. */
  program = LANEWAY;
  /** The words before it in each command. */
  launcher = [];

  async open({
    lanes = { coder: {} },
    config = {},
    env = {},
    simulator = {},
    process: separate = false,
    start = true,
    processEnv = {},
  } = {}) {
    this.dir = mkdtempSync(join(tmpdir(), "laneway-"));
    this.scripts = join(this.dir, "scripts");
    this.dataDir = join(this.dir, "data");
    this.configFile = join(this.dir, "laneway.yml");
    this.separate = separate;
    this.processEnv = processEnv;
    mkdirSync(this.scripts);

    this.github = await startSimulator({ dir: this.dir, ...simulator });
    this.world = this.github.world;
    this.tokens = { ...this.github.info.tokens };
    this.shop = new Repo(this, "acme", "shop");
    this.configure({ lanes, config });
    const { appId, privateKeyPath, webhookSecret, apiUrl } = this.github.info;
    const variables = {
      APP_ID: appId,
      PRIVATE_KEY_PATH: privateKeyPath,
      WEBHOOK_SECRET: webhookSecret,
      GITHUB_API_URL: apiUrl,
    };
    const log = { LOG_LEVEL: process.env.LOG_LEVEL ?? (separate ? "info" : "error") };
    this.port = separate ? await freePort() : 0;
    const lines = Object.entries({ ...variables, ...log, PORT: this.port, ...env }).map(
      ([name, value]) => `${name}=${value}\n`,
    );
    writeFileSync(join(this.dir, ".env"), lines.join(""));
    if (start) await this.start();
    return this;
  }

  /** Writes the operator's file. The built program follows it, and otherwise it takes effect at the next start. */
  configure({ lanes = { coder: {} }, config = {} }) {
    const scripted = { agent: "command", command: ["sh", SCRIPTED_LANE, this.scripts], concurrency: 20 };
    const operator = {
      dataDir: "./data",
      allowTempDataDir: true,
      sandbox: "none",
      concurrency: 20,
      minFreeDiskMb: 0,
      dashboard: { enabled: false },
      ...config,
      github: { ...BRISK, ...config.github },
      lanes: Object.fromEntries(
        Object.entries(lanes).map(([name, lane]) => [name, lane.agent ? lane : { ...scripted, ...lane }]),
      ),
    };
    writeFileSync(this.configFile, stringify(operator, { aliasDuplicateObjects: false }));
  }

  async start() {
    this.#app = this.separate ? await this.#spawn() : await this.#serve();
    this.url = this.#app.url;
    this.github.setWebhookUrl(`${this.url}/api/github/webhooks`);
  }

  /** Stops the App. Only a separate process takes a signal, and only it has an exit code to give. */
  async stop(signal = "SIGTERM") {
    const app = this.#app;
    this.#app = null;
    return app?.close(signal);
  }

  #serve() {
    return startServer({ config: loadOperatorConfig(this.configFile), environment: loadEnvironment(this.configFile) });
  }

  async #spawn() {
    const child = this.cli("start");
    const url = `http://127.0.0.1:${this.port}`;
    this.pid = child.pid;
    this.exited = child;
    this.log = "";
    child.stdout.on("data", (chunk) => {
      this.log += chunk;
    });
    await until("the App to be ready", async () => {
      if (child.exitCode !== null) throw new Error((await child).all);
      return (await fetch(`${url}/healthz`).catch(() => null))?.ok;
    });
    return { url, close: (signal) => child.kill(signal) && child };
  }

  /** Runs the built program on this stage's config. It resolves whatever the exit code. */
  cli(...args) {
    const env = { PATH: process.env.PATH, HOME: this.dir, ...this.processEnv };
    const [file, ...words] = [...this.launcher, process.execPath, this.program, ...args];
    return execa(file, words, {
      cwd: this.dir,
      env,
      extendEnv: false,
      reject: false,
      all: true,
    });
  }

  /** A client for a person: `maintainer`, `reader`, or one from `addUser`. */
  as(login = "maintainer") {
    const auth = this.tokens[login];
    const log = { debug() {}, info() {}, warn() {}, error() {} };
    if (!this.#clients.has(auth)) this.#clients.set(auth, new Octokit({ baseUrl: this.github.info.apiUrl, auth, log }));
    return this.#clients.get(auth);
  }

  addUser(user) {
    this.tokens[user.login] = this.world.addUser(user);
  }

  /** A repository of its own, so that tests which share a stage can run side by side. */
  async repo({ config, files = {}, name = `repo-${++this.#repos}`, owner = "acme", ...options } = {}) {
    this.world.addRepository({ owner, name, ...options });
    const repo = new Repo(this, owner, name);
    const all = {
      ...files,
      ...(config && { ".github/laneway.yml": typeof config === "string" ? config : stringify(config) }),
    };
    if (Object.keys(all).length > 0) await repo.push(all);
    return repo;
  }

  /** Looks into the store, for what GitHub's side does not show. */
  inStore(read) {
    const store = openStore(this.dataDir);
    try {
      return read(store);
    } finally {
      store.close();
    }
  }

  /** Resolves when the App has dealt with all that it has been told, so that a test can see that nothing happened. */
  async quiet() {
    await until("the App to go quiet", async () => {
      await this.github.idle();
      return this.inStore((store) => store.dirty.all().length + store.outbox.size() === 0);
    });
  }

  async close() {
    await this.stop();
    await this.github.close();
    rmSync(this.dir, { recursive: true, force: true, maxRetries: 3 });
    expect(this.world.unsupported).toEqual([]);
  }
}

/** One stage for the tests of a file or a `describe`. */
export function useStage(options) {
  const stage = new Stage();
  beforeAll(() => stage.open(options).then(() => {}));
  afterAll(() => stage.close());
  return stage;
}

/** A stage for this test alone. A concurrent test passes its own `onTestFinished`. */
export async function openStage(options, whenFinished = onTestFinished) {
  const stage = new Stage();
  whenFinished(() => stage.close());
  return stage.open(options);
}
