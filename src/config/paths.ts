import { existsSync, realpathSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { basename, dirname, join, relative, resolve, sep } from "node:path";
import envPaths from "env-paths";
import type { Grants, LaneConfig, OperatorFile } from "./operator.ts";
import type { Problem } from "./problems.ts";

/** A path as a person wrote it in a file in `folder`. */
export function resolvePath(folder: string, path: string): string {
  return /^~(\/|$)/.test(path) ? join(homedir(), path.slice(1)) : resolve(folder, path);
}

export function resolveDataDir(folder: string, file: Pick<OperatorFile, "dataDir">): string {
  return resolvePath(folder, file.dataDir ?? envPaths("laneway", { suffix: "" }).data);
}

export function resolveLane(folder: string, lane: LaneConfig): LaneConfig {
  const resolved = { ...lane, paths: lane.paths.map((path) => resolvePath(folder, path)) };
  if (lane.dir !== undefined) resolved.dir = resolvePath(folder, lane.dir);
  // A bare name is for the PATH to find.
  if (lane.program?.includes("/")) resolved.program = resolvePath(folder, lane.program);
  if (lane.command !== undefined) resolved.command = resolveCommand(folder, lane.command);
  const servers = Object.entries(lane.mcp).map(([name, server]) => [
    name,
    { ...server, command: resolveCommand(folder, server.command) },
  ]);
  return { ...resolved, mcp: Object.fromEntries(servers) };
}

function resolveCommand(folder: string, command: string[]): string[] {
  return command.map((word) => (/^(\.\.?|~)\//.test(word) ? resolvePath(folder, word) : word));
}

export function resolveGrants(folder: string, grants: Grants): Grants {
  const copies = Object.entries(grants.copy).map(([target, source]) => [target, resolvePath(folder, source)]);
  return {
    ...grants,
    paths: grants.paths.map((path) => resolvePath(folder, path)),
    caches: grants.caches.map((path) => resolvePath(folder, path)),
    copy: Object.fromEntries(copies),
  };
}

/** Follows the links in as much of the path as exists. */
function realLocation(path: string): string {
  return existsSync(path) ? realpathSync(path) : join(realLocation(dirname(path)), basename(path));
}

function isWithin(path: string, folder: string): boolean {
  return relative(realLocation(folder), realLocation(path)).split(sep)[0] !== "..";
}

export function isTemporary(path: string): boolean {
  return [tmpdir(), "/tmp", "/var/tmp", "/dev/shm"].some((folder) => isWithin(path, folder));
}

/** The rules that depend on where the file's folders really are. */
export function checkPaths(folder: string, file: OperatorFile): Problem[] {
  const dataDir = resolveDataDir(folder, file);
  const problems: Problem[] = [];
  if (!file.allowTempDataDir && isTemporary(dataDir)) {
    const fix = 'Choose a permanent folder, or accept the risk with "allowTempDataDir: true".';
    const message = `${dataDir} is in a temp folder, which the system may empty. Unpushed work would then be lost. ${fix}`;
    problems.push({ path: ["dataDir"], message });
  }
  for (const [name, lane] of Object.entries(file.lanes)) {
    if (lane.dir === undefined) continue;
    const dir = resolvePath(folder, lane.dir);
    if (!isWithin(dir, dataDir) && !isWithin(dataDir, dir)) continue;
    const message = `${dir} overlaps the data folder, ${dataDir}, which lanes must not reach. Move one of them.`;
    problems.push({ path: ["lanes", name, "dir"], message });
  }
  return problems;
}
