import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, statfsSync } from "node:fs";
import { text } from "node:stream/consumers";
import { promisify } from "node:util";

const ROOMY = "size=1g,nr_inodes=1m";
const MOUNT = `mount -t tmpfs -o ${ROOMY},mode=700 laneway "$0" && echo mounted && exec cat`;

/**
 * A file system that can really be full: a tmpfs on one folder, in namespaces of its own, so it needs no privilege.
 * Only the programs that are started through `enter` find it there. It goes when this process does.
 */
export class SmallDisk {
  #holder;

  static async mount(folder) {
    mkdirSync(folder, { recursive: true });
    const holder = spawn("unshare", ["--map-root-user", "--mount", "sh", "-c", MOUNT, folder]);
    const failed = Promise.all([text(holder.stderr), once(holder, "exit")]).then(([errors]) => errors, String);
    const problem = await Promise.race([once(holder.stdout, "data").then(() => null), failed]);
    if (problem !== null) throw new Error(`A full disk needs Linux, util-linux and user namespaces: ${problem}`);
    return new SmallDisk(folder, holder);
  }

  constructor(folder, holder) {
    this.folder = folder;
    this.#holder = holder;
  }

  /** How this process reaches its files. */
  get outside() {
    return `/proc/${this.#holder.pid}/root${this.folder}`;
  }

  /** The command that runs `command` in `cwd` with this disk in place, under the same process id. */
  enter(command, cwd) {
    const namespaces = ["--target", `${this.#holder.pid}`, "--user", "--mount", "--preserve-credentials"];
    return ["nsenter", ...namespaces, "sh", "-c", 'cd "$0" && exec "$@"', cwd, ...command];
  }

  /** Shrinks it to what it holds and `leftBytes` more. */
  fill(leftBytes = 0) {
    return this.#shrink(
      ({ blocks, bfree, bsize }, tries) => `size=${(blocks - bfree + tries * 8) * bsize + leftBytes}`,
    );
  }

  /** No file can be made, while those that exist can still grow. */
  useUpInodes() {
    return this.#shrink(({ files, ffree }) => `nr_inodes=${files - ffree}`);
  }

  makeRoom() {
    return this.#remount(ROOMY);
  }

  close() {
    this.#holder.stdin.end();
  }

  /** A limit is refused if more was written after the disk was measured. */
  async #shrink(limitFor) {
    for (let tries = 0; ; tries++) {
      try {
        return await this.#remount(limitFor(statfsSync(this.outside), tries));
      } catch (error) {
        if (tries === 30) throw error;
      }
    }
  }

  async #remount(options) {
    const [program, ...args] = this.enter(
      ["mount", "--options-mode", "ignore", "-o", `remount,${options}`, this.folder],
      "/",
    );
    await promisify(execFile)(program, args);
  }
}
