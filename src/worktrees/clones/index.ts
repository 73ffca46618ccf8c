import type { Clones } from "../../board/ports/git.ts";
import type { Secrets } from "../../board/ports/runner.ts";
import type { OperatorConfig } from "../../config/operator.ts";
import type { Clone, CloneFinder } from "./clone.ts";
import { compose } from "./compose.ts";
import { conflicting } from "./conflicts.ts";
import { fetchBranches } from "./fetch.ts";
import { contains, countFiles, diff, merge, mergeBase, overlay, patch } from "./history.ts";
import { push } from "./push.ts";
import { mending } from "./repair.ts";

export function createClones(cloneOf: CloneFinder, { signing }: OperatorConfig, secrets: Secrets): Clones {
  function within<T>(repositoryId: number, work: (clone: Clone) => Promise<T>): Promise<T> {
    const clone = cloneOf(repositoryId);
    return mending(clone, () => work(clone));
  }

  return {
    fetch: (repository, branches) => within(repository.id, (clone) => fetchBranches(clone, repository, branches)),
    push: (repository, branch, commit, expected) =>
      within(repository.id, (clone) => push(clone, { repository, branch, commit, expected })),
    compose: (id, composition) => within(id, (clone) => compose(clone, composition, { signing, secrets })),
    merge: (id, ours, theirs) => within(id, (clone) => merge(clone, ours, theirs)),
    conflicting: (id, commit, others) => within(id, (clone) => conflicting(clone, commit, others)),
    overlay: (id, base, from, paths) => within(id, (clone) => overlay(clone, base, from, paths)),
    contains: (id, commit, ancestor) => within(id, ({ git }) => contains(git, commit, ancestor)),
    diff: (id, from, to) => within(id, ({ git }) => diff(git, from, to)),
    patch: (id, from, to, limit, paths) => within(id, ({ git }) => patch(git, from, to, limit, paths)),
    mergeBase: (id, left, right) => within(id, ({ git }) => mergeBase(git, left, right)),
    countFiles: (id, commit) => within(id, ({ git }) => countFiles(git, commit)),
  };
}
