import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, rename, rm, stat, writeFile } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { Command } from "commander";
import { clock } from "../clock.ts";
import type { Store } from "../store/index.ts";
import { type ConfigOptions, configOption, type JsonOptions, jsonOption, printJson } from "./options.ts";

const RESTORING = `
To restore: stop Laneway, delete laneway.db, laneway.db-wal and laneway.db-shm from
the data folder, and copy the backup there as laneway.db.`;

export function createBackupCommand(): Command {
  return new Command("backup")
    .description("copy the store, also while the App runs")
    .argument("[path]", "a new file, or a folder to make one in", ".")
    .addOption(jsonOption())
    .addOption(configOption())
    .addHelpText("after", RESTORING)
    .action(backUp);
}

async function backUp(path: string, options: ConfigOptions & JsonOptions): Promise<void> {
  const { withStore } = await import("./records.ts");
  const isFolder = path.endsWith("/") || (existsSync(path) && (await stat(path)).isDirectory());
  const stamp = new Date(clock.now()).toISOString().replace(/:|\.\d+/g, "");
  const file = resolve(isFolder ? join(path, `laneway-${stamp}.db`) : path);
  if (existsSync(file)) throw new Error(`${file} exists already. Name a new file, or a folder.`);

  await withStore(options, (store) => write(store, file));
  if (options.json) printJson({ file, bytes: (await stat(file)).size });
  else console.log(file);
}

/** The file is whole or absent, and as private as the store: it holds the text of private issues. */
async function write(store: Store, file: string): Promise<void> {
  store.check({ whole: true });
  const draft = `${file}.${randomUUID()}`;
  await mkdir(dirname(file), { recursive: true });
  try {
    await writeFile(draft, "", { mode: 0o600 });
    await store.backup(draft);
    await rename(draft, file);
  } finally {
    await rm(draft, { force: true });
  }
}
