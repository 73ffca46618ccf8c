import { readdir } from "node:fs/promises";
import { join } from "node:path";

/** Git writes an object or a pack under such a name, and leaves the file there if the write fails. */
const PARTIAL = /^(?:tmp_|\.tmp-)/;

/** The files of a repository that some git has not finished writing. That git may still be running. */
export async function listPartialObjects(gitFolder: string): Promise<string[]> {
  const list = async (folder: string): Promise<[string, string][]> =>
    (await readdir(folder).catch(() => [])).map((name) => [name, join(folder, name)]);
  const top = await list(join(gitFolder, "objects"));
  const below = (await Promise.all(top.map(([, folder]) => list(folder)))).flat();
  const lfs = await list(join(gitFolder, "lfs", "tmp"));
  return [...[...top, ...below].filter(([name]) => PARTIAL.test(name)), ...lfs].map(([, path]) => path);
}
