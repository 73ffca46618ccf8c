import { spawnSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { devNull } from "node:os";
import { join } from "node:path";

export const NO_COMMIT = "0".repeat(40);
/** Enough for the diff of a very large pull request. */
const MAX_OUTPUT_BYTES = 256 * 1024 * 1024;
/** Answers longer than this are asked for again rather than kept. */
const MAX_REMEMBERED_BYTES = 256 * 1024;

export interface Signature {
  name: string;
  email: string;
}

interface RunOptions {
  input?: string | Buffer;
  env?: Record<string, string>;
  cwd?: string;
}

export function gitEnvironment(): Record<string, string> {
  return {
    PATH: process.env.PATH ?? "",
    GIT_CONFIG_GLOBAL: devNull,
    GIT_CONFIG_NOSYSTEM: "1",
    GIT_LITERAL_PATHSPECS: "1",
    GIT_COMMITTER_NAME: "GitHub",
    GIT_COMMITTER_EMAIL: "noreply@github.com",
    LC_ALL: "C",
  };
}

/** A real bare repository. Calls are synchronous, so that each API request sees and leaves one consistent state. */
export class BareRepository {
  /** Full ref name to object id, for branches and tags. Every change to one passes through here. */
  readonly refs = new Map<string, string>();
  readonly #answers = new Map<string, Buffer>();

  constructor(readonly path: string) {}

  /** The output, or undefined where git says no. */
  attempt(args: string[], { input, env, cwd = this.path }: RunOptions = {}): Buffer | undefined {
    const options = { cwd, input, env: { ...gitEnvironment(), ...env }, maxBuffer: MAX_OUTPUT_BYTES };
    const result = spawnSync("git", args, options);
    if (result.error) throw result.error;
    if (result.status === 129) throw new Error(`The simulator needs git 2.38 or later: ${result.stderr}`);
    return result.status === 0 ? result.stdout : undefined;
  }

  run(args: string[], options?: RunOptions): string {
    const output = this.attempt(args, options);
    if (!output) throw new Error(`git ${args.join(" ")} failed in ${this.path}`);
    return output.toString().trim();
  }

  /** For questions about object ids, whose answers never change. */
  ask(...args: string[]): Buffer | undefined {
    const key = args.join("\0");
    const answer = this.#answers.get(key) ?? this.attempt(args);
    if (answer && answer.length <= MAX_REMEMBERED_BYTES) this.#answers.set(key, answer);
    return answer;
  }

  text(...args: string[]): string {
    return this.ask(...args)?.toString() ?? "";
  }

  branch(name: string): string | undefined {
    return this.refs.get(`refs/heads/${name}`);
  }

  branches(): { name: string; sha: string }[] {
    const heads = [...this.refs].filter(([ref]) => ref.startsWith("refs/heads/"));
    return heads.map(([ref, sha]) => ({ name: ref.slice("refs/heads/".length), sha }));
  }

  /** The commit that a branch, tag or id names. */
  resolve(revision: string): string | undefined {
    const tip = this.branch(revision.replace(/^(refs\/)?heads\//, ""));
    if (tip) return tip;
    const args = ["rev-parse", "--verify", "--quiet", "--end-of-options", `${revision}^{commit}`];
    const output = /^[0-9a-f]{40}$/.test(revision) ? this.ask(...args) : this.attempt(args);
    return output?.toString().trim();
  }

  mergeBase(left: string, right: string): string | undefined {
    return this.text("merge-base", left, right).trim() || undefined;
  }

  /** The tree that merging would give, or undefined on a conflict. */
  trialMerge(base: string, head: string): string | undefined {
    return this.text("merge-tree", "--write-tree", base, head).trim() || undefined;
  }

  commit(tree: string, parents: string[], message: string, author: Signature): string {
    const env = { GIT_AUTHOR_NAME: author.name, GIT_AUTHOR_EMAIL: author.email };
    return this.run(["commit-tree", tree, ...parents.flatMap((parent) => ["-p", parent])], { input: message, env });
  }

  /** The tree of `commit` with one file written. */
  treeWith(commit: string | undefined, path: string, content: Buffer): string | undefined {
    const env = { GIT_INDEX_FILE: join(this.path, `index-${randomUUID()}`) };
    const blob = this.run(["hash-object", "-w", "--stdin"], { input: content });
    if (commit) this.run(["read-tree", commit], { env });
    if (!this.attempt(["update-index", "--add", "--cacheinfo", "100644", blob, path], { env })) return undefined;
    return this.run(["write-tree"], { env });
  }

  /** Replays `head` on `base` as new commits. Undefined on a conflict. */
  rebase(base: string, head: string): string | undefined {
    const cwd = join(this.path, `rebase-${randomUUID()}`);
    this.run(["worktree", "add", "--detach", cwd, head]);
    const rebased = this.attempt(["rebase", "--force-rebase", base], { cwd });
    const tip = rebased && this.run(["rev-parse", "HEAD"], { cwd });
    this.run(["worktree", "remove", "--force", cwd]);
    return tip;
  }
}
