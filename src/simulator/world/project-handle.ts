import { addItem, deleteItem, setArchived, setValue } from "../actions/project-items.ts";
import { createProject } from "../actions/projects.ts";
import { projectPage } from "../json/projects.ts";
import { sameName } from "../state/accounts.ts";
import { found } from "../state/errors.ts";
import type { Hub } from "../state/hub.ts";
import { nodeId } from "../state/nodes.ts";
import {
  optionOf,
  type Project,
  type ProjectField,
  type ProjectItem,
  statusField,
  type WorkflowName,
} from "../state/projects.ts";
import { accountNamed, actingAs, HOME, issueNamed, type Where, type Who } from "./names.ts";

export interface ProjectOptions {
  /** An organization or a person; `acme` if left out. */
  owner?: string;
  title?: string;
  /** The options of Status; GitHub's Todo, In Progress and Done if left out. */
  columns?: string[];
}

/** A project as a person uses it in the browser. Issues go by number. */
export class ProjectHandle {
  readonly id: string;
  readonly number: number;
  readonly url: string;

  constructor(
    private readonly hub: Hub,
    private readonly project: Project,
  ) {
    this.id = nodeId(project);
    this.number = project.number;
    this.url = projectPage(project);
  }

  static create(hub: Hub, { owner = HOME.owner, title = "Board", columns }: ProjectOptions): ProjectHandle {
    return new ProjectHandle(hub, createProject(actingAs(hub), accountNamed(hub, owner), title, columns));
  }

  columns(): string[] {
    return this.#status().options.map((option) => option.name);
  }

  /** What the issue's item shows in a field, if it has an item and a value. */
  value(issue: number, options: Where & { field?: string } = {}): string | number | undefined {
    const held = this.#item(issue, options)?.values.find(({ field }) => field.name === (options.field ?? "Status"));
    return held && (optionOf(held)?.name ?? held.value);
  }

  /** Puts the issue in a column, or in none, adding it to the project if need be. */
  drag(issue: number, column: string | null, options: Where & Who = {}): void {
    const acting = actingAs(this.hub, options);
    const item = addItem(acting, this.project, issueNamed(this.hub, issue, options));
    setValue(acting, item, this.#status(), column === null ? null : this.#optionId(column));
  }

  archive(issue: number, options: Where & Who = {}): void {
    setArchived(actingAs(this.hub, options), found(this.#item(issue, options), "The issue has no item."), true);
  }

  remove(issue: number, options: Where & Who = {}): void {
    deleteItem(actingAs(this.hub, options), found(this.#item(issue, options), "The issue has no item."));
  }

  /** Turns a built-in workflow on for a column, or off. */
  setWorkflow(name: WorkflowName, column: string | false): void {
    const workflow = found(this.project.workflows.find((candidate) => candidate.name === name));
    workflow.enabled = column !== false;
    if (column !== false) workflow.optionId = this.#optionId(column);
  }

  #status(): ProjectField {
    return found(statusField(this.project), "The project has no Status field.");
  }

  #optionId(column: string): string {
    return found(
      this.#status().options.find(({ name }) => sameName(name, column)),
      `The project has no column ${column}.`,
    ).id;
  }

  #item(issue: number, where: Where): ProjectItem | undefined {
    return issueNamed(this.hub, issue, where).projectItems.find((item) => item.project === this.project);
  }
}
