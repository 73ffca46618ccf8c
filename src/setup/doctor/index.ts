import { resolve } from "node:path";
import { loadEnvironment, loadVariables } from "../../config/environment.ts";
import { ConfigError, loadOperatorConfig } from "../../config/load.ts";
import { hasLimitedLane, type OperatorConfig } from "../../config/operator.ts";
import type { Host, Machine } from "../ports.ts";
import { examineGitHub } from "./app.ts";
import { egressVerdict } from "./egress.ts";
import { examine, type Finding, failed, ok } from "./finding.ts";
import { laneVerdict } from "./lane.ts";
import {
  dataFolderVerdict,
  diskVerdict,
  gitVerdict,
  limitsVerdict,
  sandboxVerdict,
  secretFilesVerdict,
} from "./machine.ts";

export type { Finding };

const THEN_AGAIN = "Fix that, then run doctor again.";

function attempt<Loaded>(load: () => Loaded): Loaded | ConfigError {
  try {
    return load();
  } catch (error) {
    if (error instanceof ConfigError) return error;
    throw error;
  }
}

async function* examineMachine(configFile: string, config: OperatorConfig, machine: Machine): AsyncGenerator<Finding> {
  const fix = 'Set "dataDir" to a folder that this user can write.';
  yield examine("data folder", fix, () => dataFolderVerdict(config));
  yield examine("disk", fix, () => diskVerdict(config));
  yield examine("sandbox", THEN_AGAIN, () => sandboxVerdict(machine, config));
  yield examine("egress", THEN_AGAIN, () => egressVerdict(machine, config));
  if (hasLimitedLane(config)) yield { check: "limits", ...limitsVerdict(machine) };

  const lanes = Object.keys(config.lanes);
  if (lanes.length === 0) {
    yield {
      check: "lanes",
      ...failed("There are none, so no card can run.", `Add one under "lanes" in ${configFile}.`),
    };
  }
  for (const lane of lanes) {
    yield examine(`lane ${lane}`, THEN_AGAIN, () => laneVerdict(machine, config, lane, loadVariables(configFile)));
  }
}

async function* examineApp(configFile: string, host: Host): AsyncGenerator<Finding> {
  const secretFiles = host.environment.secretFiles.filter((file) => file !== resolve(configFile));
  yield examine("secret files", THEN_AGAIN, () => secretFilesVerdict(secretFiles));
  yield* examineGitHub(host);
}

/** Checks all that Laneway depends on, and gives each finding as soon as it is known. */
export async function* diagnose(configFile: string, machine: Machine): AsyncGenerator<Finding> {
  yield examine("git", THEN_AGAIN, () => gitVerdict(machine));

  const config = attempt(() => loadOperatorConfig(configFile));
  if (config instanceof ConfigError) {
    yield { check: "config", ...failed(config.message, THEN_AGAIN) };
    return;
  }
  yield { check: "config", ...ok(`${configFile} is valid.`) };
  yield* examineMachine(configFile, config, machine);

  const environment = attempt(() => loadEnvironment(configFile));
  if (environment instanceof ConfigError) yield { check: "App key", ...failed(environment.message, THEN_AGAIN) };
  else yield* examineApp(configFile, { machine, config, environment });
}
