import { appendFileSync, chmodSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { RegisteredApp } from "./registration.ts";

const OWNER_ONLY = 0o600;

/** Makes sure, before GitHub gives out a key, that it can be saved. What the file holds already stays. */
export function prepareEnvFile(envFile: string): void {
  appendFileSync(envFile, "", { mode: OWNER_ONLY });
  chmodSync(envFile, OWNER_ONLY);
}

/** Saves the key beside `.env` and adds the App's variables to that. Returns the key's path. */
export function saveCredentials(envFile: string, app: RegisteredApp, more: Record<string, string | null>): string {
  const keyName = `${app.slug}.${app.id}.private-key.pem`;
  const keyFile = join(dirname(envFile), keyName);
  writeFileSync(keyFile, app.pem, { mode: OWNER_ONLY, flag: "wx" });

  const variables = { APP_ID: String(app.id), PRIVATE_KEY_PATH: keyName, WEBHOOK_SECRET: app.webhook_secret, ...more };
  const lines = Object.entries(variables).flatMap(([name, value]) => (value === null ? [] : `${name}="${value}"\n`));
  appendFileSync(envFile, `\n# The GitHub App at ${app.html_url}\n${lines.join("")}`);
  return keyFile;
}
