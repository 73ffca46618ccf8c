import { isDeepStrictEqual } from "node:util";
import type { Repository } from "../board/model/repository.ts";
import { clock } from "../clock.ts";
import { serves } from "../config/operator.ts";
import { messageOf } from "../errors.ts";
import { CARDS_PER_PROBE, type Changes, type InstalledRepository } from "../github/index.ts";
import { takeNotice } from "./intake.ts";
import { type GitHubCall, recordFailure } from "./problems.ts";
import { forgetRepository, ISSUES_BOOKMARK, rememberConfig, rememberRepository } from "./repositories.ts";
import type { Needs } from "./services.ts";
import { listUnread, requestRead, type Task } from "./tasks.ts";

/** Each costs a point. With the probe's, polling then takes at most 1,800 of an installation's 5,000 an hour. */
const PROJECT_PAGES_PER_SWEEP = 4;

const FAILED_SWEEPS_BEFORE_PROBLEM = 3;

/** Picks the repositories that a part of the sweep is for. */
type Scope = (repository: Repository) => boolean;

/** Finds what webhooks would have said. Each installation is swept on its own, so a slow one holds up no other. */
export class Sweeper {
  readonly #needs: Needs<"github" | "closing">;
  readonly #busy = new Set<number>();
  /** Installations that were asked for again while they were being swept. */
  readonly #again = new Set<number>();
  /** Where the next sweep takes up each list that is too long for one. */
  readonly #offsets = new Map<string, number>();
  /** How many times in a row each subject has failed. */
  readonly #failures = new Map<string, number>();

  constructor(needs: Needs<"github" | "closing">) {
    this.#needs = needs;
  }

  async *sweep(): AsyncGenerator<Task> {
    yield { type: "sweep", afterMs: this.#needs.config.sweepEvery };
    yield* this.#survive("installations", () => true, this.#listInstallations());
  }

  async *sweepInstallation(id: number): AsyncGenerator<Task> {
    this.#again.add(id);
    if (this.#busy.has(id)) return;
    this.#busy.add(id);
    const affects: Scope = ({ installationId }) => installationId === id;
    try {
      while (this.#again.delete(id)) yield* this.#survive(`installation ${id}`, affects, this.#sweepRepositories(id));
    } finally {
      this.#busy.delete(id);
    }
  }

  async *#listInstallations(): AsyncGenerator<Task> {
    const { github, store } = this.#needs;
    const before = store.repositories.all().filter((repository) => repository.installed);
    const active = (await github.installations()).filter(({ suspended }) => !suspended).map(({ id }) => id);
    for (const repository of before.filter((each) => !active.includes(each.installationId)))
      yield* forgetRepository(store, repository);
    yield* listUnread(store).filter((task) => task.type === "locate");
    for (const installationId of active) yield { type: "sweep-installation", installationId };
  }

  async *#sweepRepositories(id: number): AsyncGenerator<Task> {
    const { github, store, config } = this.#needs;
    const before = store.repositories.all().filter((each) => each.installed && each.installationId === id);
    const served = (await github.repositories(id)).filter((repository) => serves(config, repository.fullName));
    for (const repository of before.filter((each) => !served.some((other) => other.id === each.id)))
      yield* forgetRepository(store, repository);
    for (const repository of served)
      yield* this.#survive(repository.fullName, (each) => each.id === repository.id, this.#sweepRepository(repository));
    yield* this.#scanProjects(id, served);
    const probe = this.#probeIdleCards(id, served);
    yield* this.#survive(`the idle cards of installation ${id}`, (each) => each.installationId === id, probe);
  }

  async *#sweepRepository(installed: InstalledRepository): AsyncGenerator<Task> {
    const { github, store, config } = this.#needs;
    const { id } = installed;
    const { repository, tasks } = rememberRepository(store, installed);
    yield* tasks;
    // Until a push is older than any lag, the config that was read after it may not have shown it.
    const pushedAt = installed.pushedAt ?? 0;
    const checkedAt = store.repositories.bookmark(id, "config");
    if (typeof checkedAt !== "number" || checkedAt <= pushedAt + config.github.readLag + 1000) {
      const now = clock.now();
      yield* rememberConfig(store, id, await github.configText(repository));
      store.repositories.saveBookmark(id, "config", now);
    }
    yield { type: "prepare", repository, pushedAt, defaultBranch: installed.defaultBranch };

    yield* this.#scan(id, ISSUES_BOOKMARK, (bookmark) => github.changes(installed, bookmark));
  }

  /** A project is scanned once for all its repositories. When another joins them, its scan starts afresh. */
  async *#scanProjects(installationId: number, served: InstalledRepository[]): AsyncGenerator<Task> {
    const { github, store } = this.#needs;
    const projects = new Map<string, { first: InstalledRepository; name: string }>();
    for (const repository of served.toSorted((left, right) => left.id - right.id)) {
      const url = store.repositories.get(repository.id)?.config.project;
      if (!url) continue;
      const shared = projects.get(url);
      if (shared) shared.name += ` ${repository.id}`;
      else projects.set(url, { first: repository, name: `project ${url}` });
    }
    const due = this.#takeNext(`projects ${installationId}`, [...projects], PROJECT_PAGES_PER_SWEEP);
    for (const [url, { first, name }] of due) {
      const scan = this.#scan(first.id, name, (bookmark) => github.projectChanges(first, url, bookmark));
      yield* this.#survive(url, (each) => each.config.project === url, scan, "scan");
    }
  }

  /** CI results, conflicts and blockers leave no trace on a card's issue. Only a card that they have changed is read. */
  async *#probeIdleCards(installationId: number, served: InstalledRepository[]): AsyncGenerator<Task> {
    const { github, store } = this.#needs;
    if (!github.hasRoomForBackground(installationId)) return;
    const watched = served.flatMap(({ id }) => store.cards.watched(id));
    const cards = this.#takeNext(`cards ${installationId}`, watched, CARDS_PER_PROBE).flatMap((id) => {
      const snapshot = store.dirty.has(id) ? null : store.cards.snapshot(id);
      return snapshot ? { id, snapshot } : [];
    });
    const outdated = await github.probe(
      installationId,
      cards.map(({ snapshot }) => snapshot),
    );
    for (const { id, snapshot } of cards) if (outdated.includes(snapshot)) yield requestRead(store, id);
  }

  #takeNext<Item>(list: string, items: Item[], count: number): Item[] {
    const start = (this.#offsets.get(list) ?? 0) % (items.length || 1);
    this.#offsets.set(list, start + count);
    return [...items.slice(start), ...items.slice(0, start)].slice(0, count);
  }

  /** The bookmark moves only with the marks that it stands for. */
  async *#scan(
    repositoryId: number,
    name: string,
    changesSince: (bookmark: unknown) => Promise<Changes>,
  ): AsyncGenerator<Task> {
    const { store } = this.#needs;
    const before = store.repositories.bookmark(repositoryId, name);
    const { notices, bookmark } = await changesSince(before);
    yield* store.transaction(() => {
      if (!isDeepStrictEqual(bookmark, before)) store.repositories.saveBookmark(repositoryId, name, bookmark);
      return notices.flatMap((notice) => takeNotice(this.#needs, notice)).filter((task) => task.type !== "sweep");
    });
  }

  async *#survive(
    subject: string,
    affects: Scope,
    work: AsyncGenerator<Task>,
    action: GitHubCall["action"] = "sweep",
  ): AsyncGenerator<Task> {
    const { store, closing, log } = this.#needs;
    try {
      if (closing.aborted) return;
      yield* work;
      this.#failures.delete(subject);
      if (store.problems.get({ subject, action })) store.problems.remove({ subject, action });
    } catch (error) {
      if (closing.aborted) return;
      log.warn({ subject, problem: messageOf(error) }, "Could not sweep; the next sweep will try again");
      const failures = (this.#failures.get(subject) ?? 0) + 1;
      this.#failures.set(subject, failures);
      if (failures < FAILED_SWEEPS_BEFORE_PROBLEM) return;
      const repositoryIds = store.repositories
        .all()
        .filter(affects)
        .map(({ id }) => id);
      recordFailure(this.#needs, { subject, action, card: null, repositoryIds }, error);
    }
  }
}
