import { randomUUID } from "node:crypto";
import { mkdir, readFile, rename, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { ifPresent } from "./paths.ts";

/** Repositories are laid out by hand (see gitrepository-layout): it needs no process and takes no template. */
export const BARE_CONFIG = `[core]
\trepositoryformatversion = 0
\tbare = true
\tfilemode = true
\tprecomposeUnicode = true
\tignoreCase = ${process.platform === "darwin"}
[gc]
\tauto = 0
\tpruneExpire = never
`;

/** Makes a bare repository, or puts back those of its fixed parts that are missing or altered. */
export async function layOutRepository(folder: string, config = BARE_CONFIG): Promise<void> {
  const parts = ["objects/info", "objects/pack", "refs"];
  await Promise.all(parts.map((part) => mkdir(join(folder, part), { recursive: true })));
  await Promise.all([
    ensureContent(join(folder, "config"), config),
    ensureContent(join(folder, "HEAD"), "ref: refs/heads/laneway-unborn\n"),
  ]);
}

async function ensureContent(file: string, content: string): Promise<void> {
  if ((await ifPresent(readFile(file, "utf8"))) !== content) await replaceFile(file, content);
}

/** A reader, or a restart, finds the old content or the new and never a part. */
export async function replaceFile(file: string, content: string | Buffer, { flush = false } = {}): Promise<void> {
  const draft = `${file}.${randomUUID()}`;
  await mkdir(dirname(file), { recursive: true });
  await writeFile(draft, content, { flush });
  await rename(draft, file);
}
