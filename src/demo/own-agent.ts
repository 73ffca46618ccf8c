import { existsSync } from "node:fs";
import { mkdir, mkdtemp, rename, rm } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import envPaths from "env-paths";
import { parse } from "yaml";
import type { Handoff } from "../board/model/handoff.ts";
import type { AgentName, LaneConfig } from "../config/operator.ts";
import { parseRepositoryConfig } from "../config/parse.ts";
import { REPOSITORY_CONFIG_PATH } from "../config/repository.ts";
import { readVariables } from "../config/variables.ts";
import type { Maintainer } from "./maintainer.ts";
import type { DemoPorts } from "./ports.ts";
import { commitSample, readSampleTasks, SAMPLE_SETTINGS } from "./sample.ts";
import { type DemoSetup, demoConfig, withRunningDemo } from "./start.ts";
import { heading } from "./terminal.ts";
import { type DemoTask, walkThroughCard } from "./walkthrough.ts";

/** The settings that name lanes, people, labels or branches, which the copy does not have. */
const LEFT_BEHIND = ["base", "defaultLane", "routes", "reviewLane", "reviewers", "labels", "columns"];

/** A longer first line of the task is cut for the title, and the body has all of it. */
const MAX_TITLE_LENGTH = 72;

export interface OwnAgentDemo {
  agent: AgentName;
  /** The sample shop, if left out. */
  repo?: string;
  task?: string;
  model?: string;
  baseUrl?: string;
  billing?: LaneConfig["billing"];
  sandbox: boolean;
}

function taskOf({ task, agent }: OwnAgentDemo): DemoTask {
  // Only the sample's script waits to be steered.
  if (task === undefined) return { ...readSampleTasks()[0], lane: agent, steer: undefined };
  const [firstLine = ""] = task.trim().split("\n");
  return { title: [...firstLine].slice(0, MAX_TITLE_LENGTH).join(""), body: task, lane: agent };
}

async function setUpSample(maintainer: Maintainer): Promise<object> {
  await commitSample(maintainer);
  return SAMPLE_SETTINGS;
}

/** The repository's own set-up, checks and templates apply to its copy too. */
async function ownSettings(maintainer: Maintainer): Promise<object> {
  const text = (await maintainer.readFile(REPOSITORY_CONFIG_PATH))?.text ?? "";
  const parsed = parseRepositoryConfig(text);
  if ("problem" in parsed) throw new Error(parsed.problem);
  const settings = parse(text, { schema: "failsafe", customTags: ["null"], merge: true }) ?? {};
  return Object.fromEntries(Object.entries(settings).filter(([key]) => !LEFT_BEHIND.includes(key)));
}

async function prepare(folder: string, demo: OwnAgentDemo, ports: DemoPorts): Promise<DemoSetup> {
  const { agent, model, baseUrl } = demo;
  const { file, variables } = readVariables();
  const key = ports.keyVariables(agent).find((name) => name in variables);
  const billing = demo.billing ?? (key === undefined ? "subscription" : "api-key");
  if (billing === "api-key" && key === undefined)
    throw new Error(`Set ${ports.keyVariables(agent)[0]} to your API key.`);

  const lane = { agent, model, baseUrl, billing, env: billing === "api-key" ? [key] : [] };
  const config = demoConfig(folder, { [agent]: lane }, { sandbox: demo.sandbox ? "auto" : "none" });
  const { problem } = await ports.describeLane(agent, config, variables);
  if (problem !== null) throw new Error(problem);
  const { kind } = await ports.createSandbox({ config, hidden: [] }).catch((error: Error) => {
    throw new Error(`${error.message}\nIn the demo that is --no-sandbox. The agent can then reach all your files.`);
  });

  ports.say(`Sandbox: ${kind}.`);
  ports.say(
    billing === "api-key" ? `${agent} is billed to the key in ${key}.` : `${agent} is billed to your subscription.`,
  );
  const setUpRepository = demo.repo === undefined ? setUpSample : ownSettings;
  return { folder, config, variables, secretFiles: file === null ? [] : [file], seed: demo.repo, setUpRepository };
}

/**
 * Lends the demo's lasting login to this run's lane. It is moved and never copied, and the CLI's everyday login is
 * not used, because refreshing a copied token can sign the original out.
 */
async function whileSignedIn(
  setup: DemoSetup,
  agent: AgentName,
  ports: DemoPorts,
  perform: () => Promise<void>,
): Promise<void> {
  const home = ports.laneHome(agent, setup.config);
  if (home === undefined || setup.config.lanes[agent]?.billing !== "subscription") return perform();
  const kept = join(dirname(setup.folder), `${agent}-login`);
  if (existsSync(kept)) {
    ports.say(`It uses the login from an earlier demo. To sign in afresh, remove ${kept}.`);
    await mkdir(dirname(home), { recursive: true });
    await rename(kept, home);
  } else {
    ports.say(
      "A lane has its own login, separate from your everyday one. Sign in once, and later demos will use it too:",
    );
    await ports.signIn(agent, setup.config, setup.variables);
  }
  try {
    await perform();
  } finally {
    if (!existsSync(kept)) await rename(home, kept);
  }
}

function howToTake({ baseSha, headSha, workspace }: Handoff, dataDir: string): string {
  const quotedPath = `'${join(dataDir, workspace.folder ?? "").replaceAll("'", "'\\''")}'`;
  return `  git fetch ${quotedPath} ${headSha} && git cherry-pick ${baseSha}..${headSha}`;
}

/** The demo with a real agent. What it made is paid for, so its folder stays. */
export async function runOwnAgentDemo(demo: OwnAgentDemo, ports: DemoPorts): Promise<void> {
  if (demo.repo !== undefined && !existsSync(join(demo.repo, ".git"))) {
    throw new Error(`${resolve(demo.repo)} is not the top folder of a git repository. Give that with --repo.`);
  }
  const subject = demo.repo === undefined ? "the sample shop" : `a copy of the last commit in ${resolve(demo.repo)}`;
  ports.say(`This is the real App, on a simulated GitHub on this machine. ${demo.agent} works on ${subject}.`);

  const demos = envPaths("laneway-demo", { suffix: "" }).data;
  await mkdir(demos, { recursive: true, mode: 0o700 });
  const folder = await mkdtemp(join(demos, "run-"));
  const setup = await prepare(folder, demo, ports).catch(async (error: unknown) => {
    await rm(folder, { recursive: true, force: true });
    throw error;
  });

  ports.say(`The work and its logs stay in ${folder} until you remove it.`);
  await whileSignedIn(setup, demo.agent, ports, () =>
    withRunningDemo(setup, ports, async (running) => {
      ports.say(`Watch the agent at ${running.dashboardUrl}`);
      const handoff = await walkThroughCard(running, taskOf(demo), ports);
      if (demo.repo === undefined || handoff.pullRequest === null) return;
      ports.say(heading("Your repository is unchanged. To take the commit, run this in it:"));
      ports.say(howToTake(handoff, setup.config.dataDir));
    }),
  );
}
