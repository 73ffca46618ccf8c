import { mkdir, mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import type { OperatorConfig } from "../config/operator.ts";
import { findLane, unknownLane } from "./agents/lane.ts";

/** What a CLI needs in order to draw its prompts and open a browser. */
const DESKTOP_VARIABLES = ["TERM", "COLORTERM", "DISPLAY", "WAYLAND_DISPLAY", "BROWSER"];

/** Runs the CLI's own login on this terminal, into the lane's home. Rejects, with the reason, unless it succeeds. */
export async function signIn(name: string, config: OperatorConfig, env: NodeJS.ProcessEnv): Promise<void> {
  const lane = findLane(name, config, env);
  if (lane === null) throw new Error(unknownLane(name, config));
  if (lane.agent.login === null) {
    throw new Error(`${name} is a command lane, which has no login. Run your program's own with HOME=${lane.home}.`);
  }
  if (lane.billing === "api-key") {
    throw new Error(`${name} is billed by API key, so it needs no login. To use one, set \`billing: subscription\`.`);
  }
  if (lane.problem !== null || lane.program === null) throw new Error(`${name}: ${lane.problem}`);

  await mkdir(lane.home, { recursive: true, mode: 0o700 });
  const cwd = await mkdtemp(join(tmpdir(), "laneway-login-"));
  const login = lane.agent.login(lane.home);
  const desktop = Object.fromEntries(DESKTOP_VARIABLES.map((variable) => [variable, env[variable]]));
  const { failed } = await execa(lane.program, login.args, {
    cwd,
    env: { ...lane.variables, ...desktop, ...login.env },
    extendEnv: false,
    stdio: "inherit",
    reject: false,
  });
  await rm(cwd, { recursive: true, force: true });
  if (failed) throw new Error(`The login of ${name} did not finish. Run \`laneway login ${name}\` again.`);
}
