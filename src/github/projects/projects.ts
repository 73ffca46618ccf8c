import type { Priority, Receipt } from "../../board/model/effect.ts";
import type { Notice } from "../../board/model/notice.ts";
import type { RepositoryRef } from "../../board/model/repository.ts";
import type { DeliveredMove, ProjectView } from "../../board/model/snapshot.ts";
import type { Bookmark, Changes } from "../scanning/changes.ts";
import type { Client } from "../transport/client.ts";
import type { Connection } from "../transport/connection.ts";
import { GitHubRefusal, GraphqlRefusal, isRefusal, unlessRefused } from "../transport/errors.ts";
import { readItem } from "./item.ts";
import {
  findProjectClient,
  findStatusField,
  isManaged,
  layoutQuery,
  type ProjectAddress,
  type ProjectLayout,
  parseProjectUrl,
} from "./layout.ts";
import { type IssueLocation, locateQuery, scanProject } from "./scan.ts";
import { type ItemUpdate, updateItem } from "./update.ts";

type Cause = (ProjectView & { reachable: false })["cause"];

const ADVICE: Record<Cause, string> = {
  personal:
    "It belongs to a personal account, whose projects an App cannot reach. Set PROJECTS_TOKEN to a classic token with the project and repo scopes.",
  permission:
    "The App needs write access to the organization's projects. An owner grants that in the installation's settings.",
  "not-found": "Check the address, and that the App has write access to the organization's projects.",
  "no-status-field": "It has no single-select field named Status.",
};

function refuseProject(url: string, cause: Cause): GitHubRefusal {
  return new GitHubRefusal(cause === "not-found" ? 404 : 403, `The project ${url} cannot be used. ${ADVICE[cause]}`);
}

/** Why GitHub would not show the project. Any other error is thrown on. */
function toCause(error: unknown, { personal }: ProjectAddress): Cause {
  if (error instanceof GraphqlRefusal && error.field === "issue" && error.status === 404) {
    throw new Error(`GitHub does not show the issue at present: ${error.message}`);
  }
  if (isRefusal(error, 403)) return personal ? "personal" : "permission";
  if (isRefusal(error, 404)) return "not-found";
  throw error;
}

/** GitHub Projects as a second view of the board. */
export class Projects {
  /** As last seen, by address, so that a move needs no look-up first. */
  readonly #layouts = new Map<string, ProjectLayout>();
  /** What the latest page of a scan found, since `locate` is asked about each of them next. */
  #scanned = new Map<string, IssueLocation>();

  constructor(private readonly connection: Connection) {}

  async view(
    { installationId }: RepositoryRef,
    url: string,
    issueNodeId: string,
    delivered: DeliveredMove[],
  ): Promise<ProjectView> {
    const address = parseProjectUrl(url);
    if (!address) return { reachable: false, cause: "not-found" };
    const client = findProjectClient(this.connection, installationId, address.personal);
    if (!client) return { reachable: false, cause: "personal" };

    const found = await readItem(client, this.connection.self, address, issueNodeId, delivered).catch((error) =>
      toCause(error, address),
    );
    if (found === null || typeof found === "string") return { reachable: false, cause: found ?? "not-found" };
    const { layout, item } = found;
    this.#layouts.set(url, layout);
    const options = findStatusField(layout)?.options.map(({ name }) => name);
    if (!options) return { reachable: false, cause: "no-status-field" };
    return { reachable: true, options, madeByLaneway: isManaged(layout), item };
  }

  async show({ installationId }: RepositoryRef, update: ItemUpdate, priority: Priority): Promise<Receipt> {
    const { client } = this.resolve(installationId, update.project);
    const known = this.#layouts.get(update.project) ?? (await this.layout(installationId, update.project));
    const itemId = await unlessRefused(updateItem(client, known, update, priority), 404, 422);
    if (itemId) return { itemId };
    // Ids go stale: people edit columns, and remove items.
    const fresh = await this.layout(installationId, update.project);
    return { itemId: await updateItem(client, fresh, { ...update, itemId: null }, priority) };
  }

  async changes({ installationId }: RepositoryRef, url: string, bookmark: Bookmark): Promise<Changes> {
    const { client, address } = this.resolve(installationId, url);
    if (!client.limits.hasRoomFor("background", "graphql")) return { notices: [], bookmark };
    const scan = await scanProject(client, address, bookmark);
    this.#scanned = new Map(scan.changed.map((issue) => [issue.id, issue]));
    const notices = scan.changed.map(
      ({ id }): Notice => ({ subject: "project-item", installationId, contentNodeId: id }),
    );
    return { notices, bookmark: scan.bookmark };
  }

  async locate(installationId: number, id: string): Promise<{ repositoryId: number; number: number } | null> {
    const client = this.connection.installation(installationId);
    const issue = this.#scanned.get(id) ?? (await unlessRefused(client.graphql(locateQuery, { id }), 403, 404));
    return issue && { repositoryId: issue.repository.databaseId, number: issue.number };
  }

  async layout(installationId: number, url: string): Promise<ProjectLayout> {
    const { client, address } = this.resolve(installationId, url);
    const { login, number } = address;
    const layout = await client.graphql(layoutQuery, { login, number }).catch((error) => toCause(error, address));
    if (layout === null || typeof layout === "string") throw refuseProject(url, layout ?? "not-found");
    this.#layouts.set(url, layout);
    return layout;
  }

  resolve(installationId: number, url: string): { client: Client; address: ProjectAddress } {
    const address = parseProjectUrl(url);
    if (!address) throw refuseProject(url, "not-found");
    const client = findProjectClient(this.connection, installationId, address.personal);
    if (!client) throw refuseProject(url, "personal");
    return { client, address };
  }
}
