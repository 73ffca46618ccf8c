import { Command, Option } from "commander";
import type { OwnAgentDemo } from "../demo/own-agent.ts";
import type { DemoPorts } from "../demo/ports.ts";
import { parseWebAddress, untilStopped } from "./options.ts";

const AGENT_CLIS = ["codex", "claude-code", "opencode", "gemini"] satisfies OwnAgentDemo["agent"][];
const AGENT_OPTIONS = ["repo", "task", "model", "baseUrl", "billing"] as const;

type DemoOptions = Partial<OwnAgentDemo> & { serve?: boolean; sandbox: boolean };

async function connectPorts(): Promise<DemoPorts> {
  const [{ signIn }, { machine }, { ADAPTERS }, { startSimulator }, { startServer }] = await Promise.all([
    import("../lanes/index.ts"),
    import("./machine.ts"),
    import("../lanes/agents/lane.ts"),
    import("../simulator/index.ts"),
    import("../server.ts"),
  ]);
  const stop = new AbortController();
  void untilStopped().then(() => stop.abort(new Error("The demo was stopped.")));
  return {
    ...machine,
    startSimulator,
    startServer,
    signIn,
    keyVariables: (agent) => ADAPTERS[agent].keyVariables,
    say: console.log,
    signal: stop.signal,
  };
}

async function requireGit(): Promise<void> {
  const { gitVersion, MINIMUM_GIT_VERSION } = await import("../worktrees/index.ts");
  if (!(await gitVersion())?.supported) throw new Error(`Install git ${MINIMUM_GIT_VERSION} or later, on the PATH.`);
}

async function demo(options: DemoOptions): Promise<void> {
  const { agent, repo, task, serve = false, sandbox } = options;
  if (agent === undefined && AGENT_OPTIONS.some((name) => options[name] !== undefined)) {
    throw new Error(
      "The demo's script works only on its own sample repository. Name your agent too, as in --agent codex.",
    );
  }
  if ((repo !== undefined || task !== undefined) && !task?.trim()) throw new Error('Say what to do with --task "…".');
  await requireGit();

  if (agent === undefined) {
    const { runScriptedDemo } = await import("../demo/scripted.ts");
    await runScriptedDemo({ serve, sandbox }, await connectPorts());
  } else {
    const { runOwnAgentDemo } = await import("../demo/own-agent.ts");
    await runOwnAgentDemo({ ...options, agent }, await connectPorts());
  }
}

export function createDemoCommand(): Command {
  const billing = new Option(
    "--billing <mode>",
    "how the agent is paid for (default: an API key if one is set, otherwise a subscription)",
  );
  return new Command("demo")
    .description("watch an issue become a pull request on a simulated GitHub, with no account")
    .addOption(new Option("--serve", "show a busy sample board on the dashboard, until stopped").conflicts("agent"))
    .addOption(new Option("--agent <name>", "use your own agent in place of the demo's script").choices(AGENT_CLIS))
    .option("--repo <path>", "work on a copy of this repository, which itself is never changed")
    .option("--task <text>", "what the agent is to do")
    .option("--model <name>", "the model to ask for")
    .option("--base-url <url>", "the address of the model's API, for a gateway or a local model", parseWebAddress)
    .addOption(billing.choices(["subscription", "api-key"]))
    .option("--no-sandbox", "run the lane without a sandbox")
    .action(demo);
}
