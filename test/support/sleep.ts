import { syncBuiltinESMExports } from "node:module";
import os from "node:os";
import { onTestFinished } from "vitest";

/** Gives a function that has the machine sleep, as Linux shows it: the uptime moves on, and monotonic clocks do not. */
export function fakeSleep() {
  const { uptime } = os;
  let sleptMs = 0;
  os.uptime = () => uptime() + sleptMs / 1000;
  syncBuiltinESMExports();
  onTestFinished(() => {
    os.uptime = uptime;
    syncBuiltinESMExports();
  });
  return (ms) => {
    sleptMs += ms;
  };
}
