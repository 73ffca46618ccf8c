import { stringify } from "yaml";
import { suggestRecipe } from "../../config/recipes.ts";
import { REPOSITORY_CONFIG_PATH } from "../../config/repository.ts";
import { type ConnectionSettings, openConnection } from "../transport/connection.ts";
import { applyPlan } from "./apply.ts";
import { type BoardTarget, inspectBoard } from "./inspect.ts";
import { type BoardStep, listWarnings, planBoard } from "./plan.ts";
import { readTopFiles } from "./top-files.ts";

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
  steps: BoardStep[];
  project: string | null;
  /** What the repository's config still needs, to use the project. */
  configLine: string | null;
  /** The YAML that would install and check the repository, unless its config has commands already. */
  suggestedConfig: string | null;
  warnings: string[];
}

/** Gives a repository the labels and the project that it lacks. */
export async function initBoard(
  settings: ConnectionSettings,
  { repository, lanes, dryRun }: BoardRequest,
): Promise<BoardReport> {
  const connection = await openConnection(settings);
  const target = await inspectBoard(connection, repository, lanes);
  const suggestedConfig = await suggestConfig(target);
  const steps = planBoard(target.board);
  const project = await applyPlan(target, dryRun ? [] : steps);
  // A new project comes with workflows of its own.
  const isNew = target.board.project === "none" && project !== undefined;
  const { board } = isNew ? await inspectBoard(connection, repository, lanes, project) : target;
  return {
    repository: board.fullName,
    dryRun,
    steps,
    project: project ?? null,
    configLine: project && board.config.project === undefined ? `project: ${project}` : null,
    suggestedConfig,
    warnings: listWarnings(board),
  };
}

async function suggestConfig({ board, api }: BoardTarget): Promise<string | null> {
  const { prepare, setup, checks } = board.config;
  if (prepare || setup || Object.keys(checks).length > 0) return null;
  const recipe = suggestRecipe(await readTopFiles(api));
  if (recipe === null) return null;
  return stringify(Object.keys(recipe.checks).length > 0 ? recipe : { prepare: recipe.prepare }, { lineWidth: 0 });
}

export function describeSuggestion({ repository, configLine, suggestedConfig }: BoardReport): string {
  const yaml = [configLine, suggestedConfig].join("\n").trim().replace(/^/gm, "  ");
  return [
    `This config suits the repository. Put it in ${REPOSITORY_CONFIG_PATH} on the default branch:`,
    yaml,
    `Then try it with "laneway doctor --try ${repository}".`,
  ].join("\n\n");
}
