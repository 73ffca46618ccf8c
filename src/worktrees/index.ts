import type { Bundles } from "../board/ports/bundles.ts";
import type { Clones, Workspaces } from "../board/ports/git.ts";
import type { GitTokens, Secrets } from "../board/ports/runner.ts";
import type { OperatorConfig } from "../config/operator.ts";
import { createBundles } from "./clones/bundles.ts";
import { cloneFinder } from "./clones/clone.ts";
import { createClones } from "./clones/index.ts";
import { createWorkspaces } from "./workspaces/index.ts";

export { type GitVersion, gitVersion, MINIMUM_GIT_VERSION } from "./git/version.ts";
export { removeAll } from "./workspaces/remove.ts";

export interface WorktreesOptions {
  config: OperatorConfig;
  tokens: GitTokens;
  secrets: Secrets;
}

export interface Worktrees {
  clones: Clones;
  workspaces: Workspaces;
  bundles: Bundles;
}

/** Everything that Laneway does with git. Make one per data folder, since it holds the locks. */
export function createWorktrees({ config, tokens, secrets }: WorktreesOptions): Worktrees {
  const cloneOf = cloneFinder(config.dataDir, { tokens, secrets });
  return {
    clones: createClones(cloneOf, config, secrets),
    workspaces: createWorkspaces(cloneOf, config),
    bundles: createBundles(cloneOf),
  };
}
