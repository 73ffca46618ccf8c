import { planInstall } from "../board/model/job.ts";
import type { RepositoryRef } from "../board/model/repository.ts";
import { clock } from "../clock.ts";
import { messageOf } from "../errors.ts";
import { findStockLevel } from "../lanes/index.ts";
import type { Needs } from "./services.ts";

/** What is known of a repository's branches. A webhook tells of a push, and the sweep tells both. */
export interface PushNews {
  repository: RepositoryRef;
  pushedAt: number;
  defaultBranch?: string;
}

/** Follows the base branch of each repository that has spares, so that they are ready before a card asks. */
export class BaseFollower {
  readonly #needs: Needs<"clones" | "runner" | "closing">;
  readonly #defaultBranches = new Map<number, string>();
  readonly #tips = new Map<number, { branch: string; commit: string | null; fetchedAt: number }>();

  constructor(needs: Needs<"clones" | "runner" | "closing">) {
    this.#needs = needs;
  }

  async prepare(news: PushNews): Promise<void> {
    const { store, config, runner, log, closing } = this.#needs;
    const { id, fullName } = news.repository;
    if (news.defaultBranch) this.#defaultBranches.set(id, news.defaultBranch);
    const repository = store.repositories.get(id);
    const branch = repository?.config.base ?? this.#defaultBranches.get(id);
    if (!runner.spares || !repository || repository.configProblem !== null || !branch) return;
    const { isShared, spares } = findStockLevel(config, { repository, install: planInstall(repository.config, []) });
    if (!isShared && spares === 0) return;

    try {
      const commit = await this.#findTip(news, branch);
      if (commit) runner.spares.keepReady({ repository, install: planInstall(repository.config, [commit]) });
    } catch (error) {
      if (closing.aborted) return;
      log.warn(
        { repository: fullName, problem: messageOf(error) },
        "Could not fetch the base to prepare it; will try again",
      );
    }
  }

  async #findTip({ repository, pushedAt }: PushNews, branch: string): Promise<string | null> {
    const { clones, config, closing } = this.#needs;
    const known = this.#tips.get(repository.id);
    // GitHub gives the time of a push to the second.
    if (known?.branch === branch && known.fetchedAt > pushedAt + config.github.readLag + 1000) return known.commit;
    const fetchedAt = clock.now();
    const commit = (await clones.withSignal(closing).fetch(repository, [branch]))[branch] ?? null;
    this.#tips.set(repository.id, { branch, commit, fetchedAt });
    return commit;
  }
}
