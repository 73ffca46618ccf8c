import { readFileSync } from "node:fs";
import { join } from "node:path";
import writeFileAtomic from "write-file-atomic";
import { z } from "zod";
import { clock } from "../clock.ts";

// The server leaves its time in the data folder, so that commands go by the same clock without asking GitHub.

const FILE = "clock.json";
const CHECK_MS = 1000;
const SAVE_EVERY_MS = 60_000;

/** `at` is the server's time, `skew` how far the machine's was ahead of that, and `apiUrl` where it came from. */
const savedClockSchema = z.object({ at: z.number(), skew: z.number(), apiUrl: z.string() });

export type SavedClock = z.infer<typeof savedClockSchema>;

/** Saves it every minute, and whenever the machine's clock jumps. Returns the function that stops that. */
export function keepSavingClock(dataDir: string, apiUrl: string): () => void {
  let saved: SavedClock;
  function save(): void {
    saved = { at: clock.now(), skew: clock.skew(), apiUrl };
    try {
      writeFileAtomic.sync(join(dataDir, FILE), JSON.stringify(saved), { fsync: false });
    } catch {
      // As on a full disk. Commands then take it for the time of a server that has stopped.
    }
  }
  save();
  const timer = setInterval(() => {
    if (clock.now() - saved.at >= SAVE_EVERY_MS || Math.abs(clock.skew() - saved.skew) > CHECK_MS) save();
  }, CHECK_MS).unref();
  return (): void => clearInterval(timer);
}

/** Null where no server has left one. */
export function readSavedClock(dataDir: string): SavedClock | null {
  try {
    return savedClockSchema.parse(JSON.parse(readFileSync(join(dataDir, FILE), "utf8")));
  } catch {
    return null;
  }
}

/** The server's time now. Null if the server has long been stopped, or the machine's clock has jumped since it was. */
export function findServerTime({ at, skew }: SavedClock): number | null {
  const time = clock.machine() - skew;
  return time >= at - CHECK_MS && time < at + 2 * SAVE_EVERY_MS ? time : null;
}
