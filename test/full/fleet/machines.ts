import { mkdirSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { execa } from "execa";
import { Redis } from "ioredis";
import { onTestFinished, vi } from "vitest";
import { stringify } from "yaml";
import { freePort } from "../../../bench/rig/free-port.js";

export const REDIS_PASSWORD = "the-password-of-this-redis";

export function eventually<Value>(check: () => Value | Promise<Value>, timeout = 60_000) {
  return vi.waitFor(check, { timeout, interval: 25 });
}

/** A process that is killed when the test ends. */
function launch(file: string, args: string[], cwd: string, env: Record<string, string> = {}) {
  const child = execa(file, args, {
    cwd,
    env: { PATH: process.env.PATH, ...env },
    extendEnv: false,
    reject: false,
    all: true,
  });
  let output = "";
  child.all.on("data", (chunk) => {
    output += chunk;
  });
  const exited = child.then(({ exitCode, message }) => ({ exitCode, output: output || String(message) }));

  function end(signal: NodeJS.Signals) {
    child.kill(signal);
    return exited;
  }
  async function said(text: string) {
    const early = exited.then((exit) => Promise.reject(new Error(`${file} ended: ${exit.output}`)));
    await Promise.race([early, eventually(() => output.includes(text) || Promise.reject(new Error(output)))]);
  }
  onTestFinished(async () => void (await end("SIGKILL")));
  return { exited, end, said, signal: (signal: NodeJS.Signals) => child.kill(signal), output: () => output };
}

/** A real Redis on loopback that keeps nothing on disk, so that each start is empty. */
export async function startRedis(folder: string, password = REDIS_PASSWORD) {
  const port = await freePort();
  const url = `redis://:${REDIS_PASSWORD}@127.0.0.1:${port}`;
  const args = ["--bind", "127.0.0.1", "--port", `${port}`, "--save", "", "--requirepass", password];

  async function boot() {
    const booted = launch("redis-server", args, folder);
    await booted.said("Ready to accept connections");
    return booted;
  }
  let server = await boot();

  return {
    url,
    kill: () => server.end("SIGKILL"),
    freeze: () => server.signal("SIGSTOP"),
    async startEmpty() {
      server = await boot();
    },
    client() {
      const client = new Redis(url, { maxRetriesPerRequest: null });
      onTestFinished(() => client.disconnect());
      return client;
    },
  };
}

export interface WorkerSetting {
  folder: string;
  name: string;
  config: object;
  env: Record<string, string>;
  /** The words before the program in its command. */
  launcher?: string[];
}

/** The built `laneway worker`, with a data folder of its own. */
export function launchWorker({ folder, name, config, env, launcher = [] }: WorkerSetting) {
  const home = join(folder, name);
  mkdirSync(home, { recursive: true });
  const file = { dataDir: "./data", allowTempDataDir: true, sandbox: "none", minFreeDiskMb: 0, ...config };
  writeFileSync(join(home, "laneway.yml"), stringify(file));
  const [program, ...args] = [...launcher, process.execPath, resolve("dist/cli/main.js"), "worker", "--name", name];
  const worker = launch(program, args, home, env);
  return { ...worker, name, dataDir: join(home, "data"), ready: () => worker.said("Waiting for jobs") };
}
