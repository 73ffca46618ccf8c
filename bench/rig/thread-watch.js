import { once } from "node:events";
import { join } from "node:path";

/** For `Laneway.start`. */
export const THREAD_WATCH = join(import.meta.dirname, "thread-watch-preload.js");

/** The `longest` hold of the server's thread during the work, and the `total`, each by the clock and in processor time. */
export async function watchThread({ program: { child } }, work) {
  async function readFigures() {
    child.send("read");
    return (await once(child, "message"))[0];
  }

  await readFigures();
  await work();
  return readFigures();
}
