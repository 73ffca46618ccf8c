import { z } from "zod";
import type { Mode, Progress } from "../../board/model/job.ts";
import type { Usage } from "../../board/model/usage.ts";
import type { LaneConfig } from "../../config/operator.ts";
import type { OpenWorkspace } from "../../worktrees/index.ts";
import type { LaneVariables } from "../host/environment.ts";
import type { McpScript } from "./mcp.ts";

export type LaneBilling = NonNullable<LaneConfig["billing"]>;

/** Where and how one run of an agent takes place. */
export interface InvocationOptions {
  lane: LaneConfig;
  program: string;
  mode: Mode;
  /** The API key, unless the lane is billed by subscription. */
  key: string | null;
  /** The model's address where the gateway stands in front of it. The key is then a dummy. */
  gatewayUrl?: string | undefined;
  workspace: string;
  /** The lane's lasting home, which its runs share. */
  home: string;
  /** A home folder for this run alone, so that nothing another run wrote is read as settings. */
  freshHome: string;
  /** The `HOME` of the agent's commands, which is that of the checks. Its `path` is also in `LANEWAY_TOOLS_HOME`. */
  toolsHome: OpenWorkspace["home"];
  /** A folder for this run's settings, which the agent cannot change. */
  settings: string;
  /** The folders besides the workspace that the agent's commands must be able to write. */
  writable: string[];
  inputs: string;
  /** Whether the agent's commands may use the network. */
  network: boolean;
  /** Whether bubblewrap is known to work here, so that a CLI can start a sandbox of its own. */
  canNest: boolean;
  /** Whether there is a sandbox to hide the paths in `masked`. */
  canMask: boolean;
  /** The checkout is a stranger's, so its instructions for agents must not be loaded. */
  untrusted: boolean;
  /** The operator's MCP servers. */
  servers: McpScript[];
  /** The conversation to take up again. In any mode but `work` the CLI must go on in a copy of it. */
  resume: string | null;
}

export interface Invocation {
  /** A command that is given the CLI's, and starts it. */
  launcher?: string[];
  /** What the launcher must be able to read. */
  readable?: string[];
  args: string[];
  env: LaneVariables;
  /** Files to write first, by path. Those that start with `#!` are made executable. */
  files?: Record<string, string>;
  /** Symbolic links to make first: the path of each, and the path in the lane's home that it leads to. */
  links?: Record<string, string>;
  /** Files and folders to remove first, since the CLI would start what an earlier run left in them. */
  cleared?: string[];
  /** Paths in the workspace that the CLI would load code or variables from, whatever its flags say. */
  masked?: string[];
}

/** The sandbox that a CLI starts for its commands. */
export interface InnerSandbox {
  /** A command that starts it around nothing, and needs no model. */
  trial: string[];
  /** The programs that it needs besides the CLI. */
  needs: string[];
}

export type NestingOptions = Pick<InvocationOptions, "lane" | "program" | "network" | "canNest">;

export interface ModelError {
  text: string;
  status?: number | null | undefined;
}

/** What one event of a CLI tells. */
export interface AgentObservation {
  conversation?: string;
  /** The model has begun to answer, though there is nothing to show of that yet. */
  isAnswering?: boolean;
  /** What the agent is doing, in a line. */
  activity?: string;
  /** What a tool printed. */
  output?: string;
  message?: string;
  /** The next piece of a message that arrives in pieces. */
  fragment?: string;
  checklist?: Progress["checklist"];
  /** Usage to add to this run's. With an `id`, it replaces the last report if that had the same one. */
  spent?: Partial<Usage> & { id?: string };
  /** Usage of this whole run. */
  runTotal?: Partial<Usage>;
  /** Usage of the whole conversation, earlier runs included. */
  conversationTotal?: Partial<Usage>;
  /** The model's latest refusal, which the CLI may still be retrying. */
  error?: ModelError;
  /** When a rate limit lifts. */
  retryAt?: number;
  /** What the agent stopped to ask a person. */
  question?: string;
  /** Set by the CLI's final event. */
  succeeded?: boolean;
}

/** What is particular to one coding agent's CLI. Pure: the runner does the starting and the writing. */
export interface Agent {
  /** The program's usual name. Null where the lane names its own. */
  program: string | null;
  /** How to get the program. */
  install: string;
  /** The variables that can hold its API key, in order of preference. */
  keyVariables: string[];
  /** Arguments that would switch off a safeguard, matched against the lane's `args` joined by spaces. */
  bypass: RegExp | null;
  /** The repository's instruction files that the CLI does not read itself. The first that exists joins the task. */
  unreadGuides: string[];
  /** It cannot go on in a copy of a conversation, so a read-only run starts a new one. */
  cannotFork?: true;
  /** Null for a program that has no login. */
  login: ((home: string) => Pick<Invocation, "args" | "env">) | null;
  /** Where in the lane's home a login keeps its tokens. */
  loginFile: string | null;
  /** The folders of the lane's home, as patterns, that gain files with each conversation and hold nothing else. */
  conversations?: string[];
  invoke(options: InvocationOptions): Invocation;
  /** Null where it starts none. */
  findInnerSandbox?(options: NestingOptions): InnerSandbox | null;
  /** Null for a program that prints plain text, whose exit status is then its outcome. */
  observe: ((event: unknown) => AgentObservation) | null;
  /** The HTTP status that the model refused with, for a CLI that tells it only by how it exits. */
  refusalStatus?(exitStatus: number): number | null;
}

const text = z.string().optional();
const inputSchema = z.object({
  command: text,
  file_path: text,
  filePath: text,
  pattern: text,
  todos: z.array(z.object({ content: text, description: text, status: z.string() })).optional(),
});

/** A tool call. Claude Code, OpenCode and Gemini name their tools' arguments almost alike. */
export function observeTool(name: string, rawInput: unknown): AgentObservation {
  const input = inputSchema.safeParse(rawInput).data ?? {};
  if (input.todos) {
    const checklist = input.todos.map((todo) => ({
      text: todo.content ?? todo.description ?? "",
      done: todo.status === "completed",
    }));
    return { checklist };
  }
  if (input.command) return { activity: `$ ${input.command}` };
  return { activity: `${name.toLowerCase()} ${input.file_path ?? input.filePath ?? input.pattern ?? ""}`.trim() };
}
