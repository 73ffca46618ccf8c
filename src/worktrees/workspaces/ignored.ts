import { readFile } from "node:fs/promises";
import { ancestors, filterOnDisk, type RawPath, readRegularFile } from "../git/paths.ts";
import { GitError } from "../git/process.ts";
import { setEntries, toRemoval } from "../git/trees.ts";
import { type Checkout, gitIn, laneIndex } from "./checkout.ts";

/** The entries of an index that the ignore rules now match. */
export function listTrackedIgnored(checkout: Checkout): Promise<RawPath[]> {
  return gitIn(checkout).fields(["ls-files", "-z", "--cached", "--ignored", "--exclude-standard"]);
}

/**
 * An ignored file is work only if the lane's index has it. Drops those that a checkpoint took before a rule came to
 * ignore them, and gives those that the lane added by force.
 */
export async function followLaneIndex(checkout: Checkout, skipped: Set<RawPath>): Promise<RawPath[]> {
  const [ourIndex, theirIndex] = await Promise.all([readFile(checkout.index), readRegularFile(laneIndex(checkout))]);
  if (theirIndex === null || ourIndex.equals(theirIndex)) return [];

  const [ours, theirs] = await Promise.all([listTrackedIgnored(checkout), listTrackedByLane(checkout)]);
  if (theirs === null) return [];
  await setEntries(gitIn(checkout), without(ours, [...theirs, ...skipped]).map(toRemoval));
  return filterOnDisk(checkout.folder, without(theirs, ours), (entry) => !entry.isDirectory());
}

/** Null if the lane has left its index unreadable. */
async function listTrackedByLane(checkout: Checkout): Promise<RawPath[] | null> {
  try {
    return await listTrackedIgnored({ ...checkout, index: laneIndex(checkout) });
  } catch (error) {
    if (error instanceof GitError) return null;
    throw error;
  }
}

export function without<T>(items: T[], unwanted: T[]): T[] {
  const dropped = new Set(unwanted);
  return items.filter((item) => !dropped.has(item));
}

/** The ignored files and folders. A folder, which ends in a slash, is listed only if a rule names it. */
export async function listIgnored(checkout: Checkout): Promise<RawPath[]> {
  const flags = ["--others", "--ignored", "--exclude-standard", "--directory"];
  const paths = await gitIn(checkout).fields(["ls-files", "-z", ...flags]);
  const containers = paths.flatMap(ancestors).map((folder) => `${folder}/`);
  return without(paths, containers);
}
