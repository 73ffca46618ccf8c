import { join } from "node:path";
import { z } from "zod";
import type { Usage } from "../../board/model/usage.ts";
import {
  type Agent,
  type AgentObservation,
  type InnerSandbox,
  type Invocation,
  type InvocationOptions,
  type NestingOptions,
  observeTool,
} from "./agent.ts";

const QUIET = { CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1", DISABLE_AUTOUPDATER: "1", DISABLE_TELEMETRY: "1" };
/** Its own default of ten holds a slot for three minutes, which pausing the lane does better. */
const RETRIES = "4";
/** Keeps its commands off the network. Nested, it cannot mount a /proc of its own, and shares the lane's. */
const INNER_SANDBOX = {
  enabled: true,
  failIfUnavailable: true,
  allowUnsandboxedCommands: false,
  enableWeakerNestedSandbox: true,
};
const SANDBOX_TRIAL = ["bwrap", "--unshare-user", "--unshare-pid", "--unshare-net", "--ro-bind", "/", "/", "true"];

const tokens = z.number().default(0);
const usageSchema = z.object({
  input_tokens: tokens,
  cache_creation_input_tokens: tokens,
  cache_read_input_tokens: tokens,
  output_tokens: tokens,
});

const blockSchema = z.object({
  text: z.string().optional(),
  name: z.string().optional(),
  input: z.unknown().optional(),
  content: z.string().optional().catch(undefined),
});

const eventSchema = z.discriminatedUnion("type", [
  z.object({
    type: z.literal("system"),
    subtype: z.string(),
    session_id: z.string().optional(),
    error: z.string().optional(),
    error_status: z.number().nullish(),
  }),
  z.object({
    type: z.literal("assistant"),
    message: z.object({ id: z.string().default(""), content: z.array(blockSchema), usage: usageSchema.optional() }),
    error: z.string().optional(),
  }),
  z.object({ type: z.literal("user"), message: z.object({ content: z.array(blockSchema) }) }),
  z.object({
    type: z.literal("rate_limit_event"),
    rate_limit_info: z.object({ status: z.literal("rejected"), resetsAt: z.number() }),
  }),
  z.object({
    type: z.literal("result"),
    subtype: z.string(),
    is_error: z.boolean(),
    result: z.string().optional(),
    errors: z.array(z.string()).optional(),
    api_error_status: z.number().nullish(),
    total_cost_usd: z.number().nullable().default(null),
    usage: usageSchema.optional(),
  }),
]);

export const claudeCode: Agent = {
  program: "claude",
  install: "Install it with `npm install --global @anthropic-ai/claude-code`.",
  keyVariables: ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"],
  bypass: /--(?:allow-)?dangerously-\S+|bypassPermissions|--setting-sources/,
  unreadGuides: ["CLAUDE.md", ".claude/CLAUDE.md", "AGENTS.md"],
  login: (home) => ({ args: ["auth", "login"], env: { HOME: home, CLAUDE_CONFIG_DIR: home } }),
  loginFile: ".credentials.json",
  conversations: ["projects", "session-env", "shell-snapshots", "todos"],
  invoke,
  findInnerSandbox,
  observe,
};

function findInnerSandbox({ canNest, network }: NestingOptions): InnerSandbox | null {
  return canNest && !network ? { trial: SANDBOX_TRIAL, needs: ["socat"] } : null;
}

function invoke(options: InvocationOptions): Invocation {
  const { lane, home, freshHome, writable, inputs, servers, resume } = options;
  const nests = findInnerSandbox(options) !== null;
  const mcpServers = Object.fromEntries(servers.map(({ name, program }) => [name, { command: program }]));
  const sandbox = { ...INNER_SANDBOX, filesystem: { allowWrite: [options.toolsHome.folder] } };
  const baseUrl = options.gatewayUrl ?? lane.baseUrl;
  const beforeCommands = join(options.settings, "environment.sh");
  return {
    args: [
      ...["--print", "--output-format", "stream-json", "--verbose"],
      ...["--permission-mode", "acceptEdits", "--permission-prompts", "none"],
      ...["--tools", "Bash,Read,Edit,Write,Glob,Grep,TodoWrite", "--allowedTools", "Bash"],
      ...servers.map(({ name }) => `mcp__${name}`),
      ...(servers.length > 0 ? ["--mcp-config", JSON.stringify({ mcpServers })] : []),
      ...["--add-dir", inputs, ...writable],
      ...["--setting-sources", "", "--strict-mcp-config", "--disable-slash-commands"],
      ...(nests ? ["--settings", JSON.stringify({ sandbox })] : []),
      ...(lane.model ? ["--model", lane.model] : []),
      ...(resume ? ["--resume", resume] : []),
      ...(resume && options.mode !== "work" ? ["--fork-session"] : []),
      ...lane.args,
    ],
    env: {
      ...QUIET,
      HOME: freshHome,
      CLAUDE_CONFIG_DIR: home,
      CLAUDE_ENV_FILE: beforeCommands,
      CLAUDE_CODE_DISABLE_AUTO_MEMORY: "1",
      CLAUDE_CODE_MAX_RETRIES: RETRIES,
      ...(baseUrl ? { ANTHROPIC_BASE_URL: baseUrl } : {}),
    },
    files: { [beforeCommands]: 'export HOME="$LANEWAY_TOOLS_HOME"\n' },
  };
}

function observe(raw: unknown): AgentObservation {
  const event = eventSchema.safeParse(raw).data;
  if (event === undefined) return {};
  switch (event.type) {
    case "system":
      if (event.subtype === "init" && event.session_id) return { conversation: event.session_id };
      if (event.subtype !== "api_retry") return {};
      return {
        error: { text: event.error_status ? `${event.error}` : "Connection error", status: event.error_status },
      };
    case "assistant": {
      // A refusal by the API is printed as if the model had said it. The result repeats it.
      if (event.error) return {};
      const { id, content, usage } = event.message;
      return Object.assign(usage ? { spent: { id, ...convertUsage(usage) } } : {}, ...content.map(observeBlock));
    }
    case "user":
      return { output: event.message.content.map((block) => block.content ?? "").join("\n") };
    case "rate_limit_event":
      return { retryAt: event.rate_limit_info.resetsAt * 1000 };
    case "result": {
      const totals = {
        runTotal: event.usage ? convertUsage(event.usage) : {},
        conversationTotal: { dollars: event.total_cost_usd },
      };
      // A failure of the API still has the subtype "success".
      if (!event.is_error) return { ...totals, succeeded: true };
      const text = event.result ?? event.errors?.join("\n") ?? event.subtype;
      return { ...totals, succeeded: false, error: { text, status: event.api_error_status } };
    }
  }
}

function observeBlock(block: z.infer<typeof blockSchema>): AgentObservation {
  if (block.name) return observeTool(block.name, block.input);
  return block.text ? { message: block.text } : {};
}

function convertUsage(usage: z.infer<typeof usageSchema>): Partial<Usage> {
  return {
    inputTokens: usage.input_tokens + usage.cache_creation_input_tokens + usage.cache_read_input_tokens,
    cachedTokens: usage.cache_read_input_tokens,
    outputTokens: usage.output_tokens,
  };
}
