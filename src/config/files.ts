import { readFileSync, statSync } from "node:fs";
import { MAX_FILE_BYTES, tooLarge } from "./document.ts";
import { ConfigError } from "./problems.ts";

export const DEFAULT_CONFIG_FILE = "laneway.yml";

function unreadable(file: string, error: unknown): ConfigError {
  const { code, message } = error as NodeJS.ErrnoException;
  if (code === "ERR_ENCODING_INVALID_ENCODED_DATA") return new ConfigError(`${file}: Save the file as UTF-8 text.`);
  return new ConfigError(`${file}: The file cannot be read (${message}). Check its path and permissions.`);
}

/** The text of a small file that a person saved. */
export function readSettingsFile(file: string): string {
  try {
    if (statSync(file).size > MAX_FILE_BYTES) throw tooLarge(file);
    return new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(file));
  } catch (error) {
    throw error instanceof ConfigError ? error : unreadable(file, error);
  }
}
