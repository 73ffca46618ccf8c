import { createWriteStream } from "node:fs";
import { resolve as absolute } from "node:path";
import { pipeline } from "node:stream/promises";
import { joinLines } from "../git/git.ts";
import { findMissingCommits } from "../git/objects.ts";
import { OBJECT_ID, parseRefs } from "../git/repository.ts";
import { type Clone, type CloneFinder, privateRef } from "./clone.ts";
import { findNewLfsObjects, unwrapLfsObjects, wrapLfsObjects } from "./lfs-objects.ts";
import { withCloneRepair } from "./repair.ts";

const LFS_OBJECTS = "refs/laneway/lfs-objects";

/** Carries commits between the coordinator's clone and a worker's, as files. */
export class Bundles {
  constructor(private readonly cloneOf: CloneFinder) {}

  /** Those of the commits that this machine's clone lacks. */
  missing(repositoryId: number, commits: string[]): Promise<string[]> {
    const clone = this.cloneOf(repositoryId);
    return withCloneRepair(clone, () => findMissingCommits(clone.git, checkIds(commits)));
  }

  /** Writes the commits to `file`, without the history of `exclude`, which the receiver must already have. */
  create(repositoryId: number, commits: string[], file: string, { exclude }: { exclude: string[] }): Promise<void> {
    const clone = this.cloneOf(repositoryId);
    return clone.track(withCloneRepair(clone, () => create(clone, checkIds(commits), checkIds(exclude), file)));
  }

  /** Verifies a bundle, keeps its tips on the private refs of the issue's card, and gives them. It moves no branch. */
  absorb(repositoryId: number, file: string, issue?: number): Promise<string[]> {
    const clone = this.cloneOf(repositoryId).forCard(issue);
    return clone.track(absorb(clone, absolute(file)));
  }
}

/** These ids come from another machine. */
function checkIds(commits: string[]): string[] {
  const invalid = commits.find((commit) => !OBJECT_ID.test(commit));
  if (invalid !== undefined) throw new Error(`${JSON.stringify(invalid)} is not a commit id.`);
  return [...new Set(commits)];
}

/** Writes gitformat-bundle directly: `git bundle` wants a ref for each tip and refuses one that is excluded. */
async function create(clone: Clone, commits: string[], exclude: string[], file: string): Promise<void> {
  const unknown = await findMissingCommits(clone.git, exclude);
  const known = exclude.filter((commit) => !unknown.includes(commit));
  const range = [...commits, ...known.map((commit) => `^${commit}`)];
  const listed = await clone.git.lines(["rev-list", "--boundary", ...range]);
  const prerequisites = listed.filter((line) => line.startsWith("-"));
  const tips = commits.map((commit) => `${commit} ${privateRef("received", commit)}`);
  const packed = [...range];

  const lfsIds = await findNewLfsObjects(clone, range);
  if (lfsIds.length > 0) {
    const wrapper = await wrapLfsObjects(clone, lfsIds);
    tips.push(`${wrapper} ${LFS_OBJECTS}`);
    packed.push(wrapper);
  }

  await pipeline(async function* (): AsyncGenerator<string | Buffer> {
    yield joinLines(["# v2 git bundle", ...prerequisites, ...tips, ""]);
    yield* clone.git.stream(["pack-objects", "--revs", "--thin", "--stdout", "-q"], { input: joinLines(packed) });
  }, createWriteStream(file));
}

/** Git checks the prerequisites and every object's hash; the walk then proves that nothing is left out. */
async function absorb(clone: Clone, file: string): Promise<string[]> {
  await clone.ensure();
  const refs = parseRefs(await clone.git.text(["bundle", "unbundle", file]));
  const wrapper = refs.get(LFS_OBJECTS);
  if (wrapper !== undefined) await unwrapLfsObjects(clone, wrapper);

  const tips = [...new Set(refs.values())].filter((id) => id !== wrapper);
  const input = joinLines(tips.map((tip) => `${tip}^{commit}`));
  await clone.git.run(["rev-list", "--objects", "--quiet", "--stdin", "--not", "--all"], { input });
  await withCloneRepair(clone, () => clone.keep("received", ...tips));
  return tips;
}
