import { createHash } from "node:crypto";
import { mkdirSync, readFileSync, rmSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import envPaths from "env-paths";
import writeFileAtomic from "write-file-atomic";
import { z } from "zod";
import type { OperatorConfig } from "./operator.ts";

// How a running server or worker tells the command line and the dashboard which settings it has.

const RECORD_FILE = "settings.json";

const recordSchema = z.object({
  pid: z.int().positive(),
  /** The file that it follows. Null where a program gave it its settings. */
  file: z.string().nullable(),
  config: z.custom<OperatorConfig>((config) => typeof Object(config).dataDir === "string"),
  /** Why the file is not being used. */
  problem: z.string().nullable(),
  /** The keys and variables that have changed, and need a restart. */
  awaitingRestart: z.array(z.string()),
});

export type RunningSettings = z.infer<typeof recordSchema>;

/** A file that is invalid, or names another data folder, does not lead to the record. A copy is then kept here. */
export function getCopiesFolder(): string {
  return envPaths("laneway", { suffix: "" }).log;
}

function locateCopy(file: string): string {
  const name = createHash("sha256").update(resolve(file)).digest("hex").slice(0, 16);
  return join(getCopiesFolder(), `settings-${name}.json`);
}

export function publishSettings(record: RunningSettings): void {
  const { file, config, problem, awaitingRestart } = record;
  write(join(config.dataDir, RECORD_FILE), record);
  if (file === null) return;
  try {
    if (problem !== null || awaitingRestart.includes("dataDir")) write(locateCopy(file), record);
    else rmSync(locateCopy(file), { force: true });
  } catch {
    // A service may have no home folder. Its log and its dashboard still tell.
  }
}

export function withdrawSettings({ file, config }: RunningSettings): void {
  for (const path of [join(config.dataDir, RECORD_FILE), ...(file === null ? [] : [locateCopy(file)])]) {
    if (read(path)?.pid === process.pid) rmSync(path, { force: true });
  }
}

/** The settings of the Laneway that is running on this data folder, if one is. */
export function readRunningSettings(dataDir: string): RunningSettings | null {
  return read(join(dataDir, RECORD_FILE));
}

/** The settings of a Laneway that follows this file, where the file no longer says which data folder that has. */
export function findStrandedSettings(file: string): RunningSettings | null {
  return read(locateCopy(file));
}

function write(path: string, record: RunningSettings): void {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  writeFileAtomic.sync(path, JSON.stringify(record), { mode: 0o600, fsync: false });
}

function read(path: string): RunningSettings | null {
  try {
    const record = recordSchema.parse(JSON.parse(readFileSync(path, "utf8")));
    process.kill(record.pid, 0);
    return record;
  } catch {
    // There is none, or a crash has left it behind.
    return null;
  }
}
