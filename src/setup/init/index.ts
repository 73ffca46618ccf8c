import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import {
  type Environment,
  loadEnvironment,
  loadVariables,
  PUBLIC_API_URL,
  type Variables,
} from "../../config/environment.ts";
import { ConfigError, loadOperatorConfig, parseOperatorConfig } from "../../config/load.ts";
import type { OperatorConfig } from "../../config/operator.ts";
import { isTemporary, resolveDataDir, resolvePath } from "../../config/paths.ts";
import { messageOf } from "../../errors.ts";
import { appClient, explainRefusal } from "../clients.ts";
import type { Machine } from "../ports.ts";
import { describeOldServer, readServerVersion } from "../server.ts";
import {
  askApp,
  askBilling,
  askHook,
  askToRunUnconfined,
  type Dialogue,
  type Hook,
  type InitFlags,
} from "./answers.ts";
import { prepareEnvFile, saveCredentials } from "./credentials.ts";
import { registerApp } from "./registration.ts";
import { nameLane, type Starter, type StarterLane, starterConfig } from "./starter.ts";

export type { Dialogue, InitFlags, Question } from "./answers.ts";

const INSTALLATION_POLL_MS = 2000;

/** Left over from another App, these would be taken for the new one's. */
const APP_SECRETS = ["PRIVATE_KEY", "PRIVATE_KEY_PATH", "WEBHOOK_SECRET"];

interface Setting {
  flags: InitFlags;
  machine: Machine;
  dialogue: Dialogue;
  variables: Variables;
}

async function chooseSandbox(config: OperatorConfig, { machine, dialogue }: Setting): Promise<boolean> {
  try {
    dialogue.say(`Sandbox: ${(await machine.createSandbox({ config, hidden: [] })).kind}.`);
    return true;
  } catch (error) {
    dialogue.say(messageOf(error));
    return !(await askToRunUnconfined(dialogue));
  }
}

async function chooseEgress(draft: OperatorConfig, { machine, dialogue }: Setting): Promise<OperatorConfig["egress"]> {
  try {
    await machine.createSandbox({ config: { ...draft, egress: "allow-list" }, hidden: [] });
    dialogue.say("Egress: allow-list. A lane reaches only its model and the hosts that you grant.");
    return "allow-list";
  } catch (error) {
    dialogue.say(`Egress: open, so a lane has the whole network. ${messageOf(error).split("\n")[0]}`);
    return "open";
  }
}

async function tryLanes(starter: Starter, { flags, machine, dialogue, variables }: Setting): Promise<StarterLane[]> {
  const config = parseOperatorConfig(starterConfig(starter), flags.config);
  const tried: StarterLane[] = [];
  for (const lane of starter.lanes) {
    const name = nameLane(lane.agent);
    const problem = await machine.tryLane(name, config, variables);
    if (problem !== null) dialogue.say(`The lane ${name} cannot run here, so it is commented out. ${problem}`);
    tried.push({ ...lane, problem });
  }
  return tried;
}

/** The file's own check would name a line of a file that is not written yet, so this one names the flags. */
function chooseDataDir(flags: InitFlags): Pick<Starter, "dataDir" | "allowTempDataDir"> {
  const dataDir = flags.dataDir === undefined ? undefined : resolvePath(".", flags.dataDir);
  const folder = resolveDataDir(".", { dataDir });
  if (isTemporary(folder) && !flags.allowTempDataDir) {
    const fix = "Choose a permanent folder with --data-dir, or accept the risk with --allow-temp-data-dir.";
    throw new ConfigError(`The data folder ${folder} is in a temp folder, which the system may empty. ${fix}`);
  }
  return { dataDir, allowTempDataDir: flags.allowTempDataDir };
}

async function writeConfig(webhooks: boolean, setting: Setting): Promise<void> {
  const { flags, machine, dialogue } = setting;
  const storage = chooseDataDir(flags);
  const agents = await machine.findAgents(setting.variables);
  const names = agents.map(({ agent }) => agent).join(", ");
  dialogue.say(agents.length === 0 ? "No agent CLI is on the PATH." : `Agent CLIs: ${names}.`);
  const billing = agents.length === 0 ? "subscription" : await askBilling(flags, dialogue);

  const lanes = agents.map((agent) => ({ ...agent, billing }));
  const starter: Starter = { ...storage, lanes, webhooks, sandbox: flags.sandbox };
  const draft = parseOperatorConfig(starterConfig(starter), flags.config);
  const sandbox = flags.sandbox && (await chooseSandbox(draft, setting));
  starter.egress = sandbox ? await chooseEgress(draft, setting) : "open";
  const tried = await tryLanes({ ...starter, sandbox }, setting);

  mkdirSync(dirname(flags.config), { recursive: true });
  writeFileSync(flags.config, starterConfig({ ...starter, sandbox, lanes: tried }), { flag: "wx" });
  dialogue.say(`Wrote ${flags.config}.`);
}

async function register(hook: Hook | null, envFile: string, { flags, dialogue, variables }: Setting): Promise<void> {
  const apiUrl = (flags.apiUrl ?? variables.GITHUB_API_URL ?? PUBLIC_API_URL).replace(/\/+$/, "");
  const serverVersion = await readServerVersion(apiUrl);
  const tooOld = describeOldServer(serverVersion);
  if (tooOld !== null) dialogue.say(`${tooOld} Cards may fail there.`);
  const request = { ...(await askApp(flags, dialogue)), apiUrl, serverVersion, webhookUrl: hook?.url ?? null };
  const more = {
    GITHUB_API_URL: apiUrl === PUBLIC_API_URL ? null : apiUrl,
    WEBHOOK_PROXY_URL: hook?.relayed ? hook.url : null,
  };
  prepareEnvFile(envFile);
  await registerApp(request, {
    port: flags.port,
    onListening: (link) => dialogue.say(`\nOpen this link to register the App:\n  ${link}`),
    save: (app) => dialogue.say(`Saved its key as ${saveCredentials(envFile, app, more)}, and the rest in ${envFile}.`),
  });
}

/** Resolves, once the App is installed, with the name of one of its repositories. */
async function awaitInstallation(environment: Environment, dialogue: Dialogue): Promise<string> {
  const client = appClient(environment);
  let [installation] = (await client.apps.listInstallations()).data;
  if (installation === undefined) {
    const { data: app } = await client.apps.getAuthenticated();
    dialogue.say(
      `\nNow install it on your repositories. Everything is saved, so it is safe to press Ctrl-C.\n  ${app?.html_url}/installations/new`,
    );
  }
  while (installation === undefined) {
    await sleep(INSTALLATION_POLL_MS);
    [installation] = (await client.apps.listInstallations()).data;
  }
  const { data } = await appClient(environment, installation.id).apps.listReposAccessibleToInstallation({
    per_page: 1,
  });
  return data.repositories[0]?.full_name ?? "OWNER/REPO";
}

function planNextSteps(repository: string, { flags, variables }: Setting): string {
  const lanes = Object.entries(loadOperatorConfig(flags.config).lanes);
  const option = resolve(flags.config) === resolve("laneway.yml") ? "" : ` --config ${flags.config}`;
  const steps = [
    ...(lanes.length === 0 ? [`Add a lane to ${flags.config}: an agent CLI that runs here, or any program`] : []),
    ...lanes.flatMap(([name, lane]) => (lane.billing === "subscription" ? `laneway login ${name}${option}` : [])),
    ...lanes.flatMap(([, lane]) =>
      lane.env.filter((name) => !(name in variables)).map((name) => `Put ${name} in .env`),
    ),
    ...[`board init ${repository}`, "doctor", "start"].map((command) => `laneway ${command}${option}`),
    `Label an issue lane:${lanes[0]?.[0] ?? "NAME"}`,
  ];
  return [
    "\nThe App is installed. Next:",
    ...steps.map((step, index) => `  ${index + 1}. ${step}`),
    "\nTo see first that your GitHub behaves as Laneway assumes, install the App on a scratch repository, and run:",
    `  laneway verify ${repository.split("/")[0]}/SCRATCH${option}`,
  ].join("\n");
}

/** A new App's webhooks must be what a file that is kept says they are. */
async function chooseHook(kept: OperatorConfig | null, { flags, dialogue }: Setting): Promise<Hook | null> {
  const named = flags.webhookUrl !== undefined || flags.proxyUrl !== undefined;
  const hook = kept?.webhooks === false && !named ? null : await askHook(flags, dialogue);
  if (kept === null || kept.webhooks === (hook !== null)) return hook;
  const fix = kept.webhooks ? 'Give --webhook-url, or write "webhooks: false" there' : "Remove that line, or the flag";
  throw new ConfigError(`${flags.config} has webhooks ${kept.webhooks ? "on" : "off"}. ${fix}.`);
}

/** Does what is not yet done, so it can be run again after any interruption. It replaces nothing. */
export async function initialise(flags: InitFlags, machine: Machine, dialogue: Dialogue): Promise<void> {
  const variables = loadVariables(flags.config);
  const setting = { flags, machine, dialogue, variables };
  const hasApp = variables.APP_ID !== undefined;
  const stray = APP_SECRETS.find((name) => !hasApp && name in variables);
  if (stray !== undefined) {
    throw new ConfigError(`${stray} is set, but APP_ID is not. Set both to use that App, or neither for a new one.`);
  }

  const kept = existsSync(flags.config) ? loadOperatorConfig(flags.config) : null;
  if (kept !== null) dialogue.say(`Keeping ${flags.config} as it is. Remove it to have a new one written.`);
  if (hasApp) dialogue.say(`Keeping App ${variables.APP_ID}. Remove its variables from .env to register another.`);

  const hook = hasApp ? null : await chooseHook(kept, setting);
  const webhooks = hasApp ? flags.webhooks && "WEBHOOK_SECRET" in variables : hook !== null;
  if (kept === null) await writeConfig(webhooks, setting);
  if (!hasApp) await register(hook, resolve(dirname(flags.config), ".env"), setting);

  const environment = loadEnvironment(flags.config);
  const repository = await awaitInstallation(environment, dialogue).catch((cause: unknown): never => {
    const { message, fix } = explainRefusal(cause, environment);
    throw new Error(`${message}\n${fix} Then run "laneway init" again.`, { cause });
  });
  dialogue.say(planNextSteps(repository, setting));
}
