import { mkdir, mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { AGENTS, type AgentName, type OperatorConfig } from "../../config/operator.ts";
import { inheritVariables } from "../host/environment.ts";
import { findProgram } from "../host/programs.ts";
import type { LaneBilling } from "./agent.ts";
import { ADAPTERS, describeUnknownLane, findLane } from "./lane.ts";

const VERSION_TIMEOUT_MS = 20_000;

/** What a CLI needs in order to draw its prompts and open a browser. */
const DESKTOP_VARIABLES = ["TERM", "COLORTERM", "DISPLAY", "WAYLAND_DISPLAY", "BROWSER"];

export interface LaneDescription {
  program: string | null;
  version: string | null;
  /** Null for an `acp` or `command` lane, whose program pays in its own way. */
  billing: LaneBilling | null;
  problem: string | null;
}

export interface FoundAgent {
  agent: AgentName;
  program: string;
  version: string | null;
  /** The variable in which the environment has a key for it, if it has. */
  keyVariable: string | null;
}

/** What can be told of a lane without running it. */
export async function describeLane(
  name: string,
  config: OperatorConfig,
  env: NodeJS.ProcessEnv,
): Promise<LaneDescription> {
  const lane = findLane(name, config, env);
  if (lane === null) return { program: null, version: null, billing: null, problem: describeUnknownLane(name, config) };
  const { program, billing, problem } = lane;
  // Any other program might take `--version` as an order to do its work.
  if (lane.agent.program === null) return { program, version: null, billing: null, problem };
  if (program === null) return { program, version: null, billing, problem };

  const version = await readVersion(program, env);
  const broken = version === null ? `\`${program} --version\` fails. ${lane.agent.install}` : null;
  return { program, version, billing, problem: problem ?? broken };
}

/** The agent CLIs on the PATH. */
export async function findAgents(env: NodeJS.ProcessEnv): Promise<FoundAgent[]> {
  const found = AGENTS.map(async (agent) => {
    const { program: name, keyVariables } = ADAPTERS[agent];
    const program = name === null ? null : findProgram(name, env);
    if (program === null) return [];
    const keyVariable = keyVariables.find((variable) => env[variable]) ?? null;
    return [{ agent, program, version: await readVersion(program, env), keyVariable }];
  });
  return (await Promise.all(found)).flat();
}

async function readVersion(program: string, env: NodeJS.ProcessEnv): Promise<string | null> {
  const home = await mkdtemp(join(tmpdir(), "laneway-version-"));
  const result = await execa(program, ["--version"], {
    cwd: home,
    env: { ...inheritVariables(env), HOME: home },
    extendEnv: false,
    stdin: "ignore",
    reject: false,
    timeout: VERSION_TIMEOUT_MS,
  });
  await rm(home, { recursive: true, force: true });
  return result.failed ? null : (/\d+\.\d+\S*/.exec(result.stdout)?.[0] ?? null);
}

/** Runs the CLI's own login on this terminal, into the lane's home. Rejects, with the reason, unless it succeeds. */
export async function signIn(name: string, config: OperatorConfig, env: NodeJS.ProcessEnv): Promise<void> {
  const lane = findLane(name, config, env);
  if (lane === null) throw new Error(describeUnknownLane(name, config));
  if (lane.agent.login === null) {
    throw new Error(
      `${name} is ${lane.config.agent === "acp" ? "an acp" : "a command"} lane, which has no login. Run your program's own login command with HOME=${lane.home}.`,
    );
  }
  if (lane.billing === "api-key") {
    throw new Error(
      `${name} is billed by API key, so it needs no login. To use a login, set \`billing: subscription\`.`,
    );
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
