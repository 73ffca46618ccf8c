import { existsSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { type Agent, type AgentObservation, type Invocation, type InvocationOptions, observeTool } from "./agent.ts";

/** What Gemini keeps beside its settings that must last: the login and the conversations. */
const LASTING = ["oauth_creds.json", "google_accounts.json", "projects.json", "tmp"];
/** No setting keeps it from loading the first of these, and the second can name more. */
const INSTRUCTIONS = ["GEMINI.md", ".gemini/settings.json"];
/** Its own default of ten holds a slot for nearly four minutes, which pausing the lane does better. */
const ATTEMPTS = 3;

/** Without the first rule the shell tool is not offered at all. */
const POLICY = `
[[rule]]
toolName = "run_shell_command"
decision = "allow"
priority = 100
allowRedirection = true

[[rule]]
toolName = ["web_fetch", "google_web_search"]
decision = "deny"
priority = 100
`;

const eventSchema = z.discriminatedUnion("type", [
  z.object({ type: z.literal("init"), session_id: z.string() }),
  z.object({ type: z.literal("message"), role: z.literal("assistant"), content: z.string() }),
  z.object({ type: z.literal("tool_use"), tool_name: z.string(), parameters: z.unknown() }),
  z.object({ type: z.literal("tool_result"), output: z.string().default("") }),
  z.object({
    type: z.literal("result"),
    status: z.string(),
    error: z.object({ message: z.string() }).optional(),
    stats: z.object({ input_tokens: z.number(), output_tokens: z.number(), cached: z.number() }).optional(),
  }),
]);

export const gemini: Agent = {
  program: "gemini",
  install: "Install it with `npm install --global @google/gemini-cli`.",
  keyVariables: ["GEMINI_API_KEY"],
  bypass: /yolo|(?<!\S)-y\b/,
  unreadGuides: ["AGENTS.md"],
  // It has no login command: started by hand, it offers to sign in.
  login: (home) => ({ args: [], env: { HOME: home, NO_BROWSER: "true" } }),
  loginFile: ".gemini/oauth_creds.json",
  conversations: [".gemini/tmp/*/chats", ".gemini/tmp/*/tool-outputs"],
  invoke,
  observe,
  // It exits with the status itself, of which a byte is left.
  refusalStatus: (exitStatus) => (exitStatus + 256 >= 400 ? exitStatus + 256 : null),
};

function invoke(options: InvocationOptions): Invocation {
  const { lane, home, freshHome, resume } = options;
  const policy = join(options.settings, "policy.toml");
  const baseUrl = options.gatewayUrl ?? lane.baseUrl;
  const state = join(freshHome, ".gemini");
  return {
    args: [
      // Unlike trust given by a setting, `--skip-trust` starts none of the checkout's hooks or servers.
      ...["--output-format", "stream-json", "--approval-mode", "auto_edit", "--policy", policy, "--skip-trust"],
      ...[options.inputs, ...options.writable].flatMap((folder) => ["--include-directories", folder]),
      ...(lane.model ? ["--model", lane.model] : []),
      ...(resume ? buildResumeFlags(options, resume) : []),
      ...lane.args,
    ],
    env: {
      HOME: options.toolsHome.path,
      GEMINI_CLI_HOME: freshHome,
      NO_BROWSER: "true",
      ...(baseUrl ? { GOOGLE_GEMINI_BASE_URL: baseUrl } : {}),
    },
    files: { [policy]: POLICY, [join(state, "settings.json")]: JSON.stringify(buildSettings(options)) },
    links: Object.fromEntries(LASTING.map((name) => [join(state, name), join(home, ".gemini", name)])),
    masked: [".gemini/.env", ...(options.untrusted ? INSTRUCTIONS : [])].map((path) => join(options.workspace, path)),
  };
}

/** It cannot fork a conversation, but it imports one's file as a new one. The file is named by the start of its id. */
function buildResumeFlags({ mode, home }: InvocationOptions, id: string): string[] {
  if (mode === "work") return ["--resume", id];
  const projects = join(home, ".gemini", "tmp");
  const file = listFolder(projects)
    .flatMap((project) => listFolder(join(project, "chats")))
    .filter((path) => path.endsWith(`-${id.slice(0, 8)}.jsonl`))
    .sort()
    .at(0);
  return file ? ["--session-file", file] : [];
}

function listFolder(folder: string): string[] {
  return existsSync(folder) && statSync(folder).isDirectory()
    ? readdirSync(folder).map((name) => join(folder, name))
    : [];
}

function buildSettings({ key, servers }: InvocationOptions): object {
  return {
    mcpServers: Object.fromEntries(servers.map(({ name, program }) => [name, { command: program, trust: true }])),
    security: {
      auth: { selectedType: key ? "gemini-api-key" : "oauth-personal" },
      environmentVariableRedaction: { enabled: true },
    },
    general: { enableAutoUpdate: false, enableAutoUpdateNotification: false, maxAttempts: ATTEMPTS },
    privacy: { usageStatisticsEnabled: false },
    telemetry: { enabled: false },
    advanced: { ignoreLocalEnv: true },
  };
}

function observe(raw: unknown): AgentObservation {
  const event = eventSchema.safeParse(raw).data;
  if (event === undefined) return {};
  switch (event.type) {
    case "init":
      return { conversation: event.session_id };
    case "message":
      return { fragment: event.content };
    case "tool_use":
      return observeTool(event.tool_name, event.parameters);
    case "tool_result":
      return { output: event.output };
    case "result": {
      const { stats, error } = event;
      const used = stats && {
        inputTokens: stats.input_tokens,
        cachedTokens: stats.cached,
        outputTokens: stats.output_tokens,
      };
      return {
        succeeded: event.status === "success",
        runTotal: used ?? {},
        ...(error && { error: { text: error.message } }),
      };
    }
  }
}
