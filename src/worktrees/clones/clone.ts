import type { RepositoryRef } from "../../board/model/repository.ts";
import { abortable, Locks } from "../../locks.ts";
import type { Secrets } from "../../secrets.ts";
import type { GitVariables } from "../git/environment.ts";
import { failedWith, Git, joinLines } from "../git/git.ts";
import { layOutRepository, type Refs } from "../git/repository.ts";

export type GitAccess = "read" | "write";

/**
 * A token that is valid now, for git's own use. It never reaches a lane. `rejected` is one that GitHub just refused.
 * GitHub can refuse a new token for some seconds, so a young one comes back, after a wait.
 */
export type GitTokens = (repository: RepositoryRef, access: GitAccess, rejected?: string) => Promise<string>;

/** Why a commit is kept: the folder of its ref under `refs/laneway/`. */
export type RefNamespace = "checkpoints" | "rescue" | "composed" | "merges" | "received" | "submodules";

export type CloneFinder = (repositoryId: number) => Clone;

/** A fetch that is waiting for the lock, which later callers may join. It runs under its first caller's signal. */
export interface QueuedFetch {
  branches: Set<string>;
  tips: Promise<Refs>;
  signal: AbortSignal | undefined;
}

/** What all views of one clone have in common. */
interface SharedState {
  readonly locks: Locks;
  /** Where it was last fetched from, so that a repair can fetch again. */
  source: RepositoryRef | null;
  nextFetch: QueuedFetch | null;
  /** What is under way in it, and may have objects that it has not recorded yet. */
  readonly work: Set<Promise<unknown>>;
}

interface ObjectCounts {
  loose: number;
  looseBytes: number;
  packs: number;
  packedBytes: number;
}

/** How git and git-lfs report a 401 when they have nobody to ask. */
export const UNAUTHORISED = /could not read Username|Authentication failed|error: 401|credentials for .* not found/i;

const FORBIDDEN = /error: 403|\[403\]|Authorization error/;

/** Enough for two tokens to outgrow their first seconds. */
const MAX_TOKEN_TRIES = 16;

/** Git's own thresholds for `gc --auto`, past which reads slow down. */
const MAX_LOOSE_OBJECTS = 6700;
const MAX_PACKS = 50;

/** A ref that names an issue goes when that card is reclaimed. Any other stays. */
export function privateRef(namespace: RefNamespace, commit: string, issue?: number): string {
  return `refs/laneway/${namespace}/${issue ? `${issue}/` : ""}${commit}`;
}

/** One repository's bare clone. Lanes borrow its objects, but its config, hooks and refs are not theirs. */
export class Clone {
  readonly git: Git;

  constructor(
    readonly path: string,
    private readonly credentials: { tokens: GitTokens; secrets: Secrets },
    readonly shared: SharedState = { locks: new Locks(), source: null, nextFetch: null, work: new Set() },
    readonly signal?: AbortSignal,
    readonly issue?: number,
  ) {
    this.git = new Git({ cwd: path, env: { GIT_DIR: path }, signal });
  }

  /** The same clone, whose git commands and waits also end when `signal` aborts. */
  withSignal(signal: AbortSignal | undefined): Clone {
    if (signal === undefined) return this;
    const either = AbortSignal.any([this.signal ?? signal, signal]);
    return new Clone(this.path, this.credentials, this.shared, either, this.issue);
  }

  /** The same clone, which keeps commits for as long as this issue's card needs them. */
  forCard(issue: number | undefined): Clone {
    return new Clone(this.path, this.credentials, this.shared, this.signal, issue);
  }

  /** Whatever writes objects goes through here, so that pruning can wait until they are on a ref or in a record. */
  track<T>(work: Promise<T>): Promise<T> {
    this.shared.work.add(work);
    return work.finally(() => this.shared.work.delete(work));
  }

  /** Waits for the work that has begun, and holds up none. */
  async awaitPresentWork(): Promise<void> {
    await abortable(Promise.allSettled(this.shared.work), this.signal);
  }

  ensure(): Promise<void> {
    return layOutRepository(this.path);
  }

  /** For whatever moves a shared ref or rearranges the clone. Adding objects and private refs needs no lock. */
  withLock<T>(work: () => Promise<T>): Promise<T> {
    return this.shared.locks.hold(this.path, work, this.signal);
  }

  /** Does network work with a fresh token. A refused one is tried for as long as it is given back, and a 401 gets one other. */
  async withToken<T>(
    repository: RepositoryRef,
    access: GitAccess,
    work: (git: Git) => Promise<T>,
    git = this.git,
  ): Promise<T> {
    const { tokens, secrets } = this.credentials;
    function attempt(token: string): Promise<T> {
      secrets.addToken(token);
      return work(git.with({ settings: buildAuthSettings(repository.cloneUrl, token) }));
    }

    let token = await abortable(tokens(repository, access), this.signal);
    for (let tries = 1, replaced = false; ; tries += 1) {
      try {
        return await attempt(token);
      } catch (error) {
        const unauthorised = failedWith(error, UNAUTHORISED);
        if (tries === MAX_TOKEN_TRIES || !(unauthorised || failedWith(error, FORBIDDEN))) throw error;
        const next = await abortable(tokens(repository, access, token), this.signal);
        if (next !== token && (replaced || !unauthorised)) throw error;
        replaced ||= next !== token;
        token = next;
      }
    }
  }

  /** Each ref is named after its commit, so none is ever moved and no two writers disagree. */
  async keep(namespace: RefNamespace, ...commits: string[]): Promise<void> {
    const updates = [...new Set(commits)].map(
      (commit) => `update ${privateRef(namespace, commit, this.issue)} ${commit}`,
    );
    await this.git.run(["update-ref", "--stdin"], { input: joinLines(updates) });
  }

  async countObjects(): Promise<ObjectCounts> {
    const lines = await this.git.lines(["count-objects", "-v"]);
    const counts = Object.fromEntries(lines.map((line) => line.split(": ")));
    return {
      loose: Number(counts.count),
      looseBytes: Number(counts.size) * 1024,
      packs: Number(counts.packs),
      packedBytes: Number(counts["size-pack"]) * 1024,
    };
  }

  /** Keeps reads fast between prunings. A geometric repack drops no object, reachable or not, so it is safe beside live runs. */
  async repackIfNeeded(): Promise<void> {
    const { loose, packs } = await this.countObjects();
    if (loose < MAX_LOOSE_OBJECTS && packs < MAX_PACKS) return;
    await this.withLock(async () => {
      await this.git.run(["repack", "--geometric=2", "-d", "-n", "-q", "--no-write-bitmap-index"]);
      await this.git.run(["pack-refs", "--all"]);
    });
  }
}

function buildAuthSettings(cloneUrl: string, token: string): GitVariables {
  if (!/^https?:/.test(cloneUrl)) return {};
  const scope = `http.${new URL(cloneUrl).origin}/`;
  return {
    [`${scope}.extraHeader`]: `Authorization: Basic ${Buffer.from(`x-access-token:${token}`).toString("base64")}`,
    // After a redirect, git would send the header to the new host.
    [`${scope}.followRedirects`]: "false",
  };
}
