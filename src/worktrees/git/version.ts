import { Git, GitError } from "./run.ts";

/** The first with `merge-tree --stdin`, which makes many merges without a work tree. */
export const MINIMUM_GIT_VERSION = "2.39";

export interface GitVersion {
  version: string;
  supported: boolean;
}

/** Null where git cannot be run. */
export async function gitVersion(): Promise<GitVersion | null> {
  try {
    const banner = await new Git().text(["version"]);
    const version = /\d+(\.\d+)+/.exec(banner)?.[0] ?? "0";
    return { version, supported: version.localeCompare(MINIMUM_GIT_VERSION, "en", { numeric: true }) >= 0 };
  } catch (error) {
    if (error instanceof GitError) return null;
    throw error;
  }
}
