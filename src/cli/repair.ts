import { existsSync } from "node:fs";
import { join } from "node:path";
import { Command } from "commander";
import type { Store } from "../store/index.ts";
import type { Salvaged } from "../store/salvage.ts";
import { type ConfigOptions, configOption, type JsonOptions, jsonOption, printJson } from "./options.ts";

export function createRepairCommand(): Command {
  return new Command("repair")
    .description("rebuild a damaged store from the records that can still be read")
    .addOption(jsonOption())
    .addOption(configOption())
    .action(repair);
}

async function repair(options: ConfigOptions & JsonOptions): Promise<void> {
  const { loadOperatorConfig } = await import("../config/load.ts");
  const { openStore, STORE_FILE } = await import("../store/index.ts");
  const { findDamage } = await import("../store/integrity.ts");
  const { tryLockingDataFolder } = await import("../store/lock.ts");
  const { salvageStore } = await import("../store/salvage.ts");

  const { dataDir } = loadOperatorConfig(options.config);
  const file = join(dataDir, STORE_FILE);
  if (!existsSync(file)) throw new Error(`There is no store at ${file}, so there is nothing to repair.`);
  const unlock = tryLockingDataFolder(dataDir);
  if (!unlock) throw new Error(`Laneway is running on ${dataDir}. Stop it, and then run this again.`);
  try {
    const salvaged = findDamage(file) === null ? null : salvageStore(file);
    if (salvaged) {
      const store = openStore(dataDir, { holdsLock: true });
      await restoreRepositories(store).finally(() => store.close());
    }
    if (options.json) printJson({ file, salvaged });
    else console.log(salvaged ? describe(file, salvaged) : `${file} is not damaged. Nothing was changed.`);
  } finally {
    unlock();
  }
}

/** A run whose repository is unknown would be stopped, as if the App had been uninstalled. */
async function restoreRepositories(store: Store): Promise<void> {
  const { rememberRepository } = await import("../coordinator/repositories.ts");
  for (const { repositoryId, inputs } of store.runs.live())
    if (!store.repositories.get(repositoryId)) rememberRepository(store, inputs.repository);
}

function describe(file: string, { damagedFile, records, incomplete, dropped }: Salvaged): string {
  const recognises = "Laneway recognises any card that is missing from its status comment on GitHub.";
  const also = [
    dropped.cards > 0 ? `Cards left out because their live run was lost: ${dropped.cards}. ` : "",
    dropped.runs > 0 ? `Live runs left out because their card was lost: ${dropped.runs}. ` : "",
  ].join("");
  const loss = incomplete?.length
    ? `Some may be missing from these tables: ${incomplete.join(", ")}. ${also}${recognises}`
    : "None was lost.";
  return [
    incomplete
      ? `Rebuilt ${file} with ${records} records. ${loss}`
      : `No record could be read, so ${file} is now empty. Restore a backup if you have one. Otherwise ${recognises}`,
    `The damaged file is kept as ${damagedFile}. You can start Laneway again.`,
  ].join("\n");
}
