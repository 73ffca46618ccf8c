import { join } from "node:path";
import PQueue from "p-queue";
import type { RepositoryRef } from "../../board/model/repository.ts";
import { layOutRepository } from "../git/layout.ts";
import { Git, joinLines } from "../git/run.ts";
import { type Access, type Credentials, withToken } from "./remote.ts";

/** Why a commit is kept: the folder of its ref under `refs/laneway/`. */
export type Shelf = "checkpoints" | "rescue" | "composed" | "merges" | "received" | "submodules";

export type CloneFinder = (repositoryId: number) => Clone;

export function privateRef(shelf: Shelf, commit: string): string {
  return `refs/laneway/${shelf}/${commit}`;
}

/** One repository's bare clone. Lanes borrow its objects, but its config, hooks and refs are not theirs. */
export class Clone {
  readonly path: string;
  readonly git: Git;
  /** Where it was last fetched from, so that a repair can fetch again. */
  source: RepositoryRef | null = null;
  /** The fetch that is waiting for its turn, which later callers may join. */
  nextFetch: { branches: Set<string>; tips: Promise<Map<string, string>> } | null = null;
  readonly #credentials: Credentials;
  readonly #queue = new PQueue({ concurrency: 1 });

  constructor(path: string, credentials: Credentials) {
    this.path = path;
    this.git = new Git({ cwd: path, env: { GIT_DIR: path } });
    this.#credentials = credentials;
  }

  ensure(): Promise<void> {
    return layOutRepository(this.path);
  }

  /** For whatever moves a shared ref or rearranges the clone. Adding objects and private refs needs no turn. */
  inTurn<T>(work: () => Promise<T>): Promise<T> {
    return this.#queue.add(work, { throwOnTimeout: true });
  }

  online<T>(repository: RepositoryRef, access: Access, work: (git: Git) => Promise<T>, git = this.git): Promise<T> {
    return withToken(git, this.#credentials, { repository, access }, work);
  }

  /** Each ref is named after its commit, so none is ever moved and no two writers disagree. */
  async keep(shelf: Shelf, ...commits: string[]): Promise<void> {
    const updates = [...new Set(commits)].map((commit) => `update ${privateRef(shelf, commit)} ${commit}`);
    await this.git.run(["update-ref", "--stdin"], { input: joinLines(updates) });
  }
}

export function cloneFinder(dataDir: string, credentials: Credentials): CloneFinder {
  const clones = new Map<number, Clone>();
  return (repositoryId) => {
    const clone = clones.get(repositoryId) ?? new Clone(join(dataDir, "clones", `${repositoryId}.git`), credentials);
    clones.set(repositoryId, clone);
    return clone;
  };
}
