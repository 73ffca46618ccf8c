import { type ConnectionSettings, openConnection } from "../transport/connection.ts";
import { applyPlan } from "./apply.ts";
import { planBoard, type Step, warningsFor } from "./plan.ts";
import { surveySite } from "./survey.ts";

export { describeConfigLine, describeStep } from "./plan.ts";

export interface BoardRequest {
  /** `owner/name` */
  repository: string;
  lanes: string[];
  dryRun: boolean;
}

export interface BoardReport {
  repository: string;
  dryRun: boolean;
  /** What was done, or in a dry run what would be. */
  steps: Step[];
  project: string | null;
  /** What the repository's config still needs, to use the project. */
  configLine: string | null;
  warnings: string[];
}

/** Gives a repository the labels and the project that it lacks. */
export async function initBoard(
  settings: ConnectionSettings,
  { repository, lanes, dryRun }: BoardRequest,
): Promise<BoardReport> {
  const connection = await openConnection(settings);
  const site = await surveySite(connection, repository, lanes);
  const steps = planBoard(site.survey);
  const project = await applyPlan(site, dryRun ? [] : steps);
  // A new project comes with workflows of its own.
  const isNew = site.survey.project === "none" && project !== undefined;
  const { survey } = isNew ? await surveySite(connection, repository, lanes, project) : site;
  return {
    repository: survey.fullName,
    dryRun,
    steps,
    project: project ?? null,
    configLine: project && survey.config.project === undefined ? `project: ${project}` : null,
    warnings: warningsFor(survey),
  };
}
