import { lfsObjectFile, lfsObjectId } from "../git/lfs.ts";
import { readBlobs } from "../git/objects.ts";
import { entryAt } from "../git/paths.ts";
import type { Clone } from "./clone.ts";

/** The LFS objects that a range of commits brings in and this machine holds. Any other came from the server. */
export async function newLfsObjects(clone: Clone, range: string[]): Promise<string[]> {
  if ((await entryAt(`${clone.path}/lfs/objects`)) === null) return [];
  const smallBlobs = ["--filter=blob:limit=1024", "--filter=object:type=blob", "--filter-provided-objects"];
  const blobs = await clone.git.lines(["rev-list", "--objects", "--no-object-names", ...smallBlobs, ...range]);
  const ids: string[] = [];
  for await (const [, blob] of readBlobs(clone.git, blobs)) {
    const id = lfsObjectId(blob);
    if (id !== null && (await entryAt(lfsObjectFile(clone.path, id))) !== null) ids.push(id);
  }
  return ids;
}
