import PQueue from "p-queue";
import { isListedBot, isTrusted, listPeople, listPosts } from "../board/model/authority.ts";
import { type Card, isExternal, newCard } from "../board/model/card.ts";
import type { Facts } from "../board/model/facts.ts";
import type { Order } from "../board/model/order.ts";
import type { CardId, Repository } from "../board/model/repository.ts";
import type { Relative, Snapshot } from "../board/model/snapshot.ts";
import { pendingRequest } from "../board/model/state.ts";
import { listPendingOrders } from "../board/orders/pending.ts";
import { stripEmailQuote } from "../board/text/mail.ts";
import { beginParsing } from "../board/text/markup.ts";
import { findDependencyMentions } from "../board/text/mentions.ts";
import { isLongText } from "../board/text/remember.ts";
import { clock } from "../clock.ts";
import type { OperatorConfig } from "../config/operator.ts";
import { messageOf } from "../errors.ts";
import type { GitHub, LinkCounts, Reading } from "../github/index.ts";
import { finishInSlices } from "../slices.ts";
import { rememberConfig } from "./repositories.ts";
import type { Needs } from "./services.ts";
import type { Task } from "./tasks.ts";

/** How long a look-up vouches for somebody's words. An order always gets a fresh one. */
const LIFETIME_MS = 5 * 60_000;
const MOST_REMEMBERED = 5000;
/** A busy issue has hundreds of people on it, and GitHub allows 100 requests at once in all. */
const LOOK_UPS_AT_ONCE = 5;

export type Observation = Exclude<Reading, { kind: "issue" }> | { kind: "issue"; snapshot: Snapshot };

/** Reads all that a decision needs from GitHub. If any part cannot be read, the whole rejects. */
export class Observer {
  readonly #needs: Needs & {
    github: Pick<GitHub, "read" | "readExternal" | "isProtected" | "pushes" | "project" | "relatives">;
  };
  readonly #permissions: Permissions;

  constructor(needs: Needs<"github">) {
    this.#needs = needs;
    this.#permissions = new Permissions(needs.github);
  }

  /** A read also shows the config. What follows from a change to that is added to `tasks`, even if the rest fails. */
  async observe(known: Repository, id: CardId, tasks: Task[]): Promise<Observation> {
    const { github, store, config } = this.#needs;
    const readAt = clock.now();
    const card = store.cards.get(id) ?? newCard(id, readAt);
    const reading = await this.#read(known, card);
    if (reading.kind !== "issue") return reading;

    const { issue, pullRequest, external, defaultBranch, pullRequestTemplate, configText } = reading;
    tasks.push(...rememberConfig(store, known.id, configText));
    const repository = store.repositories.get(known.id) ?? known;
    const url = !external && repository.config.project;
    const project = url ? await github.project(repository, url, issue.nodeId, store.moves.list(issue.nodeId)) : null;
    const snapshot: Snapshot = {
      readAt,
      issue,
      pullRequest,
      ...(external && { external }),
      defaultBranch,
      pullRequestTemplate,
      project,
      writers: {},
      relatives: null,
    };

    const people = listPeople(snapshot);
    snapshot.writers = this.#permissions.remembered(repository, people);
    const facts: Facts = { card, repository, snapshot, run: null, related: {}, refusalsToday: 0, problems: [] };
    await parsePosts(facts, config);
    const orders = listOrders(facts, config);
    const ordering = new Set(orders.map((order) => order.actor.login));
    const toLookUp = people.filter((login) => ordering.has(login) || !Object.hasOwn(snapshot.writers, login));

    const [writers, relatives] = await Promise.all([
      this.#permissions.lookUp(repository, toLookUp),
      needsRelatives(facts, orders) ? this.#relatives(facts, reading.links) : null,
    ]);
    Object.assign(snapshot.writers, writers);
    await parsePosts(facts, config);
    if (external && orders.some(({ actor }) => isTrusted(actor, snapshot, config))) {
      if (external.isFork) external.pushes = await github.pushes(repository, external);
      else external.isProtected = await github.isProtected(repository, external.branch);
    }
    return { kind: "issue", snapshot: { ...snapshot, relatives } };
  }

  /** Issues and pull requests share one series of numbers, and only the first read tells which this is. */
  async #read(repository: Repository, card: Card): Promise<Reading> {
    const { github, store } = this.#needs;
    if (!isExternal(card)) {
      const reading = await github.read(repository, card.issue, card.pullRequest?.number ?? null);
      if (reading.kind !== "pull-request") return reading;
    }
    const isOfCard = store.cards.byPullRequest(repository.id, card.issue) !== null;
    return isOfCard ? { kind: "pull-request" } : github.readExternal(repository, card.issue);
  }

  /** Whether the approved body counts or the present one is the board's to say, so the mentions of both are read. */
  #relatives({ card, repository, snapshot: { issue } }: Facts, counts: LinkCounts): Promise<Relative[]> {
    const bodies = [...new Set([card.approval?.body ?? issue.body, issue.body])];
    const mentions = findDependencyMentions(bodies, repository.fullName);
    const subIssues = card.split?.issues.map(({ number }) => ({ repository: repository.fullName, number })) ?? [];
    return this.#needs.github.relatives(repository, card.issue, [...mentions, ...subIssues], counts);
  }
}

function needsRelatives({ card, snapshot }: Facts, orders: Order[]): boolean {
  if (snapshot.external) return false;
  // An order may approve a body that has been edited since. The board then asks for another read, knowing which.
  const editedAt = snapshot.issue.revisions.at(-1)?.at ?? 0;
  if (orders.some((order) => order.at <= editedAt)) return false;
  const mayBeObeyed = orders.some((order) => snapshot.writers[order.actor.login] !== false);
  const mayStart = mayBeObeyed && card.runId === null && card.pullRequest === null;
  return mayStart || pendingRequest(card.state) !== null || card.split !== null;
}

/** A decision cannot pause, so the posts that it may read are parsed beforehand, and remembered for it. */
async function parsePosts({ snapshot, repository }: Facts, config: OperatorConfig): Promise<void> {
  const read = listPosts(snapshot).filter(
    ({ author }) => isTrusted(author, snapshot, config) || isListedBot(author, repository.config.reviewBots),
  );
  await finishInSlices(parseEach(read.map(({ body }) => body).filter(isLongText)));
}

function* parseEach(bodies: string[]): Iterable<void> {
  for (const body of bodies) {
    yield* beginParsing(body);
    stripEmailQuote(body);
    yield;
  }
}

/** If this throws, the rules will too, and they say so on the card. Here it would pass for a read that keeps failing. */
function listOrders(facts: Facts, config: OperatorConfig): Order[] {
  try {
    return listPendingOrders(facts, config);
  } catch {
    return [];
  }
}

/** Who has write access, as GitHub's permission API says. */
class Permissions {
  readonly #github: Pick<GitHub, "canWrite">;
  readonly #known = new Map<string, { canWrite: boolean; at: number }>();

  constructor(github: Pick<GitHub, "canWrite">) {
    this.#github = github;
  }

  /** What is known lately, without asking. The others are left out. */
  remembered(repository: Repository, logins: string[]): Snapshot["writers"] {
    const entries = logins.flatMap((login) => {
      const known = this.#known.get(keyOf(repository, login));
      return known && clock.now() < known.at + LIFETIME_MS ? [[login, known.canWrite] as const] : [];
    });
    return Object.fromEntries(entries);
  }

  async lookUp(repository: Repository, logins: string[]): Promise<Snapshot["writers"]> {
    if (this.#known.size > MOST_REMEMBERED) this.#known.clear();
    const queue = new PQueue({ concurrency: LOOK_UPS_AT_ONCE });
    const asks = logins.map((login) => async () => [login, await this.#ask(repository, login)] as const);
    return Object.fromEntries(await queue.addAll(asks).finally(() => queue.clear()));
  }

  async #ask(repository: Repository, login: string): Promise<boolean> {
    // Even a refusal is no answer, so it is passed on as trouble that is worth another try.
    const canWrite = await this.#github.canWrite(repository, login).catch((cause: unknown) => {
      throw new Error(`Could not look up the permission of ${login}: ${messageOf(cause)}`, { cause });
    });
    this.#known.set(keyOf(repository, login), { canWrite, at: clock.now() });
    return canWrite;
  }
}

function keyOf(repository: Repository, login: string): string {
  return `${repository.id}:${login}`;
}
