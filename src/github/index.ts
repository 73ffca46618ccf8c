import type { Priority, PullRequestDraft, Receipt, Write } from "../board/model/effect.ts";
import type { Identity } from "../board/model/git.ts";
import type { RepositoryRef } from "../board/model/repository.ts";
import type { OwnIssue } from "../board/model/schedule.ts";
import type {
  CiResult,
  DeliveredMove,
  ExternalView,
  IssueMention,
  ProjectView,
  Relative,
  Snapshot,
} from "../board/model/snapshot.ts";
import { clock } from "../clock.ts";
import { Projects } from "./projects/projects.ts";
import { canWrite, readBotIdentity } from "./reading/accounts.ts";
import { type Attachment, readAttachments } from "./reading/attachments.ts";
import { type Reading, readCard } from "./reading/card.ts";
import { readCiOutput } from "./reading/ci.ts";
import { isProtected, readExternal, readPushes } from "./reading/external.ts";
import { readConfigText } from "./reading/files.ts";
import { listOwnIssues } from "./reading/own-issues.ts";
import { type LinkCounts, readRelatives } from "./reading/relatives.ts";
import { type Bookmark, type Changes, scanRepository } from "./scanning/changes.ts";
import { Installations, type InstalledRepository } from "./scanning/installations.ts";
import { probeCards } from "./scanning/probe.ts";
import { type Allowance, type Connection, type ConnectionSettings, openConnection } from "./transport/connection.ts";
import type { AppBot } from "./transport/repository-api.ts";
import { hasOpenPullRequest, openPullRequest } from "./writing/pull-request.ts";
import { findCreation, GRAPHQL_WRITES, sendWrite } from "./writing/write.ts";

export { createProbotFor } from "./probot.ts";
export { CARDS_PER_PROBE } from "./scanning/probe.ts";
export { GitHubRefusal } from "./transport/errors.ts";
export type { Allowance, Attachment, Bookmark, Changes, InstalledRepository, LinkCounts, Reading };

export async function connectGitHub(settings: ConnectionSettings): Promise<GitHub> {
  return new GitHub(await openConnection(settings), settings.config.github);
}

/** Everything that the running App asks of GitHub. */
export class GitHub {
  readonly self: AppBot;
  readonly #connection: Connection;
  readonly #installations: Installations;
  readonly #projects: Projects;
  readonly #pace: { readLag: number };
  #identity: Identity | undefined;

  constructor(connection: Connection, pace: { readLag: number }) {
    this.self = connection.self;
    this.#connection = connection;
    this.#installations = new Installations(connection);
    this.#projects = new Projects(connection);
    this.#pace = pace;
  }

  /** The issue, the card's pull request and the repository's config, in one request where they fit. */
  read(repository: RepositoryRef, issue: number, pullRequest: number | null): Promise<Reading> {
    return readCard(this.#connection.api(repository), issue, pullRequest);
  }

  /** The same for a pull request that belongs to no card. */
  readExternal(repository: RepositoryRef, number: number): Promise<Reading> {
    return readExternal(this.#connection.api(repository), number);
  }

  isProtected(repository: RepositoryRef, branch: string): Promise<boolean> {
    return isProtected(this.#connection.api(repository), branch);
  }

  /** The latest pushes to the branch of a fork, newest first. */
  pushes(repository: RepositoryRef, external: ExternalView): Promise<ExternalView["pushes"]> {
    return readPushes(this.#connection.api(repository), external);
  }

  canWrite(repository: RepositoryRef, login: string): Promise<boolean> {
    return canWrite(this.#connection.api(repository), login);
  }

  /**
   * Blockers, sub-issues and the mentioned issues. A server without those routes has only the last. A list that
   * `counts` shows to be empty is not asked for.
   */
  relatives(
    repository: RepositoryRef,
    issue: number,
    mentions: IssueMention[],
    counts: LinkCounts = {},
  ): Promise<Relative[]> {
    return readRelatives(this.#connection.api(repository), issue, mentions, counts);
  }

  /** `delivered` is what webhooks have said of the issue's items. */
  project(
    repository: RepositoryRef,
    projectUrl: string,
    issueNodeId: string,
    delivered: DeliveredMove[] = [],
  ): Promise<ProjectView> {
    return this.#projects.view(repository, projectUrl, issueNodeId, delivered);
  }

  /** A failed check's log, or what else it reported. */
  ciOutput(repository: RepositoryRef, result: CiResult): Promise<string> {
    return readCiOutput(this.#connection.api(repository), result);
  }

  /** Downloads the images at these addresses that the issue or these other posts show, from GitHub's hosts only. */
  attachments(
    repository: RepositoryRef,
    issue: number,
    urls: string[],
    postKeys: string[] = [],
  ): Promise<Attachment[]> {
    return readAttachments(this.#connection.api(repository), issue, urls, postKeys);
  }

  /** The App's bot, as an author of commits. */
  async identity(repository: RepositoryRef): Promise<Identity> {
    this.#identity ??= await readBotIdentity(this.#connection.api(repository));
    return this.#identity;
  }

  /** How many milliseconds until the installation's allowance has room for a write of this priority. */
  delay(installationId: number, priority: Priority, write?: Write): number {
    const resource = write && GRAPHQL_WRITES.includes(write.type) ? "graphql" : "rest";
    return this.#connection.installation(installationId).writes.delay(priority, resource);
  }

  /** The types of write that cannot be sent until GraphQL's allowance is back. The others can go meanwhile. */
  listHeldWrites(installationId: number): Write["type"][] {
    const { limits } = this.#connection.installation(installationId);
    return limits.exhaustedUntil("graphql") > clock.now() ? GRAPHQL_WRITES : [];
  }

  /** False once what is left of the hour's allowance is kept for orders and handoffs. */
  hasRoomForBackground(installationId: number): boolean {
    const { limits } = this.#connection.installation(installationId);
    return limits.hasRoomFor("background", "graphql") && limits.hasRoomFor("background", "rest");
  }

  /** Sends it once, in its turn. Removing what is gone and linking what is linked both succeed. */
  write(repository: RepositoryRef, write: Write, priority: Priority): Promise<Receipt> {
    if (write.type === "show-on-project") return this.#projects.show(repository, write, priority);
    return sendWrite(this.#connection.api(repository), write, priority);
  }

  /** Looks for what an earlier try of this creation may have made. */
  find(repository: RepositoryRef, write: Write): Promise<Receipt | null> {
    return findCreation(this.#connection.api(repository), write);
  }

  /** The issues that the App has opened, newest first, as far as the one that `isLast`. */
  ownIssues(repository: RepositoryRef, isLast: (issue: OwnIssue) => boolean): Promise<OwnIssue[]> {
    return listOwnIssues(this.#connection.api(repository), isLast);
  }

  /** Opens the branch's pull request or updates the open one. Safe to repeat. */
  openPullRequest(
    repository: RepositoryRef,
    draft: PullRequestDraft,
    signal?: AbortSignal,
  ): Promise<{ number: number; draft: boolean }> {
    return openPullRequest(this.#connection.api(repository, signal), draft);
  }

  /** Whether one comes from the branch, or is based on it. */
  hasOpenPullRequest(repository: RepositoryRef, branch: string): Promise<boolean> {
    return hasOpenPullRequest(this.#connection.api(repository), branch);
  }

  installations(): Promise<{ id: number; suspended: boolean }[]> {
    return this.#installations.list();
  }

  repositories(installationId: number): Promise<InstalledRepository[]> {
    return this.#installations.repositories(installationId);
  }

  configText(repository: RepositoryRef): Promise<string | null> {
    return readConfigText(this.#connection.api(repository));
  }

  /** Issues, pull requests and comments that changed since the bookmark; with none, all that are open. */
  changes(repository: InstalledRepository, bookmark: Bookmark): Promise<Changes> {
    return scanRepository(this.#connection.api(repository), repository, bookmark, this.#pace.readLag);
  }

  /** One page of a rolling scan: a `project-item` notice for each issue whose item differs from the last pass. */
  projectChanges(repository: RepositoryRef, projectUrl: string, bookmark: Bookmark): Promise<Changes> {
    return this.#projects.changes(repository, projectUrl, bookmark);
  }

  /** Which of these cards' last reads are out of date, in ways that the feeds do not show. It is one query. */
  probe(installationId: number, snapshots: Snapshot[]): Promise<Snapshot[]> {
    return probeCards(this.#connection.installation(installationId), snapshots);
  }

  /** The issue behind a project item; null for drafts, pull requests and what the App cannot see. */
  locate(installationId: number, contentNodeId: string): Promise<{ repositoryId: number; number: number } | null> {
    return this.#projects.locate(installationId, contentNodeId);
  }

  /** A token for git that opens only this repository. `rejected` is one that git has just been refused with. */
  gitTokens({ installationId, id }: RepositoryRef, access: "read" | "write", rejected?: string): Promise<string> {
    return this.#connection.tokens.getForGit(installationId, id, access, rejected);
  }

  /** Without that permission, GitHub refuses a push that adds or changes a file in `.github/workflows`. */
  mayPushWorkflows({ installationId }: RepositoryRef): Promise<boolean> {
    return this.#connection.tokens.mayPushWorkflows(installationId);
  }

  allowances(): Allowance[] {
    return this.#connection.allowances();
  }

  /** When GitHub last answered, if a request has failed since. */
  unreachableSince(): number | null {
    return this.#connection.reachability.unreachableSince;
  }

  /** Rejects the requests that are waiting for their turn, and any later ones, so that the process can end. */
  close(): void {
    this.#connection.close();
  }
}
