import type { Octokit } from "@octokit/rest";
import { COLUMNS, sameName } from "../../board/model/column.ts";
import type { Environment } from "../../config/environment.ts";
import type { OperatorConfig } from "../../config/operator.ts";
import { parseRepositoryConfig } from "../../config/parse.ts";
import { DEFAULT_REPOSITORY_CONFIG, REPOSITORY_CONFIG_PATH, type RepositoryConfig } from "../../config/repository.ts";
import { suggestion } from "../../config/suggest.ts";
import { orNull } from "../clients.ts";
import { ASK_AGAIN, examine, type Finding, failed, ok, type Verdict, warning } from "./finding.ts";
import { projectVerdict } from "./project.ts";

export interface Subject {
  client: Octokit;
  where: { owner: string; repo: string };
  defaultBranch: string;
  config: OperatorConfig;
  environment: Environment;
}

/** The rules under which a branch cannot be made, or pushed to a second time. */
const BLOCKING_RULES = ["creation", "update", "pull_request", "required_status_checks"];

async function readConfigText({ client, where }: Subject): Promise<string | null> {
  const request = client.repos.getContent({ ...where, path: REPOSITORY_CONFIG_PATH });
  const file = (await orNull(request, [404]))?.data;
  return file !== undefined && "content" in file ? Buffer.from(file.content, "base64").toString() : null;
}

function lanesVerdict(settings: RepositoryConfig, { lanes }: OperatorConfig): Verdict {
  const known = Object.entries(lanes).flatMap(([name, lane]) => [name, ...lane.aliases]);
  const named = [settings.defaultLane, settings.reviewLane, ...settings.routes.map((route) => route.lane)];
  const unknown = named.find((name) => name !== undefined && !known.includes(name));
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

async function branchesVerdict(
  { client, where, config, defaultBranch }: Subject,
  settings: RepositoryConfig,
): Promise<Verdict> {
  const base = settings.base ?? defaultBranch;
  if ((await orNull(client.repos.getBranch({ ...where, branch: base }), [404])) === null) {
    return failed(`There is no branch ${base} to start from.`, `Push it, or set "base" in ${REPOSITORY_CONFIG_PATH}.`);
  }

  const branch = settings.branch.replaceAll("{number}", "1").replace(/\{\w+\}/g, "example");
  // A plan or a server without rulesets refuses the question.
  const reply = await orNull(client.repos.getBranchRules({ ...where, branch, per_page: 100 }), [403, 404]);
  const rules = reply?.data.map((rule): string => rule.type) ?? [];
  const blocking = rules.filter((rule) => BLOCKING_RULES.includes(rule));
  // These are only warnings, since GitHub lists a rule even where the App may bypass it.
  if (blocking.length > 0) {
    const fix = 'Leave such branches out of the ruleset, let the App bypass it, or change "branch".';
    return warning(`Rules will refuse pushes to ${branch}: ${blocking.join(", ")}.`, fix);
  }
  if (rules.includes("required_signatures") && config.signing === undefined) {
    return warning(`Commits on ${branch} must be signed.`, 'Set "signing" and "committer" in laneway.yml.');
  }
  return ok(`No ruleset stands in the way of ${branch}.`);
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

  const { project: url, columns } = settings;
  if (url === undefined) return;
  yield examine(`${name} project`, ASK_AGAIN, () => projectVerdict({ ...subject, url, columns }, boardInit));
}
