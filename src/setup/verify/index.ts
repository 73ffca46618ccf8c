import { z } from "zod";
import { COLUMNS } from "../../board/model/column.ts";
import type { Environment } from "../../config/environment.ts";
import type { OperatorConfig } from "../../config/operator.ts";
import { parseRepositoryConfig } from "../../config/parse.ts";
import type { RepositoryConfig } from "../../config/repository.ts";
import { messageOf } from "../../errors.ts";
import { describeMissingInstallation } from "../../github/find-repository.ts";
import { redactAll, Secrets } from "../../secrets.ts";
import { appClient, explainRefusal, orNull } from "../clients.ts";
import { readConfigText } from "../doctor/repository.ts";
import { readServerVersion } from "../server.ts";
import { API_PROBES } from "./api-probes.ts";
import { ISSUE_PROBES } from "./issue-probes.ts";
import { type Probe, type ProbeContext, type ProbeObservation, unobserved } from "./probe.ts";
import { PROJECT_PROBES } from "./project-probes.ts";
import { listReviewers, PULL_PROBES } from "./pull-probes.ts";
import { Scratch } from "./scratch.ts";

export interface VerifyRequest {
  config: OperatorConfig;
  environment: Environment;
  /** `owner/name` */
  repository: string;
  project: boolean;
  signal: AbortSignal;
  /** Rejects unless the writes that the text describes are agreed to. */
  confirm(plan: string): Promise<void>;
  tellPerson: ProbeContext["tellPerson"];
  onProbe(name: string): void;
}

export type Assumption = Pick<Probe, "name" | "assumed"> & ProbeObservation;

export interface VerifyReport {
  repository: string;
  /** Null for anything but Enterprise Server. */
  serverVersion: string | null;
  /** Nothing differed or failed, and all was closed again. */
  passed: boolean;
  interrupted: boolean;
  assumptions: Assumption[];
  /** What could not be closed, and why. */
  leftOpen: string[];
}

const CARDS = `query ($owner: String!, $repo: String!, $labels: [String!], $hasProject: Boolean!) {
  repository(owner: $owner, name: $repo) {
    labelled: issues(first: 1, labels: $labels) { nodes { number } }
    open: issues(last: 100, states: [OPEN]) @include(if: $hasProject) {
      nodes { number projectItems(first: 20) { nodes { project { url } } } }
    }
  }
}`;
const numbered = z.object({ number: z.int() });
const items = z.object({ nodes: z.array(z.object({ project: z.object({ url: z.string() }) }).nullable()) });
const cards = z.object({
  repository: z.object({
    labelled: z.object({ nodes: z.array(numbered) }),
    open: z.object({ nodes: z.array(numbered.extend({ projectItems: items })) }).optional(),
  }),
});

async function openScratch({ config, environment, repository, signal }: VerifyRequest): Promise<Scratch> {
  const [owner = "", repo = ""] = repository.split("/");
  const app = appClient(environment);
  await app.apps.getAuthenticated().catch((cause: unknown) => {
    const { message, fix } = explainRefusal(cause, environment);
    throw new Error(`${message}\n${fix}`, { cause });
  });
  const installation = (await orNull(app.apps.getRepoInstallation({ owner, repo }), [404]))?.data;
  if (!installation) throw new Error(describeMissingInstallation(repository));
  const secrets = new Secrets();
  for (const secret of [environment.privateKey, environment.webhookSecret, environment.projectsToken])
    secrets.add(secret ?? "");
  return new Scratch({ config, environment, secrets, where: { owner, repo }, installation, signal });
}

/** Rejects unless the repository is fit to write in, and has no board. Resolves to its config. */
async function checkScratch(scratch: Scratch): Promise<RepositoryConfig> {
  const [client, { where }] = [await scratch.client(), scratch];
  const { full_name: name, archived, has_issues: hasIssues, default_branch: branch } = await scratch.repository();
  const instead = "Make a scratch repository with a README, install the App on it, and verify that.";
  if (archived || !hasIssues)
    throw new Error(`${name} ${archived ? "is archived" : "has issues switched off"}. ${instead}`);
  if (!(await orNull(client.repos.getBranch({ ...where, branch }), [404])))
    throw new Error(`${name} is empty. Push a commit to it.`);

  const parsed = parseRepositoryConfig(await readConfigText({ client, where }));
  if ("problem" in parsed) throw new Error(`Fix the config of ${name} first.\n${parsed.problem}`);
  const { labels: names, project } = parsed.config;
  const lanes = (await client.paginate(client.issues.listLabelsForRepo, { ...where, per_page: 100 }))
    .map((label) => label.name)
    .filter((label) => label.toLowerCase().startsWith(names.lanePrefix.toLowerCase()));
  const labels = [...COLUMNS.map((column) => names[column]), ...lanes];
  const variables = { ...where, labels, hasProject: project !== undefined };
  const { labelled, open } = (await scratch.graphql(cards, CARDS, variables)).repository;
  // A card that was only dragged onto the project may have no label yet.
  const isOnBoard = (item: { project: { url: string } } | null): boolean =>
    `${project}/`.startsWith(`${item?.project.url}/`);
  const card = labelled.nodes[0] ?? open?.nodes.find(({ projectItems }) => projectItems.nodes.some(isOnBoard));
  if (card) throw new Error(`${name} has cards, such as #${card.number}. ${instead}`);
  return parsed.config;
}

function describePlan({ repository, project }: VerifyRequest, config: RepositoryConfig): string {
  const { people, teams } = listReviewers(config);
  const reviewers = [...people.slice(0, 1), ...teams.slice(0, 1)].join(" and ");
  return [
    `In ${repository}, as the App, this will:`,
    "  open two issues and a pull request, which may start its CI and notify its watchers",
    "  make a branch with one commit, a label, comments and a check run",
    ...(reviewers ? [`  ask ${reviewers} to review the pull request`] : []),
    ...(project ? ["  make a project, and move an issue on it"] : []),
    "It then deletes the branch and the label, and closes the rest. It runs no model, and merges nothing.",
  ].join("\n");
}

async function runProbe({ name, assumed, observe }: Probe, context: ProbeContext): Promise<Assumption> {
  try {
    return { name, assumed, ...(await observe(context)) };
  } catch (error) {
    return { name, assumed, status: "failed", observed: messageOf(error) };
  }
}

/** Tries what Laneway assumes of GitHub. Whatever happens, it closes what it opened. */
export async function verify(request: VerifyRequest): Promise<VerifyReport> {
  const { config, environment, repository, signal, tellPerson } = request;
  const scratch = await openScratch(request);
  const repositoryConfig = await checkScratch(scratch);
  const serverVersion = await readServerVersion(environment.apiUrl);
  await request.confirm(describePlan(request, repositoryConfig));

  const skipped = PROJECT_PROBES.map((probe) => ({ ...probe, observe: () => unobserved("Give --project to try it.") }));
  const context = { scratch, repositoryConfig, lagMs: config.github.readLag, tellPerson };
  const assumptions: Assumption[] = [];
  for (const probe of [
    ...API_PROBES,
    ...ISSUE_PROBES,
    ...PULL_PROBES,
    ...(request.project ? PROJECT_PROBES : skipped),
  ]) {
    request.onProbe(probe.name);
    const assumption = await runProbe(probe, context);
    if (signal.aborted) break;
    assumptions.push(assumption);
  }
  const interrupted = signal.aborted;
  const leftOpen = await scratch.close();
  const sound = assumptions.every(({ status }) => status === "holds" || status === "unobserved");
  const passed = sound && !interrupted && leftOpen.length === 0;
  return redactAll({ repository, serverVersion, passed, interrupted, assumptions, leftOpen }, scratch.settings.secrets);
}
