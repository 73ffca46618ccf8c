import type { Logger } from "pino";
import type { Job } from "../../board/model/job.ts";
import type { Secrets } from "../../secrets.ts";
import type { Bundles, Clones } from "../../worktrees/index.ts";
import { type ClaimReply, listStartCommits } from "../shared/protocol.ts";
import type { TempBundles } from "../shared/storage.ts";
import { CoordinatorError, type JobClient } from "./client.ts";

/** Enough recent starts that the coordinator is sure to know one of them. */
const REMEMBERED_STARTS = 8;

/** How many characters of a checkpoint's diff are searched for this worker's secrets. */
const SEARCHED_DIFF = 32 * 1024 * 1024;

interface CommitTransferOptions {
  clones: Clones;
  bundles: Bundles;
  tempBundles: TempBundles;
  secrets: Secrets;
  log: Logger;
}

/** Moves commits into and out of the worker's clones. */
export class CommitTransfer {
  readonly #options: CommitTransferOptions;
  readonly #recentStarts = new Map<number, string[]>();

  constructor(options: CommitTransferOptions) {
    this.#options = options;
  }

  /** Takes what it can of the job's start from GitHub, and the rest from the coordinator. */
  async download(claimed: ClaimReply, client: JobClient, signal: AbortSignal): Promise<void> {
    const { start, repository, issue } = claimed.job;
    if (start === null) return;
    const { clones, bundles, tempBundles } = this.#options;
    const wanted = listStartCommits(claimed.job);
    const recent = this.listRecentStarts(repository.id);

    let missing = await clones.forCard(issue).withSignal(signal).keepPresent(repository.id, wanted);
    const tips = missing.includes(start.commit) ? await this.#fetch(claimed, signal) : [];
    if (missing.length > 0) missing = await bundles.missing(repository.id, [...wanted, ...recent]);
    if (wanted.some((commit) => missing.includes(commit))) {
      const have = [...tips, ...wanted, ...recent].filter((commit) => !missing.includes(commit));
      await tempBundles.use(async (file) => {
        await client.downloadStart(have, file, signal);
        await bundles.absorb(repository.id, file, issue);
      });
    }
    this.#recentStarts.set(repository.id, [...new Set([start.commit, ...recent])].slice(0, REMEMBERED_STARTS));
  }

  /** A bundle from the coordinator may build on these. */
  listRecentStarts(repositoryId: number): string[] {
    return this.#recentStarts.get(repositoryId) ?? [];
  }

  async upload(job: Job, commit: string, client: JobClient): Promise<void> {
    const known = listStartCommits(job);
    if (known.includes(commit)) return;
    const leaked = await this.#findSecrets(job, commit);
    if (leaked.length > 0) await client.reportLeakedSecrets(leaked);
    try {
      await this.#send(job, commit, known, client);
    } catch (error) {
      if (!(error instanceof CoordinatorError && error.status === 422)) throw error;
      // The coordinator's clone may have been rebuilt, and lack the commits that the bundle left out.
      await this.#send(job, commit, [], client);
    }
  }

  /** Only these leave the machine, and the bundle would carry them anyway. */
  async #findSecrets({ repository, start }: Job, commit: string): Promise<string[]> {
    if (start === null) return [];
    const diff = await this.#options.clones.patch(repository.id, start.commit, commit, SEARCHED_DIFF);
    const unmarked = diff.replace(/\r?\n\+/g, "\n");
    return this.#options.secrets.values().filter((secret) => unmarked.includes(secret));
  }

  #send(job: Job, commit: string, exclude: string[], client: JobClient): Promise<void> {
    return this.#options.tempBundles.use(async (file) => {
      await this.#options.bundles.create(job.repository.id, [commit], file, { exclude });
      await client.uploadCheckpoint(file);
    });
  }

  async #fetch({ job, base }: ClaimReply, signal: AbortSignal): Promise<string[]> {
    try {
      const clones = this.#options.clones.withSignal(signal);
      const tips = await clones.fetch(job.repository, base === null ? [job.branch] : [base, job.branch]);
      return Object.values(tips).filter((tip) => tip !== null);
    } catch (error) {
      signal.throwIfAborted();
      this.#options.log.warn(
        { err: error, job: job.id },
        "Could not fetch from GitHub; asking the coordinator instead",
      );
      return [];
    }
  }
}
