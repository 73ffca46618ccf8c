import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, openSync, readFileSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

const PATIENCE_MS = 120_000;

/** The folders and processes of one measure. */
class Rig {
  #root = realpathSync(mkdtempSync(join(tmpdir(), "laneway-bench-")));
  #programs = [];
  #count = 0;

  folder(name) {
    const path = join(this.#root, `${++this.#count}-${name}`);
    mkdirSync(path);
    return path;
  }

  /** Starts a program with its output in a file, so that reading it costs the benchmark nothing. */
  launch(command, { cwd, env = {}, ipc = false }) {
    const log = join(cwd, "output.log");
    const output = openSync(log, "a");
    const child = spawn(command[0], command.slice(1), {
      cwd,
      env: { PATH: process.env.PATH, ...env },
      stdio: ["ignore", output, output, ...(ipc ? ["ipc"] : [])],
    });
    const program = new Program(child, log);
    this.#programs.push(program);
    return program;
  }

  async close() {
    for (const program of this.#programs.reverse()) await program.stop();
    rmSync(this.#root, { recursive: true, force: true, maxRetries: 3 });
  }
}

class Program {
  #log;
  #ended;
  #ending = null;

  constructor(child, log) {
    this.child = child;
    this.#log = log;
    this.#ended = once(child, "exit")
      .then(([code, signal]) => `ended with ${signal ?? code}`, String)
      .then((ending) => {
        this.#ending = ending;
      });
  }

  get output() {
    return readFileSync(this.#log, "utf8");
  }

  /** Waits for the condition, unless the program ends first. */
  until(what, condition, everyMs, patienceMs) {
    const whileAlive = () => {
      if (this.#ending) throw new Error(`${this.child.spawnargs.join(" ")}: ${this.#ending}\n${this.output}`);
      return condition();
    };
    return until(what, whileAlive, everyMs, patienceMs);
  }

  stop(signal = "SIGTERM") {
    this.child.kill(signal);
    return this.#ended;
  }
}

export async function withRig(measure) {
  const rig = new Rig();
  try {
    return await measure(rig);
  } finally {
    await rig.close();
  }
}

export async function until(what, condition, everyMs = 50, patienceMs = PATIENCE_MS) {
  for (const deadline = Date.now() + patienceMs; Date.now() < deadline; await sleep(everyMs)) {
    const result = await condition();
    if (result) return result;
  }
  throw new Error(`Gave up waiting for ${what}.`);
}
