import type { OperatorConfig } from "../config/operator.ts";
import { describeFullDisk, isDiskFull } from "../disk.ts";
import { type Fault, FaultError } from "../faults.ts";
import type { Store } from "../store/index.ts";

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
