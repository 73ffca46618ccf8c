import { join } from "node:path";
import { z } from "zod";
import { NETWORK_VARIABLES } from "../host/environment.ts";
import type { Agent, AgentObservation, Invocation, InvocationOptions } from "./agent.ts";
import type { McpScript } from "./mcp.ts";

/** The arguments that change a setting, which may be one that chooses its sandbox. */
const SETTING_FLAGS = ["-c", "--config", "--enable", "--disable"];

const itemSchema = z.discriminatedUnion("type", [
  z.object({ type: z.literal("agent_message"), text: z.string() }),
  z.object({ type: z.literal("command_execution"), command: z.string(), aggregated_output: z.string().default("") }),
  z.object({ type: z.literal("file_change"), changes: z.array(z.object({ path: z.string() })) }),
  z.object({ type: z.literal("mcp_tool_call"), server: z.string(), tool: z.string() }),
  z.object({ type: z.literal("todo_list"), items: z.array(z.object({ text: z.string(), completed: z.boolean() })) }),
]);

const eventSchema = z.discriminatedUnion("type", [
  z.object({ type: z.literal("thread.started"), thread_id: z.string() }),
  z.object({ type: z.literal(["item.started", "item.updated", "item.completed"]), item: itemSchema }),
  z.object({
    type: z.literal("turn.completed"),
    usage: z.object({ input_tokens: z.number(), cached_input_tokens: z.number(), output_tokens: z.number() }).nullish(),
  }),
  z.object({ type: z.literal("turn.failed"), error: z.object({ message: z.string() }) }),
  z.object({ type: z.literal("error"), message: z.string() }),
]);

export const codex: Agent = {
  program: "codex",
  install: "Install it with `npm install --global @openai/codex`.",
  keyVariables: ["CODEX_API_KEY", "OPENAI_API_KEY"],
  bypass: /--dangerously-\S+|--yolo|danger-full-access|--trust\b|trust_level|--approve-for-me/,
  unreadGuides: [],
  login: (home) => ({ args: ["login", "--device-auth"], env: { HOME: home, CODEX_HOME: home } }),
  loginFile: "auth.json",
  conversations: ["sessions"],
  invoke,
  findInnerSandbox: ({ program, lane }) => ({
    trial: [program, "sandbox", ...pickConfigFlags(lane.args), "--", "true"],
    needs: [],
  }),
  observe,
};

function invoke(options: InvocationOptions): Invocation {
  const { lane, key, home, resume } = options;
  return {
    args: [
      ...["exec", "--json", "--skip-git-repo-check", "--ignore-user-config", "--ignore-rules"],
      ...buildSandboxFlags(options),
      ...Object.entries(buildConfig(options)).flatMap(([name, value]) => ["-c", `${name}=${JSON.stringify(value)}`]),
      ...(lane.model ? ["--model", lane.model] : []),
      ...lane.args,
      ...(resume ? [options.mode === "work" ? "resume" : "fork", resume] : []),
      "-",
    ],
    env: { HOME: options.freshHome, CODEX_HOME: home, ...(key ? { CODEX_API_KEY: key } : {}) },
    cleared: [".env", "hooks.json", "AGENTS.md", "AGENTS.override.md"].map((name) => join(home, name)),
  };
}

function pickConfigFlags(args: string[]): string[] {
  return args.flatMap((arg, index) => (SETTING_FLAGS.includes(arg) ? args.slice(index, index + 2) : []));
}

function buildSandboxFlags({ mode, toolsHome, network, ...options }: InvocationOptions): string[] {
  const writable = [...options.writable, toolsHome.folder];
  // Not `--add-dir`: a resumed conversation keeps those folders, and one that has gone fails every command.
  const roots = `sandbox_workspace_write.writable_roots=${JSON.stringify(writable)}`;
  if (mode === "work") return ["--sandbox", "workspace-write", "-c", roots];
  // In a read-only workspace `workspace-write` fails every command, and `read-only` would refuse the result file.
  const writes = ["/tmp", ...writable].map((folder) => `${JSON.stringify(folder)}="write"`);
  const profile = `{filesystem={":root"="read",${writes.join(",")}},network={enabled=${network}}}`;
  return ["-c", 'default_permissions="lane"', "-c", `permissions.lane=${profile}`];
}

function buildConfig({
  lane,
  key,
  gatewayUrl,
  network,
  toolsHome,
  servers,
  untrusted,
}: InvocationOptions): Record<string, unknown> {
  const baseUrl = gatewayUrl ?? lane.baseUrl;
  const provider = {
    model_provider: "lane",
    "model_providers.lane.name": "lane",
    "model_providers.lane.base_url": baseUrl,
    "model_providers.lane.wire_api": "responses",
    ...(key
      ? { "model_providers.lane.env_key": "CODEX_API_KEY" }
      : { "model_providers.lane.requires_openai_auth": true }),
  };
  return {
    approval_policy: "never",
    check_for_update_on_startup: false,
    web_search: "disabled",
    "analytics.enabled": false,
    "features.plugins": false,
    "features.apps": false,
    "features.hooks": false,
    "features.unbounded_connection_retries": false,
    "sandbox_workspace_write.network_access": network,
    "shell_environment_policy.exclude": ["CODEX_API_KEY"],
    "shell_environment_policy.set.HOME": toolsHome.path,
    // These keep the shell from reading its profiles, which may replace the PATH, and which a check may have written.
    "shell_environment_policy.set.SHLVL": "1",
    allow_login_shell: false,
    "features.shell_snapshot": false,
    ...(untrusted && { project_doc_max_bytes: 0 }),
    ...(baseUrl ? provider : {}),
    ...Object.assign({}, ...servers.map(buildServerConfig)),
  };
}

function buildServerConfig({ name, program }: McpScript): Record<string, unknown> {
  return {
    [`mcp_servers.${name}.command`]: program,
    // Codex passes on almost nothing unless it is told to.
    [`mcp_servers.${name}.env_vars`]: [...NETWORK_VARIABLES, "NODE_USE_ENV_PROXY"],
    [`mcp_servers.${name}.default_tools_approval_mode`]: "approve",
    // Or the first request would not wait for its tools.
    [`mcp_servers.${name}.required`]: true,
  };
}

function observe(raw: unknown): AgentObservation {
  const event = eventSchema.safeParse(raw).data;
  if (event === undefined) return {};
  switch (event.type) {
    case "thread.started":
      return { conversation: event.thread_id };
    case "error":
      return { error: { text: event.message } };
    case "turn.failed":
      return { succeeded: false, error: { text: event.error.message } };
    case "turn.completed": {
      if (!event.usage) return { succeeded: true };
      const { input_tokens: inputTokens, cached_input_tokens: cachedTokens, output_tokens: outputTokens } = event.usage;
      return { succeeded: true, conversationTotal: { inputTokens, cachedTokens, outputTokens } };
    }
    default:
      return observeItem(event.item, event.type === "item.completed");
  }
}

function observeItem(item: z.infer<typeof itemSchema>, completed: boolean): AgentObservation {
  switch (item.type) {
    case "agent_message":
      return completed ? { message: item.text } : {};
    case "command_execution":
      return completed ? { output: item.aggregated_output } : { activity: `$ ${item.command}` };
    case "file_change":
      return completed ? { activity: `edit ${item.changes.map((change) => change.path).join(", ")}` } : {};
    case "mcp_tool_call":
      return completed ? {} : { activity: `${item.server} ${item.tool}` };
    case "todo_list":
      return { checklist: item.items.map(({ text, completed: done }) => ({ text, done })) };
  }
}
