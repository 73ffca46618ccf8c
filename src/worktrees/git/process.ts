// A card takes some twenty git calls on the server's only thread, and execa more than doubles the cost of each.
import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { Readable } from "node:stream";
import type { Settings } from "./environment.ts";

/** No call may hold a repository's lock for ever. This allows for the first fetch of a very large one. */
const TIMEOUT_MS = 30 * 60_000;

export interface Ending {
  /** Null if git could not be started, or was ended by a signal. The cause is then in `stderr`. */
  exitCode: number | null;
  stderr: string;
}

export interface GitProcess {
  stdout: Readable;
  /** Never rejects. */
  ended: Promise<Ending>;
  kill(): void;
}

interface Launch {
  cwd: string | undefined;
  env: Settings;
  input: string | Buffer | undefined;
}

/** A git that outlived Laneway could hold a lock that the next start takes for a stale one. */
const running = new Set<ChildProcessWithoutNullStreams>();
process.once("exit", () => {
  for (const child of running) child.kill();
});

export function startGit(args: string[], { cwd, env, input }: Launch): GitProcess {
  try {
    const child = spawn("git", args, { cwd, env });
    const ended = endOf(child);
    // Git may end without reading its input, and its exit code then says why.
    child.stdin.on("error", () => {}).end(input);
    return { stdout: child.stdout, ended, kill: () => child.kill() };
  } catch (error) {
    const ended = Promise.resolve({ exitCode: null, stderr: String(error) });
    return { stdout: Readable.from([]), ended, kill(): void {} };
  }
}

function endOf(child: ChildProcessWithoutNullStreams): Promise<Ending> {
  const timer = setTimeout(() => child.kill(), TIMEOUT_MS).unref();
  running.add(child);
  return new Promise<Ending>((resolve) => {
    let stderr = "";
    child.on("error", (error) => resolve({ exitCode: null, stderr: error.message }));
    child.on("close", (exitCode, signal) => {
      resolve({ exitCode, stderr: signal ? `It was ended by ${signal}.\n${stderr}` : stderr });
    });
    child.stderr.setEncoding("utf8").on("data", (text: string) => {
      stderr += text;
    });
  }).finally(() => {
    clearTimeout(timer);
    running.delete(child);
  });
}

export async function readAll(stream: Readable): Promise<Buffer> {
  return Buffer.concat(await stream.toArray());
}
