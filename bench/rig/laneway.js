import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { stringify } from "yaml";
import { openStore } from "../../dist/store/index.js";
import { Spares } from "../../dist/worktrees/workspaces/spares.js";
import { freePort } from "./free-port.js";

const PROGRAM = join(import.meta.dirname, "../../dist/cli/main.js");

export const WEBHOOKS_PATH = "/api/github/webhooks";

/** For measures that leave out the pauses that GitHub asks for. */
export const UNPACED = { writeGap: "0s", writesPerMinute: 100_000, writesPerHour: 100_000 };

export const WRITE_A_NOTE = 'echo done > "note-$LANEWAY_ISSUE.txt"';

export function shellLane(script, options = {}) {
  return { agent: "command", command: ["sh", "-c", script], ...options };
}

/** Runs a subcommand of the built program. What `config` does not set has its default, so the sandbox is on. */
export function launchLaneway(rig, folder, args, { config, env, preload }) {
  writeFileSync(join(folder, "laneway.yml"), stringify({ dataDir: "./data", allowTempDataDir: true, ...config }));
  const command = [process.execPath, ...(preload ? ["--import", preload] : []), PROGRAM, ...args];
  return rig.launch(command, { cwd: folder, env: { HOME: rig.folder("home"), ...env }, ipc: Boolean(preload) });
}

/** `laneway start` on one data folder. It can be stopped, and started again with another config. */
export class Laneway {
  #rig;
  #github;
  #folder;
  #store;

  constructor(rig, github) {
    this.#rig = rig;
    this.#github = github;
    this.#folder = rig.folder("laneway");
  }

  get dataDir() {
    return join(this.#folder, "data");
  }

  get store() {
    this.#store ??= openStore(this.dataDir);
    return this.#store;
  }

  closeStore() {
    this.#store?.close();
    this.#store = undefined;
  }

  /** Gives the time that it took to become ready. A `preload` is a module that runs first, with a channel to this process. */
  async start(config, variables = {}, { preload } = {}) {
    const { appId, privateKeyPath, webhookSecret, apiUrl } = this.#github;
    const app = { APP_ID: appId, PRIVATE_KEY_PATH: privateKeyPath, WEBHOOK_SECRET: webhookSecret };
    const env = { ...app, GITHUB_API_URL: apiUrl, PORT: await freePort(), ...variables };
    this.url = `http://127.0.0.1:${env.PORT}`;

    const launchedAt = performance.now();
    this.program = launchLaneway(this.#rig, this.#folder, ["start"], { config, env, preload });
    await this.program.until("Laneway to be ready", () => fetch(`${this.url}/healthz`).catch(() => null), 10);
    const readyAt = performance.now();
    await this.#github.ask("setWebhookUrl", this.url + WEBHOOKS_PATH);
    return readyAt - launchedAt;
  }

  /** Resolves once a sweep has been through the repository. */
  knows(repository) {
    return this.program.until("the first sweep", () => this.store.repositories.bookmark(repository.id, "issues"));
  }

  /** Resolves once a spare is ready, and written to the disk. */
  async hasSpare(repository) {
    const spares = new Spares(null, { dataDir: this.dataDir });
    const isReady = async () => (await spares.list(repository.id)).some(({ kind }) => kind === "spare");
    await this.program.until("a spare", isReady, 100);
    execFileSync("sync");
  }

  /** Resolves when it has read and written all that it has been told of. */
  quiet() {
    return this.program.until("Laneway to go quiet", async () => {
      await this.#github.ask("idle");
      return this.store.dirty.all().length + this.store.outbox.size() === 0;
    });
  }

  /** Resolves when the cards are in this column, and GitHub shows it. */
  async shows(column, repository, issues) {
    const isThere = (issue) => this.store.cards.get({ repositoryId: repository.id, issue })?.column === column;
    await this.program.until(`${issues.length} cards to reach ${column}`, () => issues.every(isThere), 100);
    await this.quiet();
  }
}
