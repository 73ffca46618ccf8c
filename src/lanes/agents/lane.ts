import { join } from "node:path";
import type { AgentName, LaneConfig, OperatorConfig } from "../../config/operator.ts";
import { inheritVariables, isWithheldFromLanes, type LaneVariables } from "../host/environment.ts";
import { findProgram } from "../host/programs.ts";
import { acp } from "./acp.ts";
import type { Agent, LaneBilling } from "./agent.ts";
import { claudeCode } from "./claude-code.ts";
import { codex } from "./codex.ts";
import { gemini } from "./gemini.ts";
import { findServers, type McpServer } from "./mcp.ts";
import { opencode } from "./opencode.ts";

/** Any program that follows the lane contract. */
const command: Agent = {
  program: null,
  install: "Install it, or correct the lane's `command` in laneway.yml.",
  keyVariables: [],
  bypass: null,
  unreadGuides: [],
  login: null,
  loginFile: null,
  invoke: ({ lane, home }) => ({ args: [...(lane.command ?? []).slice(1), ...lane.args], env: { HOME: home } }),
  observe: null,
};

export const ADAPTERS: Record<AgentName, Agent> = { codex, "claude-code": claudeCode, opencode, gemini, acp, command };

/** A lane of the operator's file, as it stands on this machine. */
export interface Lane {
  name: string;
  config: LaneConfig;
  agent: Agent;
  home: string;
  /** Null if it is not installed. */
  program: string | null;
  billing: LaneBilling;
  key: string | null;
  /** What it is given of Laneway's own environment. */
  variables: LaneVariables;
  servers: McpServer[];
  /** Why it cannot run, and the fix. */
  problem: string | null;
}

export function findLane(name: string, operator: OperatorConfig, env: NodeJS.ProcessEnv): Lane | null {
  const config = Object.hasOwn(operator.lanes, name) ? operator.lanes[name] : undefined;
  if (config === undefined) return null;

  const agent = ADAPTERS[config.agent];
  const keyNames = agent.keyVariables.filter((variable) => config.env.includes(variable));
  const billing = config.billing ?? (keyNames.length > 0 ? "api-key" : "subscription");
  const withheld = billing === "subscription" ? keyNames : [];
  const passed = config.env.filter((variable) => !isWithheldFromLanes(variable) && !withheld.includes(variable));
  const variables = inheritVariables(env, passed);
  const lane = {
    name,
    config,
    agent,
    home: getLaneHome(name, operator),
    program: findProgram(getProgramName(config), variables),
    billing,
    key: keyNames.map((variable) => variables[variable]).find(Boolean) ?? null,
    variables,
    servers: findServers(config, env, variables),
  };
  return { ...lane, problem: findProblem(lane) };
}

export function getLaneHome(name: string, operator: OperatorConfig): string {
  return join(operator.dataDir, "homes", name);
}

export function describeUnknownLane(name: string, operator: OperatorConfig): string {
  return `laneway.yml has no lane named ${name}. Its lanes are: ${Object.keys(operator.lanes).join(", ") || "none"}.`;
}

export function describeSignIn(lane: Lane): string {
  if (lane.agent.login === null) {
    return `Pass its key in lanes.${lane.name}.env, or run the agent's own login with HOME=${lane.home}.`;
  }
  if (lane.billing === "subscription") return `Sign in with \`laneway login ${lane.name}\`.`;
  const variable = lane.agent.keyVariables.find((name) => lane.config.env.includes(name));
  return `Put a valid key in ${variable}, in .env.`;
}

function getProgramName(config: LaneConfig): string {
  return config.program ?? config.command?.[0] ?? ADAPTERS[config.agent].program ?? "";
}

function findProblem({ name, config, agent, program, billing, key, servers }: Omit<Lane, "problem">): string | null {
  const bypass = agent.bypass?.exec(config.args.join(" "))?.[0];
  if (bypass) return `${bypass} would switch off a safeguard. Remove it from lanes.${name}.args in laneway.yml.`;
  if (program === null) return `${getProgramName(config)} was not found, or is not executable. ${agent.install}`;
  const lost = servers.find((server) => server.command === null)?.name;
  if (lost) {
    const fix = `Install it, or correct lanes.${name}.mcp.${lost}.command in laneway.yml.`;
    return `The MCP server ${config.mcp[lost]?.command[0]} was not found, or is not executable. ${fix}`;
  }
  if (config.agent === "opencode" && config.baseUrl && !config.model) {
    return `OpenCode needs a model when baseUrl is set. Add lanes.${name}.model to laneway.yml.`;
  }
  if (billing === "subscription" || key !== null || agent.keyVariables.length === 0) return null;

  const listed = agent.keyVariables.find((variable) => config.env.includes(variable));
  if (listed) return `The lane is billed by API key, but ${listed} is not set. Put it in .env.`;
  return `The lane is billed by API key, but lists no key. Add ${agent.keyVariables[0]} to lanes.${name}.env.`;
}
