import { gitEnvironment, type Settings } from "./environment.ts";
import { type GitProcess, readAll, startGit } from "./process.ts";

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
    const child = start(args, merged);
    const [stdout, { exitCode, stderr }] = await Promise.all([readAll(child.stdout), child.ended]);
    if (exitCode === null || (exitCode !== 0 && !merged.answers?.includes(exitCode))) {
      throw new GitError(args[0] ?? "", stderr, stdout.toString());
    }
    return { exitCode, stdout, stderr };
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
    const child = start(args, this.#merged(options));
    try {
      yield* child.stdout;
      const { exitCode, stderr } = await child.ended;
      if (exitCode !== 0) throw new GitError(args[0] ?? "", stderr);
    } finally {
      child.kill();
      await child.ended;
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

function start(args: string[], { cwd, env, settings, input }: GitOptions): GitProcess {
  return startGit(args, { cwd, env: { ...gitEnvironment(settings), ...env }, input });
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
