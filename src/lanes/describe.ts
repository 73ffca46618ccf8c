import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { AGENTS, type AgentName, type OperatorConfig } from "../config/operator.ts";
import type { Billing } from "./agents/agent.ts";
import { ADAPTERS, findLane, unknownLane } from "./agents/lane.ts";
import { inheritedVariables } from "./environment.ts";
import { findProgram } from "./programs.ts";

const VERSION_TIMEOUT_MS = 20_000;

export interface LaneDescription {
  program: string | null;
  version: string | null;
  /** Null for a `command` lane, whose program pays in its own way. */
  billing: Billing | null;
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
  if (lane === null) return { program: null, version: null, billing: null, problem: unknownLane(name, config) };
  const { program, billing, problem } = lane;
  // Any other program might take `--version` as an order to do its work.
  if (lane.agent.program === null) return { program, version: null, billing: null, problem };
  if (program === null) return { program, version: null, billing, problem };

  const version = await versionOf(program, env);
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
    return [{ agent, program, version: await versionOf(program, env), keyVariable }];
  });
  return (await Promise.all(found)).flat();
}

async function versionOf(program: string, env: NodeJS.ProcessEnv): Promise<string | null> {
  const home = await mkdtemp(join(tmpdir(), "laneway-version-"));
  const result = await execa(program, ["--version"], {
    cwd: home,
    env: { ...inheritedVariables(env), HOME: home },
    extendEnv: false,
    stdin: "ignore",
    reject: false,
    timeout: VERSION_TIMEOUT_MS,
  });
  await rm(home, { recursive: true, force: true });
  return result.failed ? null : (/\d+\.\d+\S*/.exec(result.stdout)?.[0] ?? null);
}
