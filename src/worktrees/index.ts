import { join } from "node:path";
import type { OperatorConfig } from "../config/operator.ts";
import type { Secrets } from "../secrets.ts";
import { ClonePruner } from "./clone-pruner.ts";
import { Bundles } from "./clones/bundles.ts";
import { Clone, type GitTokens } from "./clones/clone.ts";
import { Clones } from "./clones/clones.ts";
import { Workspaces } from "./workspaces/workspaces.ts";

export type { CardRelease } from "./clones/release.ts";
export { type GitVersion, gitVersion, MINIMUM_GIT_VERSION } from "./git/git.ts";
export { measureSize, type WorkspaceState } from "./workspaces/inspect.ts";
export { canShareInstalls, hashSettings, type Link } from "./workspaces/install.ts";
export type { OpenWorkspace } from "./workspaces/open-workspace.ts";
export { WorkspaceError } from "./workspaces/record.ts";
export { removeAll } from "./workspaces/remove.ts";
export type { Spares } from "./workspaces/spares.ts";
export { hasDiskRoom } from "./workspaces/workspaces.ts";
export { Bundles, ClonePruner, Clones, type GitTokens, Workspaces };

export interface WorktreesOptions {
  config: OperatorConfig;
  tokens: GitTokens;
  secrets: Secrets;
}

export interface Worktrees {
  clones: Clones;
  workspaces: Workspaces;
  bundles: Bundles;
  clonePruner: ClonePruner;
}

/** Everything that Laneway does with git. Make one per data folder, since it holds the locks. */
export function createWorktrees({ config, tokens, secrets }: WorktreesOptions): Worktrees {
  const known = new Map<number, Clone>();
  function cloneOf(id: number): Clone {
    const clone = known.get(id) ?? new Clone(join(config.dataDir, "clones", `${id}.git`), { tokens, secrets });
    known.set(id, clone);
    return clone;
  }

  const workspaces = new Workspaces(cloneOf, config);
  return {
    clones: new Clones(cloneOf, config, secrets),
    workspaces,
    bundles: new Bundles(cloneOf),
    clonePruner: new ClonePruner(cloneOf, workspaces, config),
  };
}
