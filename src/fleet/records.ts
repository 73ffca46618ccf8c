import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import type { z } from "zod";

/** A folder of small JSON files that outlive the process. A record is on disk, whole, when `save` returns. */
export class Records<Value> {
  readonly #folder: string;
  readonly #schema: z.ZodType<Value>;

  constructor(dataDir: string, name: string, schema: z.ZodType<Value>) {
    this.#folder = join(dataDir, "fleet", name);
    this.#schema = schema;
    mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
  }

  get(key: string): Value | null {
    const file = this.#file(key);
    return existsSync(file) ? this.#schema.parse(JSON.parse(readFileSync(file, "utf8"))) : null;
  }

  keys(): string[] {
    const files = readdirSync(this.#folder).filter((file) => file.endsWith(".json"));
    return files.map((file) => basename(file, ".json"));
  }

  save(key: string, value: Value): void {
    const draft = `${this.#file(key)}.new`;
    writeFileSync(draft, JSON.stringify(value), { mode: 0o600, flush: true });
    renameSync(draft, this.#file(key));
  }

  delete(key: string): void {
    rmSync(this.#file(key), { force: true });
  }

  #file(key: string): string {
    return join(this.#folder, `${encodeURIComponent(key)}.json`);
  }
}
