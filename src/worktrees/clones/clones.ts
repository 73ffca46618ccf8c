import type { ChangedFile } from "../../board/model/change.ts";
import type { CommitRequest, CommitResult, PushRefusal, PushResult, RecentTitles } from "../../board/model/git.ts";
import type { RepositoryRef } from "../../board/model/repository.ts";
import type { OperatorConfig } from "../../config/operator.ts";
import type { Secrets } from "../../secrets.ts";
import { findMissingCommits } from "../git/objects.ts";
import type { Clone, CloneFinder } from "./clone.ts";
import { createCommit } from "./commit.ts";
import { fetchBranches, fetchCommits } from "./fetch.ts";
import { type ForkSearch, findForks } from "./forks.ts";
import {
  contains,
  countFiles,
  diff,
  diffHeads,
  findDropped,
  merge,
  mergeBase,
  overlay,
  patch,
  type Rebase,
  rebase,
} from "./history.ts";
import { findConflicting } from "./overlaps.ts";
import { deleteBranch, push } from "./push.ts";
import { readRecentTitles } from "./recent.ts";
import { withCloneRepair } from "./repair.ts";

/** This machine's bare clones. None of this needs a workspace. A rejection is passing trouble: try again. */
export class Clones {
  constructor(
    private readonly cloneOf: CloneFinder,
    private readonly config: Pick<OperatorConfig, "signing">,
    private readonly secrets: Secrets,
  ) {}

  /** The same clones. Once the signal aborts, each call ends its git processes and rejects with the signal's reason. */
  withSignal(signal: AbortSignal): Clones {
    return new Clones((repositoryId) => this.cloneOf(repositoryId).withSignal(signal), this.config, this.secrets);
  }

  /** The same clones. The commits that they make or receive are kept until this issue's card is reclaimed. */
  forCard(issue: number): Clones {
    return new Clones((repositoryId) => this.cloneOf(repositoryId).forCard(issue), this.config, this.secrets);
  }

  /** Keeps those of the commits that the clone has, and gives the others. It waits for a pruning that may take them. */
  keepPresent(repositoryId: number, commits: string[]): Promise<string[]> {
    return this.inClone(repositoryId, (clone) =>
      clone.withLock(async () => {
        const missing = await findMissingCommits(clone.git, commits);
        await clone.keep("received", ...commits.filter((commit) => !missing.includes(commit)));
        return missing;
      }),
    );
  }

  /** Fetches the branches and gives each one's tip, or null where the remote has no such branch. */
  fetch(repository: RepositoryRef, branches: string[]): Promise<Record<string, string | null>> {
    return this.inClone(repository.id, (clone) => fetchBranches(clone, repository, branches));
  }

  /** Fetches commits by id, as those of a fork or a deleted branch can be. False where the remote lacks any. */
  fetchCommits(repository: RepositoryRef, commits: string[]): Promise<boolean> {
    return this.inClone(repository.id, async (clone) => {
      await fetchCommits(clone, repository, commits);
      return (await findMissingCommits(clone.git, commits)).length === 0;
    });
  }

  missing(repositoryId: number, commits: string[]): Promise<string[]> {
    return this.inClone(repositoryId, ({ git }) => findMissingCommits(git, commits));
  }

  /** False also where `ancestor` is unknown. */
  contains(repositoryId: number, commit: string, ancestor: string): Promise<boolean> {
    return this.inClone(repositoryId, ({ git }) => contains(git, commit, ancestor));
  }

  /** Makes the one clean commit that publishes a checkpoint, and keeps it on a private ref. */
  createCommit(repositoryId: number, request: CommitRequest): Promise<CommitResult> {
    const { config, secrets } = this;
    return this.inClone(repositoryId, (clone) => createCommit(clone, request, { signing: config.signing, secrets }));
  }

  /** Moves the branch forward from `expected` (null: it must not exist). A branch that has the commit is `pushed`. */
  push(repository: RepositoryRef, branch: string, commit: string, expected: string | null): Promise<PushResult> {
    return this.inClone(repository.id, (clone) => push(clone, { repository, branch, commit, expected }));
  }

  /** Deletes the branch if it is still at `expected`. Resolves to GitHub's refusal, if there is one. */
  deleteBranch(repository: RepositoryRef, branch: string, expected: string): Promise<PushRefusal | null> {
    return this.inClone(repository.id, (clone) => deleteBranch(clone, repository, branch, expected));
  }

  /** What `to` changes since its merge base with `from`, as a pull request shows it. */
  diff(repositoryId: number, from: string, to: string): Promise<ChangedFile[]> {
    return this.inClone(repositoryId, ({ git }) => diff(git, from, to));
  }

  /** What a branch's own change gained between two of its heads, without what it took in from `base`. */
  diffHeads(repositoryId: number, base: string, from: string, to: string): Promise<ChangedFile[]> {
    return this.inClone(repositoryId, ({ git }) => diffHeads(git, base, from, to));
  }

  /** What `diff` lists, as a unified diff, cut at `limit` characters, of all files or only of `paths`. */
  patch(repositoryId: number, from: string, to: string, limit: number, paths?: string[]): Promise<string> {
    return this.inClone(repositoryId, ({ git }) => patch(git, from, to, limit, paths));
  }

  /** The subjects of the newest commits that `to` has over `from` and that change these paths. */
  subjectsBetween(repositoryId: number, from: string, to: string, paths: string[]): Promise<string[]> {
    const args = ["log", "--no-merges", "--max-count=10", "--format=%s", `${from}..${to}`, "--", ...paths];
    return this.inClone(repositoryId, async ({ git }) => (await git.text(args)).split("\n").filter(Boolean));
  }

  /** The commits against which a branch's change is its own. */
  findForks(repositoryId: number, search: ForkSearch): Promise<string[]> {
    return this.inClone(repositoryId, ({ git }) => findForks(git, search));
  }

  /** A trial merge, from `forks` if given. The checkpoint has the merged files, with markers in those that conflict. */
  merge(
    repositoryId: number,
    ours: string,
    theirs: string,
    forks?: string[],
  ): Promise<{ checkpoint: string; conflicts: string[] }> {
    return this.inClone(repositoryId, (clone) => merge(clone, ours, theirs, forks));
  }

  /** The same for one change, made on another commit. */
  rebase(repositoryId: number, change: Rebase): Promise<{ checkpoint: string; conflicts: string[] }> {
    return this.inClone(repositoryId, (clone) => rebase(clone, change));
  }

  /** The commits that `commit` has from the `earlier` tip of the base, and that `base` lacks. `fork` is the newest. */
  findDropped(
    repositoryId: number,
    commits: { earlier: string; base: string; commit: string },
  ): Promise<{ fork: string; count: number } | null> {
    return this.inClone(repositoryId, ({ git }) => findDropped(git, commits));
  }

  /** Those of `others` whose change to the branch `base` conflicts with the commit's. One that the clone lacks is passed over. */
  conflicting(repositoryId: number, base: string, commit: string, others: string[]): Promise<string[]> {
    return this.inClone(repositoryId, (clone) => findConflicting(clone, base, commit, others));
  }

  /** A commit on the merge base of the two, with only `paths` as `from` has them (or lacks them). */
  overlay(repositoryId: number, base: string, from: string, paths: string[]): Promise<string> {
    return this.inClone(repositoryId, (clone) => overlay(clone, base, from, paths));
  }

  mergeBase(repositoryId: number, left: string, right: string): Promise<string> {
    return this.inClone(repositoryId, ({ git }) => mergeBase(git, left, right));
  }

  recentTitles(repositoryId: number, commit: string): Promise<RecentTitles> {
    return this.inClone(repositoryId, ({ git }) => readRecentTitles(git, commit));
  }

  countFiles(repositoryId: number, commit: string): Promise<number> {
    return this.inClone(repositoryId, ({ git }) => countFiles(git, commit));
  }

  private inClone<T>(repositoryId: number, work: (clone: Clone) => Promise<T>): Promise<T> {
    const clone = this.cloneOf(repositoryId);
    return clone.track(withCloneRepair(clone, () => work(clone)));
  }
}
