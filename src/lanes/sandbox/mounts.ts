import { installationOf } from "./installation.ts";
import { isWithin, type Policy, realPaths } from "./policy.ts";

export interface Mount {
  path: string;
  access: "write" | "read" | "hidden" | "masked";
}

/** The file system as a program sees it: the root is readable, and each mount overrides those before it. */
export interface View {
  mounts: Mount[];
  /** Symbolic links that lie in hidden folders and lead to something granted. */
  links: { path: string; target: string }[];
}

/** The innermost rule wins, and at one path the strictest does. */
export function viewOf(policy: Policy, hidden: string[]): View {
  const installed = policy.programs.flatMap((program) => installationOf(program, hidden));
  const readable = [...policy.readable, ...installed];

  const rules = new Map<string, Mount["access"]>();
  for (const path of realPaths(policy.writable)) rules.set(path, "write");
  for (const path of realPaths(readable)) rules.set(path, "read");
  for (const path of hidden) rules.set(path, "hidden");
  for (const path of realPaths(policy.masked)) rules.set(path, "masked");

  const mounts: Mount[] = [];
  for (const [path, access] of [...rules].sort(([left], [right]) => left.length - right.length)) {
    if (access !== accessTo(path, mounts)) mounts.push({ path, access });
  }
  return { mounts, links: linksAmong([...policy.writable, ...readable], mounts) };
}

function accessTo(path: string, mounts: Mount[]): Mount["access"] {
  return mounts.findLast((mount) => isWithin(path, mount.path))?.access ?? "read";
}

function linksAmong(paths: string[], mounts: Mount[]): View["links"] {
  const links: View["links"] = [];
  for (const path of paths.toSorted((left, right) => left.length - right.length)) {
    const [target] = realPaths([path]);
    if (target === undefined || target === path || accessTo(path, mounts) !== "hidden") continue;
    if (!links.some((link) => isWithin(path, link.path))) links.push({ path, target });
  }
  return links;
}
