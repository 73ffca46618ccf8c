import type { Octokit } from "@octokit/rest";
import { COLUMNS, sameName } from "../../board/model/column.ts";
import { findLaneName } from "../../board/model/lanes.ts";
import type { OperatorConfig } from "../../config/operator.ts";
import { parseRepositoryConfig } from "../../config/parse.ts";
import { DEFAULT_REPOSITORY_CONFIG, REPOSITORY_CONFIG_PATH, type RepositoryConfig } from "../../config/repository.ts";
import { listLaneReferences } from "../../config/repository-rules.ts";
import { suggestion } from "../../config/suggest.ts";
import { orNull } from "../clients.ts";
import type { Host } from "../ports.ts";
import { ASK_AGAIN, examine, type Finding, failed, ok, type Verdict, warning } from "./finding.ts";
import { commandsVerdict, listCommands } from "./grants.ts";
import { projectVerdict } from "./project.ts";
import { readRules, rulesVerdict } from "./rules.ts";

export interface Subject extends Host {
  client: Octokit;
  where: { owner: string; repo: string };
  defaultBranch: string;
  /** The login of the App's bot. */
  bot: string;
}

export async function readConfigText({ client, where }: Pick<Subject, "client" | "where">): Promise<string | null> {
  const request = client.repos.getContent({ ...where, path: REPOSITORY_CONFIG_PATH });
  const file = (await orNull(request, [404]))?.data;
  return file !== undefined && "content" in file ? Buffer.from(file.content, "base64").toString() : null;
}

function lanesVerdict(settings: RepositoryConfig, config: OperatorConfig): Verdict {
  const known = Object.entries(config.lanes).flatMap(([name, lane]) => [name, ...lane.aliases]);
  const unknown = listLaneReferences(settings).find(({ lane }) => findLaneName(config, lane) === null)?.lane;
  if (unknown === undefined) return ok("It is valid.");
  const fix = known.length === 0 ? "Add the lane to laneway.yml." : suggestion(unknown, known);
  return failed(`It names the lane "${unknown}", which laneway.yml does not have.`, fix);
}

async function labelsVerdict(
  { client, where, config }: Subject,
  { labels }: RepositoryConfig,
  fix: string,
): Promise<Verdict> {
  const existing = await client.paginate(client.issues.listLabelsForRepo, { ...where, per_page: 100 });
  const laneLabels = Object.keys(config.lanes).map((lane) => labels.lanePrefix + lane);
  const wanted = [...COLUMNS.map((column) => labels[column]), ...laneLabels];
  const missing = wanted.filter((name) => !existing.some((label) => sameName(label.name, name)));
  return missing.length === 0 ? ok("All are there.") : warning(`Missing: ${missing.join(", ")}.`, fix);
}

function fillExample(template: string, word: string): string {
  return template.replaceAll("{number}", "1").replace(/\{\w+\}/g, word);
}

async function readBotEmail({ client, bot }: Subject): Promise<string> {
  const { id, html_url: page } = (await client.users.getByUsername({ username: bot })).data;
  return `${id}+${bot}@users.noreply.${new URL(page).hostname}`;
}

async function branchesVerdict(subject: Subject, settings: RepositoryConfig): Promise<Verdict> {
  const { client, where, config, defaultBranch } = subject;
  const base = settings.base ?? defaultBranch;
  if ((await orNull(client.repos.getBranch({ ...where, branch: base }), [404])) === null) {
    return failed(`There is no branch ${base} to start from.`, `Push it, or set "base" in ${REPOSITORY_CONFIG_PATH}.`);
  }

  const branch = fillExample(settings.branch, "example");
  const example = {
    branch,
    base,
    message: `${fillExample(settings.commitMessage, "Example")}\n\nRefs: #1`,
    email: config.committer?.email ?? (await readBotEmail(subject)),
    signed: config.signing !== undefined,
  };
  return rulesVerdict(example, await readRules(client, where, branch), await readRules(client, where, base));
}

export async function* examineRepository(subject: Subject): AsyncGenerator<Finding> {
  const name = `${subject.where.owner}/${subject.where.repo}`;
  const boardInit = `Run "laneway board init ${name}".`;
  let settings = DEFAULT_REPOSITORY_CONFIG;

  yield await examine(`${name} config`, ASK_AGAIN, async () => {
    const text = await readConfigText(subject);
    if (text === null) return ok(`There is no ${REPOSITORY_CONFIG_PATH}, so the defaults apply.`);
    const parsed = parseRepositoryConfig(text);
    if ("problem" in parsed) return failed(parsed.problem, `Correct the file on ${subject.defaultBranch}.`);
    settings = parsed.config;
    return lanesVerdict(settings, subject.config);
  });
  yield examine(`${name} labels`, ASK_AGAIN, () => labelsVerdict(subject, settings, boardInit));
  yield examine(`${name} branches`, ASK_AGAIN, () => branchesVerdict(subject, settings));

  const commands = listCommands(settings);
  if (commands.length > 0) {
    yield examine(`${name} commands`, "Fix the sandbox first.", () => commandsVerdict(subject, name, commands));
  }

  const { project: url, columns } = settings;
  if (url === undefined) return;
  yield examine(`${name} project`, ASK_AGAIN, () => projectVerdict({ ...subject, url, columns }, boardInit));
}
