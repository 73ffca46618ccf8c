// For `node --import`: moves this process's wall clock, as setting the machine's would, and leaves monotonic clocks alone.
// The file that CLOCK_SKEW_FILE names says by how many milliseconds, and may change at any time.
import { readFileSync } from "node:fs";

const RealDate = Date;
let skew = 0;

function readSkew() {
  try {
    skew = JSON.parse(readFileSync(process.env.CLOCK_SKEW_FILE, "utf8"));
  } catch {
    // It has not been written yet, or is being written.
  }
}
readSkew();
setInterval(readSkew, 50).unref();

const now = () => RealDate.now() + skew;
globalThis.Date = new Proxy(RealDate, {
  construct: (target, args, newTarget) => Reflect.construct(target, args.length > 0 ? args : [now()], newTarget),
  get: (target, key) => (key === "now" ? now : target[key]),
});
