import { mkdir, readdir } from "node:fs/promises";
import { join } from "node:path";
import type { RepositoryRef } from "../board/model/repository.ts";
import { type Environment, loadEnvironment } from "../config/environment.ts";
import { loadOperatorConfig } from "../config/load.ts";
import { grantsFor, type OperatorConfig, serves } from "../config/operator.ts";
import { parseRepositoryConfig } from "../config/parse.ts";
import type { RepositoryConfig } from "../config/repository.ts";
import { findRepository } from "../github/find-repository.ts";
import { createProbotFor } from "../github/probot.ts";
import { readConfigText } from "../github/reading/files.ts";
import { type Connection, openConnection } from "../github/transport/connection.ts";
import { createSandbox, LocalRunner } from "../lanes/index.ts";
import { Secrets } from "../secrets.ts";
import type { Finding } from "../setup/doctor/finding.ts";
import { describeTrialJob, judgeTrial } from "../setup/doctor/trial.ts";
import { createWorktrees, type GitTokens, removeAll } from "../worktrees/index.ts";
import { untilStopped } from "./options.ts";

interface Subject {
  repository: RepositoryRef;
  settings: RepositoryConfig;
  base: string;
}

interface Means {
  config: OperatorConfig;
  environment: Environment;
  secrets: Secrets;
  tokens: GitTokens;
  /** Shows the commands' output as it comes. */
  show(text: string): void;
}

/** Runs a repository's preparation, set-up and checks in a data folder of their own, so the App may be running. */
export async function tryRepository(configFile: string, name: string, show: Means["show"]): Promise<Finding[]> {
  const config = loadOperatorConfig(configFile);
  const environment = loadEnvironment(configFile);
  if (!serves(config, name))
    throw new Error(
      `${name} is not one of the repositories that Laneway works on. Add it to "serve" in ${configFile}.`,
    );
  const secrets = new Secrets();
  const connection = await openConnection({ probot: createProbotFor(environment), config, secrets });
  const tokens: GitTokens = ({ installationId, id }, access, rejected) =>
    connection.tokens.getForGit(installationId, id, access, rejected);

  const folder = await makeTrialFolder(config.dataDir);
  try {
    return await runTrial(await readSubject(connection, name), folder, { config, environment, secrets, tokens, show });
  } finally {
    connection.close();
    await removeAll(folder);
  }
}

async function readSubject(connection: Connection, name: string): Promise<Subject> {
  const { repository, defaultBranch } = await findRepository(connection, name);
  const parsed = parseRepositoryConfig(await readConfigText(connection.api(repository)));
  if ("problem" in parsed) throw new Error(`Fix the config of ${repository.fullName} first.\n${parsed.problem}`);
  return { repository, settings: parsed.config, base: parsed.config.base ?? defaultBranch };
}

async function runTrial({ repository, settings, base }: Subject, folder: string, means: Means): Promise<Finding[]> {
  const { environment, secrets, tokens } = means;
  const config = { ...means.config, dataDir: folder };
  const sandbox = await createSandbox({ config, hidden: [...environment.secretFiles, means.config.dataDir] });
  const { clones, workspaces } = createWorktrees({ config, tokens, secrets });
  const stopper = new AbortController();
  void untilStopped().then(() => stopper.abort(new Error("The trial was stopped.")));

  means.show(`[laneway] Fetching ${base} of ${repository.fullName}\n`);
  const commit = (await clones.withSignal(stopper.signal).fetch(repository, [base]))[base];
  if (!commit) throw new Error(`${repository.fullName} has no branch ${base}. Push it, or correct "base".`);

  const trial = { repository, settings, commit };
  const job = describeTrialJob(trial);
  const logs = {
    append(runId: string, text: string): void {
      // A preparation writes to a log of its own as well.
      if (runId === job.runId) means.show(secrets.redact(text));
    },
  };
  const supplies = { attachment: (): Promise<never> => Promise.reject(new Error("A trial has no attachments.")) };
  const runner = new LocalRunner({ config, env: environment.variables, workspaces, sandbox, secrets, logs, supplies });
  stopper.signal.addEventListener("abort", () => runner.stop(job.id, "stopped"));

  const startedAt = performance.now();
  let installSeconds: number | null = null;
  const result = await runner.run(job, ({ type }) => {
    if (type === "started") installSeconds = (performance.now() - startedAt) / 1000;
  });
  await runner.close();
  const hadNetwork = sandbox.kind === "none" || grantsFor(config, repository.fullName).network;
  return judgeTrial(trial, { result, installSeconds, hadNetwork });
}

/** Each is named after its process, so that one which a killed trial left can be told from one in use. */
async function makeTrialFolder(dataDir: string): Promise<string> {
  const trials = join(dataDir, "trials");
  await mkdir(trials, { recursive: true, mode: 0o700 });
  for (const name of await readdir(trials)) {
    if (/^\d+$/.test(name) && !isAnotherLiveProcess(Number(name))) await removeAll(join(trials, name));
  }
  const folder = join(trials, String(process.pid));
  await mkdir(folder);
  return folder;
}

function isAnotherLiveProcess(pid: number): boolean {
  try {
    return pid !== process.pid && process.kill(pid, 0);
  } catch {
    return false;
  }
}
