import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import type { OperatorConfig } from "../config/operator.ts";
import { readRunningSettings } from "../config/running.ts";
import { describeFullDisk, isDiskFull } from "../disk.ts";
import { FAULT_CAUSES, type Fault, FaultError } from "../faults.ts";
import type { Store } from "../store/index.ts";

/** It exists while a server has faults, and room to write them down. */
const FAULTS_FILE = "faults.json";

const faultsSchema = z.array(z.object({ cause: z.enum(FAULT_CAUSES), why: z.string(), next: z.string() }));

/** A fault of the running server, with when it was first seen. */
export interface ServerFault extends Fault {
  since: number;
}

/** What keeps cards from moving, as far as the store and its disk show it. Empty when all is well, also in a pause. */
export function listFaults(store: Store, config: OperatorConfig): Fault[] {
  const disk = findDiskFault(store, config);
  // The store's own complaint about the disk would only say it again.
  return [disk, disk && store.fault?.cause === "disk-full" ? null : store.fault].filter((fault) => fault !== null);
}

/** For a command: those too that only the running server can know of. */
export function readFaults(store: Store, config: OperatorConfig): Fault[] {
  const seen = listFaults(store, config);
  const others = readPublished(config.dataDir).filter(({ cause }) => !seen.some((fault) => fault.cause === cause));
  return [...seen, ...others];
}

export function publishFaults(dataDir: string, faults: Fault[]): void {
  try {
    if (faults.length === 0) rmSync(join(dataDir, FAULTS_FILE), { force: true });
    else writeFileSync(join(dataDir, FAULTS_FILE), JSON.stringify(faults));
  } catch {
    // A command sees a full disk for itself.
  }
}

function readPublished(dataDir: string): Fault[] {
  try {
    const faults = faultsSchema.parse(JSON.parse(readFileSync(join(dataDir, FAULTS_FILE), "utf8")));
    return readRunningSettings(dataDir) ? faults : [];
  } catch {
    return [];
  }
}

/** Little room is no fault until a card has to wait for more. */
function findDiskFault(store: Store, { dataDir, minFreeDiskMb }: OperatorConfig): Fault | null {
  if (isDiskFull(dataDir)) return describeFullDisk(dataDir);
  try {
    if (store.cards.hasReason("running", { code: "diskFull", params: { worker: null } }))
      return describeFullDisk(dataDir, "has no room for a run's files");
    if (isDiskFull(dataDir, minFreeDiskMb) && store.cards.hasReason("ready", { code: "lowDisk", params: {} }))
      return describeFullDisk(dataDir, `has less than minFreeDiskMb (${minFreeDiskMb} MB) free, so no run starts`);
  } catch (error) {
    // It is the store's `fault` by now.
    if (!(error instanceof FaultError)) throw error;
  }
  return null;
}
