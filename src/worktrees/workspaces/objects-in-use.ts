import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { listObjectIds } from "../../board/model/git.ts";
import type { Clone } from "../clones/clone.ts";
import { ifPresent } from "../git/paths.ts";
import { readPackedRefs } from "../git/repository.ts";
import { withTemporaryFolder } from "../git/trees.ts";
import { copyIndex, locateCheckout } from "./checkout.ts";
import { locateParts, locateStates, readRecord, SPARES_FOLDER, type WorkspacePaths } from "./record.ts";

const FATAL = 128;

/** The objects that a repository's workspaces and spares rely on, which no ref of the clone need reach. */
export async function listObjectsInUse(dataDir: string, repositoryId: number, clone: Clone): Promise<string[]> {
  const spares = join(dataDir, SPARES_FOLDER, String(repositoryId));
  const asSpare = (folder: string): WorkspacePaths => locateParts(clone, folder);
  const asState = (stateFolder: string): WorkspacePaths => ({ clone, folder: "", stateFolder });
  // In the order in which a spare is renamed, so that one which moves meanwhile is found further on.
  const places: [string, (folder: string) => WorkspacePaths][] = [
    [join(spares, "drafts"), asSpare],
    [join(spares, "ready"), asSpare],
    [locateStates(dataDir, "own", repositoryId), asState],
  ];
  const ids = new Set<string>();
  for (const [parent, locate] of places) {
    for (const name of await listNames(parent))
      for (const id of await listObjectsOf(locate(join(parent, name)))) ids.add(id);
  }
  return [...ids];
}

async function listObjectsOf(paths: WorkspacePaths): Promise<string[]> {
  const ids = listObjectIds(JSON.stringify(await readRecord(paths)));
  const laneRefs = await readPackedRefs(locateCheckout(paths).laneRepository);
  for (const name of (await listNames(paths.stateFolder)).filter((each) => each.endsWith(".index")))
    ids.push(...(await writeTreeOfCopy(paths.clone, join(paths.stateFolder, name))));
  return [...ids, ...laneRefs.values()];
}

/** Nothing for an index that is broken, since its next use rebuilds it from the files. */
function writeTreeOfCopy({ git }: Clone, index: string): Promise<string[]> {
  return withTemporaryFolder(async (folder) => {
    const copy = join(folder, "index");
    await ifPresent(copyIndex(index, copy));
    return git.lines(["write-tree"], { env: { GIT_INDEX_FILE: copy }, answers: [FATAL] });
  });
}

async function listNames(folder: string): Promise<string[]> {
  return (await ifPresent(readdir(folder))) ?? [];
}
