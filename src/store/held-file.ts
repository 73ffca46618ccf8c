import { statSync } from "node:fs";

/** Less than any other Laneway process takes to start. */
export const WATCH_EVERY_MS = 100;

/** A file that this process has open. It stays usable when it is deleted or replaced, but nobody else then sees it. */
export class HeldFile {
  readonly #inode: bigint | undefined;

  constructor(readonly path: string) {
    this.#inode = readInode(path);
  }

  get state(): "held" | "deleted" | "replaced" {
    const inode = readInode(this.path);
    if (inode === this.#inode) return "held";
    return inode === undefined ? "deleted" : "replaced";
  }
}

function readInode(path: string): bigint | undefined {
  try {
    return statSync(path, { bigint: true }).ino;
  } catch {
    return undefined;
  }
}
