import { fileURLToPath } from "node:url";
import type { AgentName, OperatorConfig } from "../../config/operator.ts";
import type { Billing } from "./answers.ts";

const SCHEMA_FILE = fileURLToPath(new URL("../../../schemas/operator.schema.json", import.meta.url));

export interface StarterLane {
  agent: AgentName;
  billing: Billing;
  /** The variable that holds the agent's API key. */
  keyVariable?: string;
  /** Why it cannot run on this machine, and the fix. Such a lane is written only as a comment. */
  problem?: string | null;
}

export interface Starter {
  lanes: StarterLane[];
  sandbox: boolean;
  egress?: OperatorConfig["egress"];
  webhooks: boolean;
  dataDir?: string;
  allowTempDataDir?: boolean;
}

export function nameLane(agent: AgentName): string {
  return agent.replace("-code", "");
}

function laneLines({ agent, billing, keyVariable, problem }: StarterLane): string[] {
  const key = billing === "api-key" && keyVariable ? [`    env: [${keyVariable}] # passed on from .env`] : [];
  const lines = [`  ${nameLane(agent)}:`, `    agent: ${agent}`, `    billing: ${billing}`, ...key];
  if (!problem) return lines;
  const reasons = `This lane cannot run here yet. ${problem}`.split(/\p{Cc}+/u);
  return [...reasons, ...lines.map((line) => line.slice(2))].map((line) => `  # ${line}`);
}

/** A first `laneway.yml`: what was chosen, and the few keys that people change next. */
export function starterConfig(starter: Starter): string {
  const { lanes, sandbox, egress = "open", webhooks, dataDir, allowTempDataDir } = starter;
  const folder = dataDir === undefined ? "# dataDir: ./data" : `dataDir: ${JSON.stringify(dataDir)}`;
  return `# yaml-language-server: $schema=${SCHEMA_FILE}
# docs/configuration.md has every key. Relative paths start at this file.

# Clones, workspaces, logs and the store. By default they go in the per-user data folder.
${folder}${allowTempDataDir ? "\nallowTempDataDir: true" : ""}

# With false, Laneway polls GitHub and needs no public address.
webhooks: ${webhooks}

# With none, a lane can read the App's key and all your files.
sandbox: ${sandbox ? "auto" : "none"}

# With allow-list, a lane reaches only its model and the hosts that you grant, and never holds its API key.
egress: ${egress}

# The label lane:NAME gives an issue to a lane.
${["lanes:", ...lanes.flatMap(laneLines)].join("\n")}
  # Any program can be one:
  # format: { agent: command, command: [npx, prettier, --write, .] }
`;
}
