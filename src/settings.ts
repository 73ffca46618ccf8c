import { statSync } from "node:fs";
import { resolve } from "node:path";
import type { Logger } from "pino";
import {
  applyLiveKeys,
  listChangedKeys,
  listUnappliedKeys,
  RESTART_VARIABLES,
  type SettingsChange,
} from "./config/changes.ts";
import { ConfigError, loadOperatorConfig } from "./config/load.ts";
import { hasLimitedLane, type OperatorConfig } from "./config/operator.ts";
import { publishSettings, type RunningSettings, withdrawSettings } from "./config/running.ts";
import { listVariableFiles, loadVariables, type Variables } from "./config/variables.ts";
import { messageOf } from "./errors.ts";
import { enableLimits, learnSecrets } from "./lanes/index.ts";
import type { Secrets } from "./secrets.ts";

/** A change is taken when two looks in a row find the same files, so one that is still being written is not. */
const LOOK_EVERY_MS = 1000;

interface LiveSettingsOptions {
  config: OperatorConfig;
  variables: Variables;
  /** The operator's file. Without it, the settings never change. */
  file?: string | undefined;
  /** False where workers run the lanes. */
  runsLanes: boolean;
  secrets: Secrets;
  log: Logger;
}

/** The settings of a running server or worker, which follow the operator's file and `.env`. */
export class LiveSettings {
  /** Both are changed in place, so whoever holds them has the current settings. */
  readonly config: OperatorConfig;
  readonly variables: Variables;
  /** Every file that settings may come from, whether or not it exists yet. */
  readonly files: string[];
  readonly #options: LiveSettingsOptions;
  readonly #record: RunningSettings;
  #isPublished = false;
  /** The versions of the files at the last look, and when they were last read. */
  #seen = "";
  #read = "";
  #timer?: NodeJS.Timeout;

  constructor(options: LiveSettingsOptions) {
    const file = options.file === undefined ? null : resolve(options.file);
    this.config = structuredClone(options.config);
    this.variables = { ...options.variables };
    this.files = file === null ? [] : [file, ...listVariableFiles(file)];
    this.#options = options;
    this.#record = { pid: process.pid, file, config: this.config, problem: null, awaitingRestart: [] };
  }

  /** Only the process that holds the data folder may call this. `onChange` is called once a change is in place. */
  follow(onChange: (change: SettingsChange) => void): void {
    const look = (): void => {
      try {
        const change = this.#look();
        if (change) onChange(change);
      } catch (error) {
        this.#options.log.error({ err: error }, "Could not act on the new settings");
      }
      this.#publish();
    };
    look();
    this.#timer = setInterval(look, LOOK_EVERY_MS).unref();
  }

  close(): void {
    clearInterval(this.#timer);
    withdrawSettings(this.#record);
  }

  #look(): SettingsChange | null {
    const { file } = this.#record;
    const { secrets, log } = this.#options;
    const versions = this.files.map(readVersion).join("");
    const isSettled = versions === this.#seen;
    this.#seen = versions;
    if (file === null || !isSettled || versions === this.#read) return null;
    this.#read = versions;
    this.#isPublished = false;

    try {
      return this.#apply(this.#load(file), loadVariables(file));
    } catch (error) {
      this.#record.problem = secrets.redact(messageOf(error));
      log.error({ problem: this.#record.problem }, "The new settings are invalid; keeping the old ones");
      return null;
    }
  }

  /** Throws where this process could not work with what the file says. */
  #load(file: string): OperatorConfig {
    if (readVersion(file) === "") throw new ConfigError(`${file}: The file is missing. Put it back.`);
    const wanted = loadOperatorConfig(file);
    // An empty file is valid, and so is one that is cut off before its lanes.
    if (Object.keys(wanted.lanes).length === 0 && Object.keys(this.config.lanes).length > 0) {
      throw new ConfigError(`${file}: The file has no lanes. Add one. To stop all work, run "laneway pause".`);
    }
    if (this.#options.runsLanes && !hasLimitedLane(this.config)) enableLimits(wanted);
    return wanted;
  }

  #apply(wanted: OperatorConfig, wantedVariables: Variables): SettingsChange | null {
    const { config, variables } = this;
    const { secrets, log } = this.#options;
    const before = structuredClone(config);
    applyLiveKeys(config, wanted);
    const keys = listChangedKeys(before, config);
    const names = listChangedKeys(variables, wantedVariables).filter((name) => !RESTART_VARIABLES.includes(name));
    for (const name of names) {
      const value = wantedVariables[name];
      if (value === undefined) delete variables[name];
      else variables[name] = value;
    }
    learnSecrets(config, variables, secrets);

    const awaitingRestart = [...listUnappliedKeys(config, wanted), ...listChangedKeys(variables, wantedVariables)];
    const change = keys.length + names.length > 0 ? { keys, variables: names } : null;
    if (change || this.#record.problem !== null) log.info({ ...change }, "Settings reloaded");
    if (awaitingRestart.length > 0) log.warn({ keys: awaitingRestart }, "These changed settings need a restart");
    Object.assign(this.#record, { problem: null, awaitingRestart });
    return change;
  }

  #publish(): void {
    try {
      if (!this.#isPublished) publishSettings(this.#record);
      this.#isPublished = true;
    } catch (error) {
      this.#options.log.debug({ err: error }, "Could not record the settings; will try again");
    }
  }
}

/**
 * Differs after any way of saving: in place, by a rename, or by pointing a link elsewhere. The system's file events
 * would miss some of those, and all on a network mount. Empty where there is no file.
 */
function readVersion(path: string): string {
  try {
    const stats = statSync(path);
    return stats.isFile() ? `${stats.ino} ${stats.size} ${stats.ctimeMs};` : "";
  } catch {
    return "";
  }
}
