import { utimes, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { execa } from "execa";
import { buildProgramPath } from "../git/environment.ts";
import { splitFields } from "../git/git.ts";
import { entryAt, onDisk, type RawPath, toText } from "../git/paths.ts";
import { withTemporaryFolder } from "../git/trees.ts";
import type { Checkout } from "./checkout.ts";

/** Tools write to these whenever they run, and work the same without them. */
const CACHES = [
  ...["__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache"],
  ...[".cache", ".vite", ".vite-temp", ".eslintcache", ".DS_Store"],
];

/** Paths are arguments, and a command line has a limit. */
const BATCH = 500;

/** Cargo marks its `target`, which tells it from a source folder of that name. */
export async function isCache({ folder }: Checkout, path: RawPath): Promise<boolean> {
  if (path.split("/").some((name) => CACHES.includes(name))) return true;
  return (
    /(?:^|\/)target\/$/.test(path) && (await entryAt(onDisk(folder, `${path}CACHEDIR.TAG`)).catch(() => null)) !== null
  );
}

/**
 * The files at or under these paths that were written after `since`, caches aside. An install has tens of thousands,
 * which `find` goes through several times faster than Node, and off the server's thread. It follows no link.
 */
export async function findModifiedFiles(
  { folder, clone }: Checkout,
  paths: RawPath[],
  since: number,
): Promise<RawPath[]> {
  if (paths.length === 0) return [];
  return withTemporaryFolder(async (temporary) => {
    const reference = join(temporary, "since");
    await writeFile(reference, "");
    await utimes(reference, since / 1000, since / 1000);
    const caches = CACHES.flatMap((name) => ["-o", "-name", name]).slice(1);
    const test = ["(", ...caches, ")", "-prune", "-o", "!", "-type", "d", "-newer", reference, "-print0"];

    const found: RawPath[][] = [];
    for (let at = 0; at < paths.length; at += BATCH) {
      const roots = paths.slice(at, at + BATCH).map((path) => `./${toText(path).replace(/\/$/, "")}`);
      found.push(await runFind(folder, [...roots, ...test], clone.signal));
    }
    return found.flat();
  });
}

/** The paths that `find` prints, from roots that start with a dot. Past a folder that it may not read, it lists the rest. */
export async function runFind(folder: string, args: string[], signal: AbortSignal | undefined): Promise<RawPath[]> {
  const { stdout } = await execa("find", args, {
    cwd: folder,
    env: { PATH: buildProgramPath() },
    extendEnv: false,
    encoding: "buffer",
    cancelSignal: signal,
    reject: false,
  });
  return splitFields(Buffer.from(stdout ?? [])).map((path) => path.slice("./".length));
}
