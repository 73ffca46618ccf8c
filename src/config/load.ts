import { existsSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { DEFAULT_CONFIG_FILE, readDocument, readSettingsFile } from "./document.ts";
import { type OperatorConfig, operatorSchema } from "./operator.ts";
import { checkOperatorFile } from "./operator-rules.ts";
import { checkPaths, resolveDataDir, resolveGrants, resolveLane, resolvePath } from "./paths.ts";
import { ConfigError } from "./problems.ts";
import { readShape } from "./shape.ts";

export { parseRepositoryConfig } from "./parse.ts";
export { ConfigError };

/** With webhooks the sweep only catches what they missed. */
const SWEEP_MS = 60_000;

/** Without them it is how Laneway hears of everything. */
const POLL_MS = 10_000;

export function getDefaultSweep(webhooks: boolean): number {
  return webhooks ? SWEEP_MS : POLL_MS;
}

/** Reads the text of the operator's file. `file` names it in errors, and relative paths start at its folder. */
export function parseOperatorConfig(text: string, file: string): OperatorConfig {
  const folder = dirname(resolve(file));
  const written = readDocument(text, file, {
    schema: operatorSchema,
    shape: readShape(operatorSchema),
    check: (config) => [...checkOperatorFile(config), ...checkPaths(folder, config)],
  });

  const lanes = Object.entries(written.lanes).map(([name, lane]) => [name.toLowerCase(), resolveLane(folder, lane)]);
  const grants = Object.entries(written.repositories).map(([name, granted]) => [name, resolveGrants(folder, granted)]);
  const config: OperatorConfig = {
    ...written,
    dataDir: resolveDataDir(folder, written),
    sweepEvery: written.sweepEvery ?? getDefaultSweep(written.webhooks),
    logRetention: written.logRetention ?? written.retention,
    lanes: Object.fromEntries(lanes),
    repositories: Object.fromEntries(grants),
  };
  if (written.signing?.format === "ssh")
    config.signing = { format: "ssh", key: resolvePath(folder, written.signing.key) };
  return config;
}

export function loadOperatorConfig(file: string = DEFAULT_CONFIG_FILE): OperatorConfig {
  if (!existsSync(file)) {
    throw new ConfigError(
      `There is no ${resolve(file)}. Run "laneway init" to set up, or name the file with --config.`,
    );
  }
  return parseOperatorConfig(readSettingsFile(file), file);
}
