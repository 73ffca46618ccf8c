import PQueue from "p-queue";
import type { Logger } from "pino";
import { z } from "zod";
import { commitSchema, type Job, type WorkspaceRef, workspaceRefSchema } from "../../board/model/job.ts";
import type { CardId } from "../../board/model/repository.ts";
import { clock } from "../../clock.ts";
import type { OperatorConfig } from "../../config/operator.ts";
import { isDiskFullError } from "../../disk.ts";
import type { Workspaces } from "../../worktrees/index.ts";
import { listStartCommits } from "../shared/protocol.ts";
import { RecordFolder } from "../shared/storage.ts";

const MEGABYTE = 1024 * 1024;

/** `safe` lists commits that the coordinator is known to have. */
const entrySchema = z.object({ workspace: workspaceRefSchema, usedAt: z.number(), safe: z.array(commitSchema) });

type Entry = z.infer<typeof entrySchema>;

export function formatWorkspaceKey({ repositoryId, key }: WorkspaceRef): string {
  return `${repositoryId}-${key}`;
}

/** The worktrees on this worker. Each is kept for rework, then removed if the coordinator has all of its files. */
export class WorktreeCache {
  readonly #config: OperatorConfig;
  readonly #workspaces: Workspaces;
  readonly #log: Logger;
  readonly #entries: RecordFolder<Entry>;
  readonly #locks = new Map<string, PQueue>();

  constructor(config: OperatorConfig, workspaces: Workspaces, log: Logger) {
    this.#config = config;
    this.#workspaces = workspaces;
    this.#log = log;
    this.#entries = new RecordFolder(config.dataDir, "worktrees", entrySchema);
  }

  /** Runs a step once the workspace is free of an earlier step and of its own removal. */
  use<Result>(job: Job, work: () => Promise<Result>): Promise<Result> {
    return this.#withLock(formatWorkspaceKey(job.workspace), async () => {
      this.#record(job, listStartCommits(job));
      try {
        return await work();
      } finally {
        this.#record(job, this.#entries.get(formatWorkspaceKey(job.workspace))?.safe ?? []);
      }
    });
  }

  recordUpload(job: Job, checkpoint: string): void {
    this.#record(job, [...listStartCommits(job), checkpoint]);
  }

  /** Whether one of the card's worktrees is still here. */
  hasAny({ repositoryId, issue }: CardId): boolean {
    return this.#entries.keys().some((key) => `${key}-`.startsWith(`${repositoryId}-${issue}-`));
  }

  /** A disk that is running out shortens the wait to nothing, but never removes what is only here. */
  async prune(): Promise<void> {
    const { minFreeDiskMb, retention } = this.#config;
    const isDiskLow = (await this.#workspaces.freeBytes()) < minFreeDiskMb * MEGABYTE;
    for (const key of this.#entries.keys()) {
      if (this.#locks.has(key)) continue;
      await this.#withLock(key, () => this.#removeIfIdle(key, isDiskLow ? 0 : retention)).catch((error: unknown) => {
        this.#log.warn({ err: error, workspace: key }, "Could not remove a worktree");
      });
    }
  }

  async #removeIfIdle(key: string, keptMs: number): Promise<void> {
    const entry = this.#entries.get(key);
    if (entry === null || clock.now() - entry.usedAt < keptMs) return;
    const { unpushed, path } = await this.#workspaces.inspect(entry.workspace, entry.safe);
    if (unpushed) return this.#log.warn({ path }, "Keeping a worktree with files that the coordinator does not have");
    await this.#workspaces.remove(entry.workspace);
    this.#entries.delete(key);
  }

  #record({ workspace, disposable }: Job, safe: string[]): void {
    if (workspace.kind !== "worktree" || disposable) return;
    try {
      this.#entries.save(formatWorkspaceKey(workspace), { workspace, usedAt: clock.now(), safe });
    } catch (error) {
      // An entry that is behind only keeps the worktree for longer, which is no reason to lose a step's result.
      if (!isDiskFullError(error)) throw error;
    }
  }

  #withLock<Result>(key: string, work: () => Promise<Result>): Promise<Result> {
    const lock = this.#locks.get(key) ?? new PQueue({ concurrency: 1 }).on("idle", () => this.#locks.delete(key));
    this.#locks.set(key, lock);
    return lock.add(work, { throwOnTimeout: true });
  }
}
