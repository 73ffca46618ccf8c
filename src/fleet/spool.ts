import { randomUUID } from "node:crypto";
import { mkdirSync, rmSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";

/** Lends a path for a bundle on its way between machines, and removes the file afterwards. */
export type Spool = <Result>(use: (file: string) => Promise<Result>) => Promise<Result>;

export function createSpool(dataDir: string): Spool {
  const folder = join(dataDir, "fleet", "spool");
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true, mode: 0o700 });

  return async (use) => {
    const file = join(folder, `${randomUUID()}.bundle`);
    try {
      return await use(file);
    } finally {
      await rm(file, { force: true });
    }
  };
}
