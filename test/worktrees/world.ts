import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { devNull, tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";
import type { CommitRequest } from "../../src/board/model/git.ts";
import type { Job } from "../../src/board/model/job.ts";
import { operatorSchema } from "../../src/config/operator.ts";
import { createWorktrees } from "../../src/worktrees/index.ts";

/** Null deletes the file. */
export type Files = Record<string, string | Buffer | null>;

export const AUTHOR = { name: "laneway[bot]", email: "bot@example.com" };

export const PERSON = {
  PATH: process.env.PATH,
  GIT_CONFIG_GLOBAL: devNull,
  GIT_CONFIG_NOSYSTEM: "1",
  GIT_AUTHOR_NAME: "maintainer",
  GIT_AUTHOR_EMAIL: "maintainer@example.com",
  GIT_COMMITTER_NAME: "maintainer",
  GIT_COMMITTER_EMAIL: "maintainer@example.com",
};

/** Git as a person or a lane runs it. */
export function git(cwd: string, ...args: string[]) {
  return execFileSync("git", args, { cwd, env: PERSON, encoding: "utf8", stdio: "pipe" }).trimEnd();
}

export function write(folder: string, files: Files) {
  for (const [path, content] of Object.entries(files)) {
    const file = join(folder, path);
    if (content === null) {
      rmSync(file, { recursive: true });
      continue;
    }
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, content);
  }
}

export function read(folder: string, path: string) {
  return existsSync(join(folder, path)) ? readFileSync(join(folder, path), "utf8") : null;
}

export function commit(folder: string, files: Files) {
  write(folder, files);
  git(folder, "add", "-A");
  git(folder, "commit", "-q", "--allow-empty", "-m", "Change");
  return git(folder, "rev-parse", "HEAD");
}

export function init(folder: string, files?: Files) {
  mkdirSync(folder, { recursive: true });
  git(folder, "init", "-q", "--template=", "-b", "main");
  return files ? commit(folder, files) : "";
}

/** A remote on disk with one commit on `main`, and an empty data folder. */
export function createWorld(files: Files = { "a.txt": "a\n" }, settings: (root: string) => object = () => ({})) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "worktrees-test-")));
  onTestFinished(() => rmSync(root, { recursive: true, force: true }));
  const remote = join(root, "remotes", "shop.git");
  const base = init(remote, files);
  const dataDir = join(root, "data");
  const clone = join(dataDir, "clones", "7.git");
  const config = { ...operatorSchema.parse(settings(root)), dataDir, sweepEvery: 60_000 };
  const repository = { id: 7, installationId: 1, fullName: "acme/shop", cloneUrl: remote };

  const values = new Set<string>();
  const secrets = {
    add: (value: string) => void values.add(value),
    addToken: (value: string) => void values.add(value),
    values: () => [...values],
    redact: (text: string) => [...values].reduce((rest, value) => rest.replaceAll(value, "***"), text),
  };
  const issued: string[] = [];
  const rejected: string[] = [];
  async function tokens(_: unknown, access: string, turnedDown?: string) {
    if (turnedDown) rejected.push(turnedDown);
    const token = `ghs_${access}_${issued.length}_token`;
    issued.push(token);
    return token;
  }
  const restart = () => createWorktrees({ config, tokens, secrets });
  const worktrees = restart();
  const workspace = { repositoryId: 7, key: "12", kind: "worktree" as const };

  let jobs = 0;
  function job(changes: Partial<Job> = {}): Job {
    const work = { task: "", timeoutMs: 1, idleTimeoutMs: 1, resume: null, attachments: [], reads: [] };
    return {
      ...{ id: `job-${++jobs}`, runId: "run-1", attempt: 1, repository, issue: 12, lane: "script" },
      ...{ branch: "laneway/12-fix", workspace, disposable: false, setup: null },
      start: { commit: base, checkpoint: null },
      work: { kind: "agent", mode: "work", ...work },
      ...changes,
    };
  }

  return {
    ...worktrees,
    ...{ root, remote, base, dataDir, clone, config, repository, workspace, secrets, issued, rejected, restart, job },
    async open(changes: Partial<Job> = {}) {
      if (!existsSync(clone)) await worktrees.clones.fetch(repository, ["main"]);
      return worktrees.workspaces.open(job(changes));
    },
    /** The checkpoint of a lane that wrote these files. */
    async work(written: Files) {
      const opened = await this.open();
      write(opened.path, written);
      return String(await opened.checkpoint());
    },
    compose(checkpoint: string | null, changes: Partial<CommitRequest> = {}) {
      const composition = { parent: base, onto: base, merged: null, conflicted: [], message: "Fix it", author: AUTHOR };
      return worktrees.clones.createCommit(7, { ...composition, checkpoint: String(checkpoint), ...changes });
    },
    /** A commit that is ready to push. */
    async composed(written: Files) {
      const composed = await this.compose(await this.work(written));
      if (composed.kind !== "commit") throw new Error(`Not composed: ${JSON.stringify(composed)}`);
      return composed.commit;
    },
    /** A person commits to the remote's current branch, and Laneway fetches it. */
    async personCommits(written: Files) {
      const id = commit(remote, written);
      await worktrees.clones.fetch(repository, ["main"]);
      return id;
    },
    paths: (id: string | null) => git(clone, "ls-tree", "-r", "-z", "--name-only", `${id}`).split("\0").slice(0, -1),
    show: (id: string | null, path: string) => git(clone, "show", `${id}:${path}`),
    kept: (shelf: string) =>
      git(clone, "for-each-ref", "--format=%(objectname)", `refs/laneway/${shelf}`).split("\n").filter(Boolean),
  };
}

export const SETUP = { command: "npm ci", timeoutMs: 1 };
