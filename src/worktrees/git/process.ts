import { randomUUID } from "node:crypto";
import { rm } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { execa } from "execa";
import { simpleGit } from "simple-git";
import { describeFullDisk, isDiskFull, NO_SPACE } from "../../disk.ts";
import { messageOf } from "../../errors.ts";
import { FaultError } from "../../faults.ts";
import { abortable } from "../../locks.ts";
import { listProcesses, listProcessesSync, signalProcesses } from "../../processes.ts";
import { buildGitEnvironment, buildGitSettings, type GitVariables } from "./environment.ts";
import { listPartialObjects } from "./partial-objects.ts";

/** No call may hold a repository's lock for ever. This allows for the first fetch of a very large one. */
const TIMEOUT_MS = 30 * 60_000;
/** Git removes its lock files on SIGTERM, and is given this long for it. */
const GRACE_MS = 1000;
const POLL_MS = 20;
/** How long a call that filled the disk waits for its partial objects to be removed. */
const TIDY_MS = 3000;
const SILENT_FAILURE = "It ended without saying why.";
/** Git does not end its helpers when it is signalled, so each call's processes carry its id in this variable. */
const MARK = "LANEWAY_GIT_CALL";

export interface GitOptions {
  cwd?: string;
  env?: GitVariables;
  settings?: GitVariables;
  input?: string | Buffer;
  /** Ends git and all that it started. The call then rejects with the signal's reason. */
  signal?: AbortSignal;
  /** Exit codes besides 0 that are answers rather than failures. */
  answers?: number[];
}

export interface GitResult {
  exitCode: number;
  stdout: Buffer;
  stderr: string;
}

export class GitError extends Error {
  readonly stderr: string;
  readonly stdout: string;

  constructor(command: string, stderr: string, stdout = "") {
    super(`git ${command} failed: ${stderr.trim()}`);
    this.stderr = stderr;
    this.stdout = stdout;
  }
}

/** A git that outlived Laneway could hold a lock that the next start takes for a stale one. */
const running = new Map<string | undefined, GitCall>();
process.once("exit", () => {
  if (running.size === 0) return;
  const left = listProcessesSync(MARK).filter(({ value }) => running.has(value));
  signalProcesses(left, "SIGTERM");
});

/** The lifetime of one git command and its helpers. */
class GitCall {
  readonly env: GitVariables;
  /** Aborts when the caller's signal does, or the time is up. */
  readonly signal: AbortSignal;
  readonly #id = randomUUID();
  readonly #timer: NodeJS.Timeout;

  constructor(command: string, { env, settings, signal }: GitOptions) {
    signal?.throwIfAborted();
    const timeout = new AbortController();
    const giveUp = (): void => timeout.abort(new GitError(command, `It ran for ${TIMEOUT_MS / 60_000} minutes.`));
    this.#timer = setTimeout(giveUp, TIMEOUT_MS).unref();
    this.signal = signal ? AbortSignal.any([signal, timeout.signal]) : timeout.signal;
    this.env = { ...buildGitEnvironment(settings), ...env, [MARK]: this.#id };
    running.set(this.#id, this);
  }

  async end(): Promise<void> {
    clearTimeout(this.#timer);
    if (this.signal.aborted) await this.#kill();
    running.delete(this.#id);
  }

  /**
   * A full disk is no `GitError`, since nothing about the repository or its files should be repaired or tried another
   * way. Git does not always name it.
   */
  async explainFailure(error: GitError): Promise<Error> {
    const { GIT_DIR: folder } = this.env;
    const ownWords = error.stderr.replace(/^.*\bremote\b.*$/gm, "");
    if (!folder || !(NO_SPACE.test(ownWords) || isDiskFull(folder))) return error;
    await Promise.race([this.#removePartialObjects(folder), sleep(TIDY_MS, null, { ref: false })]);
    return new FaultError(describeFullDisk(folder), { cause: error });
  }

  /** One that is still there when all the calls that could be writing it have ended belongs to none. */
  async #removePartialObjects(folder: string): Promise<void> {
    const paths = await listPartialObjects(folder);
    const others = [...running].filter(([, call]) => call !== this && call.env.GIT_DIR === folder);
    while (others.some(([id]) => running.has(id))) await sleep(POLL_MS);
    await Promise.allSettled(paths.map((path) => rm(path, { recursive: true, force: true })));
  }

  async #kill(): Promise<void> {
    const deadline = performance.now() + GRACE_MS;
    for (;;) {
      const left = (await listProcesses(MARK)).filter(({ value }) => value === this.#id);
      if (left.length === 0) return;
      if (performance.now() > deadline) return signalProcesses(left, "SIGKILL");
      signalProcesses(left, "SIGTERM");
      await sleep(POLL_MS);
    }
  }
}

export async function runGit(args: string[], options: GitOptions): Promise<GitResult> {
  const [command = ""] = args;
  const call = new GitCall(command, options);
  const ended = callSimpleGit(args, options, call).catch((error) => {
    throw new GitError(command, messageOf(error));
  });
  const result = await abortable(ended, call.signal).finally(() => call.end());
  const isAnswer = options.answers?.includes(result.exitCode) && !NO_SPACE.test(result.stderr);
  if (result.exitCode === 0 || isAnswer) return result;
  throw await call.explainFailure(new GitError(command, result.stderr || SILENT_FAILURE, result.stdout.toString()));
}

async function callSimpleGit(args: string[], options: GitOptions, { env, signal }: GitCall): Promise<GitResult> {
  let result: GitResult = { exitCode: -1, stdout: Buffer.alloc(0), stderr: "" };
  await simpleGit({
    baseDir: options.cwd ?? "/",
    abort: signal,
    strict: true,
    allowConfig: Object.keys(buildGitSettings(options.settings)),
    allowEnvironment: Object.keys(env),
    completion: { onClose: true, onExit: false },
    // An empty string would leave stdin open.
    input: () => Buffer.from(options.input ?? ""),
    // Only here does simple-git give the exit code, and bytes that it has not read as UTF-8.
    errors(_error, { exitCode, stdOut, stdErr }): undefined {
      result = { exitCode, stdout: Buffer.concat(stdOut), stderr: Buffer.concat(stdErr).toString() };
    },
  })
    .env(env)
    // simple-git waits 50 ms for late output unless it saw a chunk. None can follow the end, so it is shown an empty one.
    .outputHandler((_command, stdout) => stdout.once("end", () => stdout.emit("data", Buffer.alloc(0))))
    .raw(args);
  return result;
}

/** For output of any size, which simple-git would hold in memory. Git is ended if the reader stops early. */
export async function* streamGit(args: string[], options: GitOptions): AsyncGenerator<Buffer> {
  const [command = ""] = args;
  const call = new GitCall(command, options);
  const git = execa("git", args, {
    cwd: options.cwd,
    env: call.env,
    extendEnv: false,
    input: options.input ?? "",
    buffer: { stdout: false },
    cancelSignal: call.signal,
    forceKillAfterDelay: GRACE_MS,
    cleanup: false,
    reject: false,
  });
  try {
    yield* git.stdout;
    const { failed, stderr, originalMessage } = await git;
    if (failed) throw await call.explainFailure(new GitError(command, stderr || originalMessage || SILENT_FAILURE));
  } catch (error) {
    throw call.signal.aborted ? call.signal.reason : error;
  } finally {
    if (git.pid !== undefined) git.kill();
    await call.end();
    await git;
  }
}
