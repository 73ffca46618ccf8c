import type { Card } from "../board/model/card.ts";
import type { Notice } from "../board/model/notice.ts";
import { hasOnBase } from "../board/model/pull-request.ts";
import type { Repository } from "../board/model/repository.ts";
import type { PullRequestView } from "../board/model/snapshot.ts";
import { isLanewayLabel } from "../board/orders/from-labels.ts";
import { mayHoldCommand } from "../board/orders/parse-command.ts";
import { clock } from "../clock.ts";
import { serves } from "../config/operator.ts";
import { messageOf } from "../errors.ts";
import { WATCHED_COLUMNS } from "../store/cards.ts";
import type { Store } from "../store/index.ts";
import { hastenRetries } from "./problems.ts";
import { rememberConfig, rememberRepository } from "./repositories.ts";
import type { Needs } from "./services.ts";
import { type ProjectItemSubject, requestRead, type Task } from "./tasks.ts";

/** Durably marks the cards that a notice may concern. It reads nothing from GitHub. */
export function takeNotice({ store, config, github }: Needs<"github">, notice: Notice): Task[] {
  if (notice.subject === "installations") {
    // A repository may have been unarchived, or a permission accepted.
    hastenRetries(store, store.problems.all());
    return [{ type: "sweep" }];
  }
  if (notice.subject === "project-item") {
    const { installationId, contentNodeId, move } = notice;
    if (move && hasProject(store, installationId)) store.moves.add(contentNodeId, move);
    const item: ProjectItemSubject = { kind: "project-item", installationId, contentNodeId };
    store.dirty.mark(item);
    return [{ type: "locate", item }];
  }
  if (!serves(config, notice.repository.fullName)) return [];

  // A late webhook can carry an old name, so only the sweep changes what is known.
  const known = store.repositories.get(notice.repository.id);
  const isOutdated = known && (!known.installed || known.fullName !== notice.repository.fullName);
  const sweep: Task[] = isOutdated ? [{ type: "sweep" }] : [];
  const repository = known ?? rememberRepository(store, notice.repository).repository;

  if (notice.subject === "issue") return [...sweep, ...noticeIssue(store, repository, notice, known === null)];
  // With the allowance down to its reserve, idle cards are left for the probe to find once there is more.
  const hasRoom = github.hasRoomForBackground(repository.installationId);
  const mayRead = ({ column }: Card): boolean => hasRoom || !WATCHED_COLUMNS.some((watched) => watched === column);
  if (notice.subject === "commit") return [...sweep, ...noticeCommit(store, repository, notice.sha, mayRead)];
  return [...sweep, ...noticeBranch(store, repository, notice.branch, mayRead)];
}

function noticeIssue(
  store: Store,
  repository: Repository,
  notice: Extract<Notice, { subject: "issue" }>,
  configUnread: boolean,
): Task[] {
  const id = { repositoryId: repository.id, issue: notice.number };
  const card = store.cards.byPullRequest(repository.id, notice.number) ?? store.cards.get(id);
  const mayBecomeCard =
    configUnread ||
    notice.labels.some((label) => isLanewayLabel(repository.config, label)) ||
    mayHoldCommand(notice.comment ?? "");
  // A blocker that is a card wakes its dependants when it is done, but may also be dropped, or be no card at all.
  const dependents = store.cards.dependents(id).filter((dependent) => store.cards.get(dependent)?.runId === null);
  return [
    ...(card || mayBecomeCard ? [requestRead(store, card ?? id, notice.updatedAt)] : []),
    ...dependents.map((dependent) => requestRead(store, dependent)),
  ];
}

function noticeCommit(store: Store, repository: Repository, sha: string, mayRead: (card: Card) => boolean): Task[] {
  return store.cards
    .withPullRequests(repository.id)
    .filter((card) => card.branch.headSha === sha || dependsOnCi(store.cards.snapshot(card)?.pullRequest, sha))
    .filter(mayRead)
    .map((card) => requestRead(store, card));
}

/** A repair waits for the base's result of a job that has failed on the head. */
function dependsOnCi(pullRequest: PullRequestView | null | undefined, sha: string): boolean {
  if (pullRequest?.baseSha !== sha) return pullRequest?.headSha === sha;
  return pullRequest.ci.some((job) => job.state === "failed" && hasOnBase(pullRequest, job, "pending"));
}

function noticeBranch(
  store: Store,
  repository: Repository,
  name: string | null,
  mayRead: (card: Card) => boolean,
): Task[] {
  const cards = store.cards.withPullRequests(repository.id).filter((card) => !card.pullRequest?.ended);
  const reads = cards
    .filter(({ branch }) => branch.name === name || branch.base === name)
    .filter(mayRead)
    .map((card) => requestRead(store, card));
  return cards.some(({ branch }) => branch.name === name) ? reads : [...reads, { type: "refresh-config", repository }];
}

export async function* refreshConfig(
  { store, github, log }: Needs<"github">,
  repository: Repository,
): AsyncGenerator<Task> {
  try {
    yield* rememberConfig(store, repository.id, await github.configText(repository));
    yield { type: "prepare", repository, pushedAt: clock.now() };
  } catch (error) {
    log.warn(
      { repository: repository.fullName, problem: messageOf(error) },
      "Could not read the config; the sweep will",
    );
  }
}

function hasProject(store: Store, installationId: number): boolean {
  return store.repositories.all().some((each) => each.installationId === installationId && each.config.project);
}

/** A project's events name no repository or number. If this fails the mark stays, and the sweep tries again. */
export async function* locateProjectItem(
  { store, github, closing, log }: Needs<"github" | "closing">,
  item: ProjectItemSubject,
): AsyncGenerator<Task> {
  const mark = store.dirty.get(item);
  if (!mark) return;
  try {
    const connected = hasProject(store, item.installationId);
    const issue = connected ? await github.locate(item.installationId, item.contentNodeId) : null;
    if (closing.aborted) return;
    if (issue && store.repositories.get(issue.repositoryId)?.config.project) {
      yield requestRead(store, { repositoryId: issue.repositoryId, issue: issue.number });
    }
    store.dirty.clear(mark);
  } catch (error) {
    log.warn(
      { item: item.contentNodeId, problem: messageOf(error) },
      "Could not look up a project item; will try again",
    );
  }
}
