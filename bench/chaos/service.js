import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, openSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";

const START_PATIENCE_MS = 120_000;

/** A program that is ended and started again, with all its output in one log file. */
export class Service {
  #child = null;
  #closed = false;
  /** How often it exited without being told to. */
  crashes = 0;
  /** The `SmallDisk` that its data folder is on, if any. */
  disk = null;

  constructor({ name, folder, command, env = {}, readyText }) {
    Object.assign(this, { name, folder, command, env, readyText });
    this.logFile = join(folder, `${name}.log`);
  }

  /** How this process reaches its data folder. */
  get dataDir() {
    return this.disk?.outside ?? join(this.folder, "data");
  }

  /** The command that runs `command` in its folder, seeing what it sees. */
  enter(command) {
    return this.disk?.enter(command, this.folder) ?? command;
  }

  async start() {
    if (this.#closed) return;
    const log = openSync(this.logFile, "a");
    const logged = statSync(this.logFile).size;
    const [program, ...args] = this.enter(this.command);
    const env = { PATH: process.env.PATH, HOME: this.folder, ...this.env };
    const child = spawn(program, args, { cwd: this.folder, env, stdio: ["ignore", log, log] });
    closeSync(log);
    this.#child = child;
    await once(child, "spawn");
    child.once("exit", () => {
      if (this.#child !== child) return;
      this.#child = null;
      this.crashes += 1;
    });

    const deadline = Date.now() + START_PATIENCE_MS;
    const output = () => readFileSync(this.logFile).subarray(logged).toString();
    while (!output().includes(this.readyText)) {
      if (this.#child !== child || Date.now() > deadline) throw new Error(`${this.name} did not start:\n${output()}`);
      await delay(50);
    }
  }

  async end(signal) {
    const child = this.#child;
    this.#child = null;
    if (child?.kill(signal)) await once(child, "exit");
  }

  /** Ends it for good, even if a mishap is about to start it again. */
  close() {
    this.#closed = true;
    return this.end("SIGTERM");
  }

  /** What it logged at the level `error` or above, once each. */
  errors() {
    const lines = readFileSync(this.logFile, "utf8").match(/^\{"level":[56]0,.*\}$/gm) ?? [];
    const entries = lines.map((line) => JSON.parse(line));
    return [...new Set(entries.map(({ msg, err }) => (err ? `${msg}: ${err.stack}` : msg)))];
  }
}
