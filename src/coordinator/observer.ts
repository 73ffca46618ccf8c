import { newCard } from "../board/model/card.ts";
import type { Facts } from "../board/model/facts.ts";
import type { CardId, Repository } from "../board/model/repository.ts";
import type { Relative, Snapshot } from "../board/model/snapshot.ts";
import { peopleOn } from "../board/orders/authority.ts";
import { dependencyMentions } from "../board/orders/mentions.ts";
import { pendingOrders } from "../board/orders/pending.ts";
import type { Reading } from "../board/ports/github.ts";
import type { Context } from "./context.ts";
import { rememberConfig } from "./repositories.ts";

export type Observation = Exclude<Reading, { kind: "issue" }> | { kind: "issue"; snapshot: Snapshot };

/** How long a look-up vouches for somebody's words. An order always gets a fresh one. */
const PERMISSION_LIFETIME_MS = 5 * 60_000;
const MOST_REMEMBERED_PERMISSIONS = 5000;

/** Reads all that a decision needs from GitHub. If any part cannot be read, the whole rejects. */
export class Observer {
  readonly #context: Context;
  readonly #permissions = new Map<string, { canWrite: boolean; at: number }>();

  constructor(context: Context) {
    this.#context = context;
  }

  async observe(known: Repository, id: CardId): Promise<Observation> {
    const { github, store, config } = this.#context;
    const readAt = Date.now();
    const card = store.cards.get(id) ?? newCard(id, readAt);
    const reading = await github.read(known, id.issue, card.pullRequest);
    if (reading.kind !== "issue") return reading;

    const { issue, pullRequest, defaultBranch, pullRequestTemplate, configText } = reading;
    const repository = rememberConfig(this.#context, known.id, configText) ?? known;
    const { project: url } = repository.config;
    const project = url ? await github.project(repository, url, issue.nodeId) : null;
    const snapshot: Snapshot = {
      readAt,
      issue,
      pullRequest,
      defaultBranch,
      pullRequestTemplate,
      project,
      writers: {},
      relatives: null,
    };

    const facts: Facts = { card, repository, snapshot, run: null, related: {}, refusalsToday: 0 };
    const orders = pendingOrders(facts, config);
    const mayStart =
      card.request !== null ||
      card.split !== null ||
      (orders.length > 0 && card.runId === null && card.pullRequest === null);
    [snapshot.writers, snapshot.relatives] = await Promise.all([
      this.#writers(
        repository,
        peopleOn(snapshot),
        orders.map((order) => order.actor.login),
      ),
      mayStart ? this.#relatives(facts) : null,
    ]);
    return { kind: "issue", snapshot };
  }

  async #writers(repository: Repository, logins: string[], ordering: string[]): Promise<Snapshot["writers"]> {
    if (this.#permissions.size > MOST_REMEMBERED_PERMISSIONS) this.#permissions.clear();
    const entries = logins.map(async (login): Promise<[string, boolean]> => {
      const key = `${repository.id}:${login}`;
      const known = this.#permissions.get(key);
      if (known && !ordering.includes(login) && Date.now() < known.at + PERMISSION_LIFETIME_MS)
        return [login, known.canWrite];
      const canWrite = await this.#context.github.canWrite(repository, login);
      this.#permissions.set(key, { canWrite, at: Date.now() });
      return [login, canWrite];
    });
    return Object.fromEntries(await Promise.all(entries));
  }

  /** Which version of the body counts is the board's to say, so the mentions of every version are read. */
  #relatives({ card, repository, snapshot: { issue } }: Facts): Promise<Relative[]> {
    const bodies = [card.approval?.body, issue.body, ...issue.revisions.toReversed().map((revision) => revision.body)];
    const mentions = dependencyMentions([...new Set(bodies.flatMap((body) => body ?? []))], repository.fullName);
    const subIssues = card.split?.issues.map(({ number }) => ({ repository: repository.fullName, number })) ?? [];
    return this.#context.github.relatives(repository, card.issue, [...mentions, ...subIssues]);
  }
}
