import type { OperatorConfig } from "../config/operator.ts";
import type { Clone, CloneFinder } from "./clones/clone.ts";
import { deleteUnused, isWorthPruning, separateUnreferenced } from "./clones/prune.ts";
import { type CardRelease, releaseRefs } from "./clones/release.ts";
import { withCloneRepair } from "./clones/repair.ts";
import { entryAt } from "./git/paths.ts";
import { listObjectsInUse } from "./workspaces/objects-in-use.ts";
import { hasDiskRoom, type Workspaces } from "./workspaces/workspaces.ts";

/** Frees what reclaimed cards left in this machine's clones. Runs go on meanwhile, but its own calls must not overlap. */
export class ClonePruner {
  constructor(
    private readonly cloneOf: CloneFinder,
    private readonly workspaces: Workspaces,
    private readonly config: OperatorConfig,
  ) {}

  async release(repositoryId: number, releases: CardRelease[], signal?: AbortSignal): Promise<void> {
    const clone = await this.find(repositoryId, signal);
    if (clone && releases.length > 0) await withCloneRepair(clone, () => releaseRefs(clone, releases));
  }

  /** Deletes the objects that no ref, no workspace and none of `listNeeded` reaches, once there are enough of them. */
  async prune(repositoryId: number, listNeeded: () => Promise<string[]>, signal?: AbortSignal): Promise<void> {
    const clone = await this.find(repositoryId, signal);
    if (!clone) return;
    if (!(await isWorthPruning(clone))) return clone.repackIfNeeded();
    // Repacking takes room for a second copy. Without that, what is loose can still go.
    const { packedBytes, looseBytes } = await clone.countObjects();
    if (await hasDiskRoom(this.workspaces, this.config, packedBytes + looseBytes)) await separateUnreferenced(clone);
    await deleteUnused(clone, async () => [
      ...(await listObjectsInUse(this.config.dataDir, repositoryId, clone)),
      ...(await listNeeded()),
    ]);
  }

  private async find(repositoryId: number, signal?: AbortSignal): Promise<Clone | null> {
    const clone = this.cloneOf(repositoryId).withSignal(signal);
    return (await entryAt(clone.path)) && clone;
  }
}
