import { randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { CardPruner } from "../../../src/fleet/worker/card-pruner.ts";
import { WorktreeCache } from "../../../src/fleet/worker/worktree-cache.ts";
import { SILENT } from "../../fleet/coordinator.ts";
import { createWorld, git, SETUP, write } from "../../worktrees/world.ts";

const MEGABYTE = 1024 * 1024;
const NOTHING = async () => [];

function createPrunedWorld(files?) {
  const world = createWorld(files, () => ({ minFreeDiskMb: 0, retention: "0s" }));
  const has = (id: string) => git(world.clone, "cat-file", "--batch-all-objects", "--batch-check").includes(id);
  const release = (issue: number, details = {}) => {
    const blank = { issue, branches: [], needed: [], lastCheckpoints: [], safeCommits: [], isCurrent: () => true };
    return world.clonePruner.release(7, [{ ...blank, ...details }]);
  };
  const forIssue = (issue: number) => ({ issue, workspace: { ...world.workspace, key: `${issue}` } });
  return { ...world, has, release, forIssue };
}

test("a reclaimed card's objects go, and all that other cards rely on stays, though no ref reaches it", async () => {
  const world = createPrunedWorld();
  const scratch = [await world.work({ scratch: randomBytes(2 * MEGABYTE) }), await world.work({ scratch: "short" })];
  const unpushed = await world.work({ "only-here.txt": "work" });
  await world.workspaces.remove(world.workspace);
  git(world.clone, "update-ref", `refs/laneway/checkpoints/${world.base}`, world.base);
  git(world.clone, "repack", "-adq");

  // Two tips of the base are force-pushed away. A live workspace is on one, and only the store knows of the other.
  const startedFrom = await world.personCommits({ "b.txt": "b" });
  const live = await world.open({
    ...world.forIssue(120),
    start: { commit: startedFrom, checkpoint: null },
    setup: SETUP,
  });
  write(live.path, { "made-by-setup.txt": "generated" });
  await live.finishSetup();
  const recorded = await world.personCommits({ "c.txt": "c" });
  git(world.remote, "reset", "-q", "--hard", world.base);
  await world.personCommits({ "d.txt": "d" });

  await world.release(12, { isCurrent: () => false });
  expect(world.kept("checkpoints/12")).toHaveLength(3);
  await world.release(12, { lastCheckpoints: [unpushed, scratch[1]], safeCommits: [scratch[1]] });
  expect(world.kept("checkpoints").sort()).toEqual([unpushed, world.base].sort());
  await world.clonePruner.prune(7, async () => [recorded]);

  expect([...scratch, unpushed, startedFrom, recorded].map(world.has)).toEqual([false, false, true, true, true]);
  git(world.clone, "fsck", "--strict");
  write(live.path, { "new.txt": "new" });
  expect(world.paths(await live.checkpoint())).toEqual(["a.txt", "b.txt", "new.txt"]);
  expect(git(live.path, "log", "--all", "--format=%H")).toContain(startedFrom);
});

test("pruning waits for work that has written an object and has yet to record it", async () => {
  const world = createPrunedWorld();
  const checkpoint = await world.work({ scratch: randomBytes(2 * MEGABYTE) });
  await world.workspaces.remove(world.workspace);
  await world.release(12);

  // Clones has no call that can be held half-way, so this stands in for one.
  const clone = world.clones.cloneOf(7).forCard(13);
  const { awaitPresentWork } = Object.getPrototypeOf(clone);
  const waiting = new Promise((resolve) => {
    world.clones.cloneOf(7).awaitPresentWork = function () {
      resolve(null);
      return awaitPresentWork.call(this);
    };
  });
  const work = clone.track(waiting.then(() => clone.keep("checkpoints", checkpoint)));
  const listed = [];
  await world.clonePruner.prune(7, async () => {
    listed.push(...world.kept("checkpoints/13"));
    return [];
  });
  await work;
  expect([listed, world.paths(checkpoint)]).toEqual([[checkpoint], ["a.txt", "scratch"]]);
});

test("LFS objects go with the checkpoints that point to them", async () => {
  const world = createPrunedWorld({ ".gitattributes": "*.bin filter=lfs -text\n" });
  const locate = (commit: string) => {
    const [, a, b, rest] = /sha256:(..)(..)(\w+)/.exec(world.show(commit, "model.bin"));
    return `${world.clone}/lfs/objects/${a}/${b}/${a}${b}${rest}`;
  };
  const dropped = locate(await world.work({ "model.bin": randomBytes(2 * MEGABYTE) }));
  const last = await world.work({ "model.bin": "final" });
  await world.workspaces.remove(world.workspace);
  await world.release(12, { needed: [last] });
  await world.clonePruner.prune(7, NOTHING);
  expect([dropped, locate(last)].map(existsSync)).toEqual([false, true]);
});

test("a worker frees a card's checkpoints and temporary workspace once the coordinator has reclaimed it", async () => {
  const world = createPrunedWorld();
  const reclaimed = [];
  const worktrees = new WorktreeCache(world.config, world.workspaces, SILENT);
  const coordinator = { findReclaimed: async () => reclaimed };
  const cards = new CardPruner({ ...world, coordinator, worktrees, commits: { listRecentStarts: () => [] } });
  const [job, research] = [
    world.job(),
    world.job({ workspace: { repositoryId: 7, key: "12-files", kind: "temporary" } }),
  ];
  for (const each of [research, job]) cards.record(each);
  const notes = (await world.open(research)).path;
  const checkpoint = await worktrees.use(job, () => world.work({ scratch: randomBytes(MEGABYTE) }));
  const remains = () => [existsSync(notes), world.has(checkpoint)];

  await cards.prune();
  expect(remains(), "its card is open").toEqual([true, true]);
  reclaimed.push({ repositoryId: 7, issue: 12 });
  await worktrees.prune();
  await cards.prune();
  expect(remains(), "a worktree has files that were never sent").toEqual([true, true]);
  worktrees.recordUpload(job, checkpoint);
  await worktrees.prune();
  await cards.prune();
  expect(remains()).toEqual([false, false]);
});
