import { GitError, type GitOptions, type GitResult, runGit, streamGit } from "./process.ts";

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

  run(args: string[], options: GitOptions = {}): Promise<GitResult> {
    return runGit(args, this.#merged(options));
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

  stream(args: string[], options: GitOptions = {}): AsyncGenerator<Buffer> {
    return streamGit(args, this.#merged(options));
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

export function splitFields(output: Buffer): string[] {
  return output.toString("latin1").split("\0").slice(0, -1);
}

export function joinFields(fields: string[]): Buffer {
  return Buffer.from([...fields, ""].join("\0"), "latin1");
}

export function joinLines(lines: string[]): string {
  return lines.map((line) => `${line}\n`).join("");
}

/** The first with `merge-tree --stdin`, which makes many merges without a work tree. */
export const MINIMUM_GIT_VERSION = "2.39";

export interface GitVersion {
  version: string;
  supported: boolean;
}

/** Null where git cannot be run. */
export async function gitVersion(): Promise<GitVersion | null> {
  try {
    const banner = await new Git().text(["version"]);
    const version = /\d+(\.\d+)+/.exec(banner)?.[0] ?? "0";
    return { version, supported: version.localeCompare(MINIMUM_GIT_VERSION, "en", { numeric: true }) >= 0 };
  } catch (error) {
    if (error instanceof GitError) return null;
    throw error;
  }
}
