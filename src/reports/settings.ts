import { type RunningSettings, readRunningSettings } from "../config/running.ts";

export interface SettingsNotice {
  why: string;
  next: string;
}

/** What of the operator's file the Laneway that is running on this data folder has not applied. */
export function listSettingsNotices(dataDir: string): SettingsNotice[] {
  const running = readRunningSettings(dataDir);
  return running ? describeUnapplied(running) : [];
}

export function describeUnapplied({ problem, awaitingRestart }: RunningSettings): SettingsNotice[] {
  const notices: SettingsNotice[] = [];
  if (problem !== null) {
    const why = `Laneway is keeping its old settings, because the new ones are invalid. ${problem}`;
    notices.push({ why, next: "The file applies as soon as you save a valid one." });
  }
  if (awaitingRestart.length > 0) {
    const why = `These settings have changed, and need a restart: ${awaitingRestart.join(", ")}.`;
    notices.push({ why, next: "Restart Laneway, or change them back." });
  }
  return notices;
}
