import { resolve } from "node:path";
import { listUnappliedKeys } from "../config/changes.ts";
import { loadOperatorConfig } from "../config/load.ts";
import { findStrandedSettings, readRunningSettings } from "../config/running.ts";
import { describeUnapplied } from "../reports/settings.ts";
import { type Finding, ok, type Verdict, warning } from "../setup/doctor/finding.ts";

/** Compares the running server or worker with the file. There is no finding where none is running. */
export function examineServer(configFile: string, isValid: boolean): Finding[] {
  const config = isValid ? loadOperatorConfig(configFile) : null;
  const running = findStrandedSettings(configFile) ?? (config && readRunningSettings(config.dataDir));
  if (!running) return [];

  const verdicts: Verdict[] = describeUnapplied(running).map(({ why, next }) => warning(why, next));
  const differing = config ? listUnappliedKeys(running.config, config) : [];
  const others = differing.filter((key) => !running.awaitingRestart.includes(key));
  if (others.length > 0) {
    const fix =
      running.file === resolve(configFile)
        ? "A valid file applies within a few seconds. Run doctor again, and restart Laneway if this stays."
        : `It was started ${running.file ? `with ${running.file}` : "by another program"}. Restart it with this file.`;
    verdicts.push(warning(`The running Laneway has other settings than ${configFile}: ${others.join(", ")}.`, fix));
  }
  if (verdicts.length === 0 && config) verdicts.push(ok(`The running Laneway has those in ${configFile}.`));
  return verdicts.map((verdict) => ({ check: "settings", ...verdict }));
}
