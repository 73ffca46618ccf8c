import { randomBytes } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import writeFileAtomic from "write-file-atomic";
import { z } from "zod";

/** It holds the token alone, which is what Prometheus reads from a `credentials_file`. */
export const TOKEN_FILE = "dashboard.token";
/** It exists while a server runs. */
export const ADDRESS_FILE = "dashboard.json";
/** The free port that was taken last, which is tried first, so that tabs and bookmarks outlast a restart. */
const PORT_FILE = "dashboard.port";

const portSchema = z.coerce.number().int().min(1).max(65_535);
const addressSchema = z.object({ url: z.url(), token: z.string(), pid: z.int().positive() });

export type Address = z.infer<typeof addressSchema>;

/** The same token after every restart, until the operator deletes its file. */
export function loadToken(dataDir: string): string {
  const file = join(dataDir, TOKEN_FILE);
  const saved = existsSync(file) ? readFileSync(file, "utf8").trim() : "";
  const token = saved === "" ? randomBytes(32).toString("base64url") : saved;
  mkdirSync(dataDir, { recursive: true, mode: 0o700 });
  writePrivately(file, token);
  return token;
}

export function loadPort(dataDir: string): number | null {
  const file = join(dataDir, PORT_FILE);
  return (existsSync(file) && portSchema.safeParse(readFileSync(file, "utf8")).data) || null;
}

export function savePort(dataDir: string, port: number): void {
  writePrivately(join(dataDir, PORT_FILE), String(port));
}

export function writeAddress(dataDir: string, address: Address): void {
  writePrivately(join(dataDir, ADDRESS_FILE), JSON.stringify(address));
}

export function removeAddress(dataDir: string): void {
  rmSync(join(dataDir, ADDRESS_FILE), { force: true });
}

/** Null unless the server that published it is still running: a crashed one's port may be anybody's by now. */
export function readLiveAddress(dataDir: string): Address | null {
  const file = join(dataDir, ADDRESS_FILE);
  if (!existsSync(file)) return null;
  const address = addressSchema.parse(JSON.parse(readFileSync(file, "utf8")));
  try {
    process.kill(address.pid, 0);
    return address;
  } catch {
    return null;
  }
}

function writePrivately(file: string, text: string): void {
  writeFileAtomic.sync(file, `${text}\n`, { mode: 0o600 });
}
