import type { Environment, Variables } from "../config/environment.ts";
import type { AgentName, OperatorConfig } from "../config/operator.ts";

/** A project as a person sees and uses it in the browser. */
export interface Project {
  url: string;
  /** The issue's Status, once it has one. */
  value(issue: number): string | number | undefined;
  drag(issue: number, column: string): void;
}

export interface SimulatedGitHub {
  info: {
    apiUrl: string;
    appId: number;
    privateKeyPath: string;
    webhookSecret: string;
    repo: string;
    tokens: { maintainer: string };
  };
  world: { addProject(options: { title: string; columns: string[] }): Project };
  setWebhookUrl(url: string | undefined): void;
  close(): Promise<void>;
}

export interface RunningApp {
  url: string;
  dashboardUrl: string | null;
  close(): Promise<void>;
}

export interface DemoPorts {
  startSimulator(options: { dir: string; seed?: string }): Promise<SimulatedGitHub>;
  startServer(options: { config: OperatorConfig; environment: Environment }): Promise<RunningApp>;
  /** Rejects, with the cause and the fix, unless the sandbox works. */
  createSandbox(options: { config: OperatorConfig; hidden: string[] }): Promise<{ kind: string }>;
  describeLane(lane: string, config: OperatorConfig, variables: Variables): Promise<{ problem: string | null }>;
  /** The variables that can hold an agent's API key, in order of preference. */
  keyVariables(agent: AgentName): string[];
  /** Runs the CLI's own login on this terminal, into the lane's home. */
  signIn(lane: string, config: OperatorConfig, variables: Variables): Promise<void>;
  laneHome(lane: string, config: OperatorConfig): string | undefined;
  say(text: string): void;
  /** Aborted when the person stops the demo. */
  signal: AbortSignal;
}
