import { COLUMNS, type Column, sameName } from "../../board/model/column.ts";
import { REPOSITORY_CONFIG_PATH, type RepositoryConfig } from "../../config/repository.ts";
import { findStatusField, isManaged, LANE_FIELD, type ProjectLayout, PULL_REQUEST_FIELD } from "../projects/layout.ts";

const COLUMN_STYLES: Record<Column, { hex: string; color: string; description: string }> = {
  backlog: { hex: "d0d7de", color: "GRAY", description: "On the board, not approved to run" },
  waiting: { hex: "fbca04", color: "YELLOW", description: "Approved; a blocker or sub-issue is not done" },
  ready: { hex: "0969da", color: "BLUE", description: "Approved; queued for its lane" },
  running: { hex: "fb8f44", color: "ORANGE", description: "A run is live" },
  review: { hex: "8250df", color: "PURPLE", description: "Handed off; waiting for a person's review" },
  blocked: { hex: "cf222e", color: "RED", description: "Needs a person" },
  done: { hex: "1a7f37", color: "GREEN", description: "A person merged it or accepted it" },
};

const LANE_HEX = "bfdadc";

/** What a repository has today. */
export interface BoardState {
  fullName: string;
  config: RepositoryConfig;
  lanes: string[];
  labels: string[];
  /** The configured project, or one that an earlier `board init` made. `out-of-reach` where none can be made. */
  project: ExistingProject | "none" | "out-of-reach";
  server: ServerAbilities;
}

/** What Enterprise Server's API may be too old for. */
export interface ServerAbilities {
  createsViews: boolean;
  editsColumns: boolean;
  /** Whether an option can be sent with its id. Without that, editing the columns clears every item's status. */
  keepsColumns: boolean;
}

export interface ExistingProject {
  layout: ProjectLayout;
  hasBoardView: boolean;
  /** The names of the enabled ones. Null where GitHub would not list them. */
  workflows: string[] | null;
}

export interface NewColumn {
  name: string;
  color: string;
  description: string;
}

export type ProjectStep =
  | { type: "mark-project" }
  /** `replace` drops GitHub's default columns, and is only ever for a project that has just been created. */
  | { type: "add-columns"; columns: NewColumn[]; replace: boolean }
  | { type: "add-field"; name: string }
  | { type: "add-board-view" };

export type BoardStep =
  | { type: "create-label"; name: string; color: string; description: string }
  | { type: "create-project"; title: string }
  | ProjectStep;

export function formatProjectTitle(fullName: string): string {
  return `Laneway: ${fullName}`;
}

function findMissing<T extends { name: string }>(wanted: T[], present: string[]): T[] {
  return wanted.filter(({ name }) => !present.some((other) => sameName(other, name)));
}

function planLabels({ config, lanes, labels }: BoardState): BoardStep[] {
  const forColumns = COLUMNS.map((column) => {
    const { hex, description } = COLUMN_STYLES[column];
    return { name: config.labels[column], color: hex, description };
  });
  const forLanes = lanes.map((lane) => ({
    name: `${config.labels.lanePrefix}${lane}`,
    color: LANE_HEX,
    description: `Give this issue to the ${lane} lane`,
  }));
  return findMissing([...forColumns, ...forLanes], labels).map((label) => ({ type: "create-label", ...label }));
}

function planColumns(config: RepositoryConfig, layout: ProjectLayout | null): BoardStep[] {
  const wanted = COLUMNS.map((column) => {
    const { color, description } = COLUMN_STYLES[column];
    return { name: config.columns[column], color, description };
  });
  const present = (layout && findStatusField(layout)?.options) ?? [];
  const columns = findMissing(
    wanted,
    present.map(({ name }) => name),
  );
  return columns.length === 0 ? [] : [{ type: "add-columns", columns, replace: layout === null }];
}

/** Everything that the project lacks, whether or not this server's API can add it. */
function planProject({ fullName, config, project: found }: BoardState): BoardStep[] {
  if (found === "out-of-reach") return [];
  const project = found === "none" ? null : found;
  const layout = project?.layout ?? null;
  // A project that the repository names may be a team's own, whose description and views are theirs.
  const ours = config.project === undefined;
  const fields = findMissing(
    [{ name: LANE_FIELD }, { name: PULL_REQUEST_FIELD }],
    layout?.fields.map(({ name }) => name) ?? [],
  );

  const steps: BoardStep[] = [];
  if (!layout) steps.push({ type: "create-project", title: formatProjectTitle(fullName) });
  if (ours && !(layout && isManaged(layout))) steps.push({ type: "mark-project" });
  steps.push(...planColumns(config, layout), ...fields.map(({ name }): BoardStep => ({ type: "add-field", name })));
  if (ours && !project?.hasBoardView) steps.push({ type: "add-board-view" });
  return steps;
}

function canApply(step: BoardStep, { server, project }: BoardState): boolean {
  if (step.type === "add-board-view") return server.createsViews;
  if (step.type !== "add-columns") return true;
  if (typeof project === "string") return server.editsColumns;
  return server.keepsColumns || !findStatusField(project.layout);
}

/** Only what is missing, so a second plan after the first was carried out is empty. */
export function planBoard(board: BoardState): BoardStep[] {
  return [...planLabels(board), ...planProject(board).filter((step) => canApply(step, board))];
}

export function listWarnings(board: BoardState): string[] {
  const page = typeof board.project === "string" ? "the project's page" : board.project.layout.url;
  const byHand = planProject(board)
    .filter((step) => !canApply(step, board))
    .map((step) => `This server's API is too old for one step. Do it by hand at ${page}: ${describeStep(step)}.`);
  return [...byHand, ...listProjectWarnings(board)];
}

function listProjectWarnings({ project, fullName }: BoardState): string[] {
  if (project === "none") return [];
  if (project === "out-of-reach") {
    const fix = "Set PROJECTS_TOKEN to a classic token with the project and repo scopes, and run this again.";
    return [
      `${fullName} belongs to a personal account, whose projects an App cannot reach. The labels work without a project. ${fix}`,
    ];
  }
  const advice = `Laneway does not act on the moves that they make. Switch them off at ${project.layout.url}/workflows`;
  if (project.workflows === null) return [`GitHub would not list the project's built-in workflows. ${advice}`];
  if (project.workflows.length === 0) return [];
  return [`These built-in workflows are on, and may move cards: ${project.workflows.join(", ")}. ${advice}`];
}

export function describeStep(step: BoardStep): string {
  switch (step.type) {
    case "create-label":
      return `Create the label "${step.name}"`;
    case "create-project":
      return `Create the project "${step.title}"`;
    case "mark-project":
      return "Mark the project as Laneway's in its description";
    case "add-columns":
      return `Add the columns ${step.columns.map(({ name }) => `"${name}"`).join(", ")}`;
    case "add-field":
      return `Add the field "${step.name}"`;
    case "add-board-view":
      return "Add a board view";
  }
}

export function describeConfigLine(line: string): string {
  return `Add this line to ${REPOSITORY_CONFIG_PATH} on the default branch:\n\n  ${line}`;
}
