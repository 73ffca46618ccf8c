import { Command } from "commander";
import { type ConfigOptions, configOption } from "./options.ts";

export function createLoginCommand(): Command {
  return new Command("login")
    .description("sign a lane in to its agent's subscription")
    .argument("<lane>", "the lane, as laneway.yml names it")
    .addOption(configOption())
    .action(login);
}

async function login(written: string, options: ConfigOptions): Promise<void> {
  const { loadOperatorConfig } = await import("../config/load.ts");
  const { loadVariables } = await import("../config/variables.ts");
  const { signIn } = await import("../lanes/index.ts");
  const { openCurrentStore } = await import("../store/index.ts");
  const { findLane } = await import("./records.ts");

  const config = loadOperatorConfig(options.config);
  const lane = findLane(config, written);
  await signIn(lane, config, loadVariables(options.config));

  // A worker has no store.
  const store = openCurrentStore(config.dataDir);
  store?.pauses.lift(lane);
  store?.close();
  console.log(`The login of ${lane} is finished, and the lane is not paused.`);
}
