import { existsSync } from "node:fs";
import { cp, lstat, mkdir, readdir, realpath, symlink } from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";
import { latestWorkspace } from "../board/messages/workspace.ts";
import type { Card } from "../board/model/card.ts";
import type { WorkspaceRef } from "../board/model/job.ts";
import { isOwn, removalDate } from "../board/rules/retention.ts";
import type { OperatorConfig, WorkspaceKind } from "../config/operator.ts";
import { Secrets } from "../secrets.ts";
import { createWorktrees, type Worktrees } from "../worktrees/index.ts";
import type { CardArgument, ConfigOptions } from "./options.ts";
import { findCard, withStore } from "./records.ts";

export interface FoundWorkspace {
  path: string;
  name: string;
  kind: WorkspaceKind;
  removalAt: number | null;
}

/** The data folder's clones and workspaces, for a command that has no token and so never fetches. */
export function localWorktrees(config: OperatorConfig): Worktrees {
  const tokens = (): Promise<string> => Promise.reject(new Error('That needs GitHub. Run "laneway start".'));
  return createWorktrees({ config, tokens, secrets: new Secrets() });
}

export function findWorkspace(name: CardArgument, options: ConfigOptions & { name?: string }): Promise<FoundWorkspace> {
  return withStore(options, (store, config) => {
    const card = findCard(store, name);
    const title = `${name.repository}#${card.issue}`;
    const workspace = choose(card, title, options.name);
    if (workspace.worker) throw new Error(`The workspace of ${title} is on worker ${workspace.worker}. Look there.`);
    const path = localWorktrees(config).workspaces.path(workspace);
    if (!existsSync(path)) throw new Error(`The workspace of ${title} is not at ${path}. ${whereElse(card)}`);
    const removalAt = isOwn(workspace) ? removalDate(card, config.retention) : null;
    return { path, name: workspace.key, kind: workspace.kind, removalAt };
  });
}

function choose(card: Card, title: string, name: string | undefined): WorkspaceRef {
  const latest = latestWorkspace(card.retention.workspaces, card.lastRun?.lane);
  if (!latest && card.lastRun === null) throw new Error(`${title} has no workspace, since no lane has run on it.`);
  if (!latest) throw new Error(`${title} has no workspace any more. ${whereElse(card)}`);
  const named = name === undefined ? latest : card.retention.workspaces.find(({ key }) => key === name);
  if (named) return named;
  throw new Error(
    `${title} has no workspace "${name}". It has: ${card.retention.workspaces.map(({ key }) => key).join(", ")}.`,
  );
}

function whereElse({ branch: { name, headSha } }: Card): string {
  return headSha === null ? "Its next run makes a new one." : `Its work was pushed to ${name}, as ${headSha}.`;
}

/** Follows no symbolic link, since a lane chose where they lead. */
export async function filesIn(folder: string, below = ""): Promise<{ path: string; bytes: number }[]> {
  const found: { path: string; bytes: number }[][] = [];
  for (const name of (await readdir(join(folder, below))).filter((each) => each !== ".git").sort()) {
    const path = join(below, name);
    const entry = await lstat(join(folder, path));
    found.push(entry.isDirectory() ? await filesIn(folder, path) : [{ path, bytes: entry.size }]);
  }
  return found.flat();
}

/** Links are copied as links. A `.git` would point back into the data folder, or carry a lane's hooks. */
export async function copyFiles(folder: string, destination: string): Promise<string> {
  const target = resolve(destination);
  const entry = await lstat(target).catch(() => null);
  if (entry && !(entry.isDirectory() && (await readdir(target)).length === 0))
    throw new Error(`${target} exists already. Name a new or empty folder.`);
  const filter = (path: string): boolean => basename(path) !== ".git";
  await cp(await realpath(folder), target, { recursive: true, verbatimSymlinks: true, filter });
  return target;
}

export async function linkTo(folder: string, destination: string): Promise<string> {
  const target = resolve(destination);
  if (await lstat(target).catch(() => null)) throw new Error(`${target} exists already. Name a new link.`);
  await mkdir(dirname(target), { recursive: true });
  await symlink(folder, target);
  return target;
}
