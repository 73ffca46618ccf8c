import type { Readable } from "node:stream";
import { execa, type Options } from "execa";
import { gitEnvironment, type Settings } from "./environment.ts";

/** No call may hold a repository's lock for ever. This allows for the first fetch of a very large one. */
const TIMEOUT_MS = 30 * 60_000;

export interface GitOptions {
  cwd?: string;
  env?: Settings;
  settings?: Settings;
  input?: string | Buffer;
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

export function failedWith(error: unknown, pattern: RegExp): error is GitError {
  return error instanceof GitError && pattern.test(error.stderr);
}

/** Git, bound to a repository and perhaps to a work tree and an index. Nothing else in Laneway starts git. */
export class Git {
  readonly #bound: GitOptions;

  constructor(bound: GitOptions = {}) {
    this.#bound = bound;
  }

  with(options: GitOptions): Git {
    return new Git(this.#merged(options));
  }

  async run(args: string[], options: GitOptions = {}): Promise<GitResult> {
    const merged = this.#merged(options);
    const result = await execa("git", args, { ...processOptions(merged), encoding: "buffer" });
    const stdout = Buffer.from(result.stdout ?? []);
    const stderr = Buffer.from(result.stderr ?? []).toString();
    if (result.exitCode === undefined) throw new GitError(args[0] ?? "", `${result.shortMessage}\n${stderr}`);
    if (result.exitCode !== 0 && !merged.answers?.includes(result.exitCode)) {
      throw new GitError(args[0] ?? "", stderr, stdout.toString());
    }
    return { exitCode: result.exitCode, stdout, stderr };
  }

  async text(args: string[], options?: GitOptions): Promise<string> {
    const { stdout } = await this.run(args, options);
    return stdout.toString().trim();
  }

  async lines(args: string[], options?: GitOptions): Promise<string[]> {
    const text = await this.text(args, options);
    return text === "" ? [] : text.split("\n");
  }

  /** The output of a `-z` command, with paths as `RawPath`s. */
  async fields(args: string[], options?: GitOptions): Promise<string[]> {
    const { stdout } = await this.run(args, options);
    return splitFields(stdout);
  }

  /** Output of any size. Git is ended if the reader stops early. */
  async *stream(args: string[], options: GitOptions = {}): AsyncGenerator<Buffer> {
    const child = execa("git", args, { ...processOptions(this.#merged(options)), buffer: { stdout: false } });
    try {
      yield* child.stdout as Readable;
      const result = await child;
      if (result.failed) throw new GitError(args[0] ?? "", String(result.stderr || result.shortMessage));
    } finally {
      child.kill();
      await child;
    }
  }

  #merged(options: GitOptions): GitOptions {
    return {
      ...this.#bound,
      ...options,
      env: { ...this.#bound.env, ...options.env },
      settings: { ...this.#bound.settings, ...options.settings },
    };
  }
}

type ProcessOptions = Pick<
  Options,
  "cwd" | "env" | "extendEnv" | "input" | "stdin" | "maxBuffer" | "stripFinalNewline" | "timeout"
>;

function processOptions({ cwd, env, settings, input }: GitOptions): ProcessOptions & { reject: false } {
  return {
    cwd,
    env: { ...gitEnvironment(settings), ...env },
    extendEnv: false,
    ...(input?.length ? { input } : { stdin: "ignore" }),
    maxBuffer: Number.POSITIVE_INFINITY,
    reject: false,
    timeout: TIMEOUT_MS,
    stripFinalNewline: false,
  };
}

export function splitFields(output: Buffer): string[] {
  return output.toString("latin1").split("\0").slice(0, -1);
}

export function joinFields(fields: string[]): Buffer {
  return Buffer.from(fields.map((field) => `${field}\0`).join(""), "latin1");
}

export function joinLines(lines: string[]): string {
  return lines.map((line) => `${line}\n`).join("");
}
