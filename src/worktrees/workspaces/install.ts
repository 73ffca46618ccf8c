import { createHash } from "node:crypto";
import { mkdir, symlink } from "node:fs/promises";
import { dirname } from "node:path";
import type { InstallPlan, Job } from "../../board/model/job.ts";
import { matchesPaths } from "../../board/model/path-patterns.ts";
import type { RepositoryRef } from "../../board/model/repository.ts";
import { chooseSandbox, grantsFor, type OperatorConfig } from "../../config/operator.ts";
import { inSlices } from "../../slices.ts";
import type { Git } from "../git/git.ts";
import { resolve, treeOf } from "../git/objects.ts";
import { entryAt, filterOnDisk, toText } from "../git/paths.ts";
import { diffTrees } from "../git/trees.ts";
import { dropSetupFiles } from "./inspect.ts";
import { type Install, locateHome, locateParts, type WorkspacePaths, type WorkspaceRecord } from "./record.ts";

// An install is what `prepare` left in a workspace and in its home. It holds while its settings and its inputs do.

export interface Link {
  path: string;
  target: string;
}

/** All that an install depends on, apart from the repository's files. */
export function hashSettings(config: OperatorConfig, repository: RepositoryRef, plan: InstallPlan): string {
  const grants = { ...grantsFor(config, repository.fullName), spares: null, hosts: undefined };
  const settings = [plan.prepare?.command, plan.inputs, grants, chooseSandbox(config), config.dataDir];
  return createHash("sha256").update(JSON.stringify(settings)).digest("hex");
}

/** Whether two commits or trees would install the same. False where the clone lacks one. */
export async function haveSameInputs(git: Git, left: string, right: string, inputs: string[]): Promise<boolean> {
  if (left === right) return true;
  const [from, to] = await resolve(git, [left, right].map(treeOf));
  if (!from || !to) return false;
  const changes = from === to ? [] : await diffTrees(git, from, to);
  for await (const { after } of inSlices(changes)) if (matchesPaths(toText(after.path), inputs)) return false;
  return true;
}

/** Strikes from the record whatever of `prepare` and `setup` does not hold for a job that starts from `tree`. */
export async function reviewInstall(
  paths: WorkspacePaths,
  { install: plan, repository }: Job,
  config: OperatorConfig,
  found: WorkspaceRecord,
  tree: string,
): Promise<WorkspaceRecord> {
  if (!plan) return found;
  const settings = hashSettings(config, repository, plan);
  // Such an install may name paths that now lead to another checkout, so nothing of it is built on.
  const isForeign = found.install !== null && found.install.settings !== settings;
  if (isForeign) await dropSetupFiles(paths, found);
  const record = isForeign ? { ...found, install: null, setupRunId: null } : found;

  if (plan.prepare !== null && !(await isCurrent(paths, record.install, tree, plan))) {
    const install = { settings, origin: record.install?.origin ?? null, result: null };
    return { ...record, install, setupRunId: null };
  }
  if (record.setupRunId === null) return record;
  const holds =
    !record.setupFailed && (await haveSameInputs(paths.clone.git, record.setupTree ?? tree, tree, plan.inputs));
  return holds ? record : { ...record, setupRunId: null };
}

async function isCurrent(
  { clone, folder }: WorkspacePaths,
  install: Install | null,
  tree: string,
  { inputs }: InstallPlan,
): Promise<boolean> {
  if (!install?.result) return false;
  const { before, after, ignored } = install.result;
  // A lane that runs `git clean` takes the install with it.
  const isPartlyGone = (await filterOnDisk(folder, ignored)).length < ignored.length;
  if (isPartlyGone || (after !== before && (await resolve(clone.git, [after])).includes(null))) return false;
  return haveSameInputs(clone.git, before, tree, inputs);
}

/** An install names the paths where it was made, as a Python environment does. These links lead them to the workspace. */
export function listLinks(paths: WorkspacePaths, install: Install | null): Link[] {
  if (!install?.origin) return [];
  const origin = locateParts(paths.clone, install.origin);
  return [
    { path: origin.folder, target: paths.folder },
    { path: locateHome(origin), target: locateHome(paths) },
  ];
}

/** Only bubblewrap can give each program links of its own, and so let many workspaces have one origin. */
export function canShareInstalls(config: OperatorConfig): boolean {
  return chooseSandbox(config) === "bubblewrap";
}

export async function createLinks(links: Link[]): Promise<void> {
  for (const { path, target } of links) {
    await mkdir(dirname(path), { recursive: true });
    if ((await entryAt(path)) === null) await symlink(target, path);
  }
}
