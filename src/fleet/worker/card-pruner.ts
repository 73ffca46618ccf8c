import type { Logger } from "pino";
import { z } from "zod";
import { type Job, workspaceRefSchema } from "../../board/model/job.ts";
import { type CardId, cardIdSchema, cardKey } from "../../board/model/repository.ts";
import type { OperatorConfig } from "../../config/operator.ts";
import { inSlices } from "../../slices.ts";
import type { ClonePruner, Workspaces } from "../../worktrees/index.ts";
import { RecordFolder } from "../shared/storage.ts";
import type { CoordinatorClient } from "./client.ts";
import type { CommitTransfer } from "./commits.ts";
import type { WorktreeCache } from "./worktree-cache.ts";

const entrySchema = cardIdSchema.extend({
  lastJobId: z.string(),
  branches: z.array(z.string()),
  temporary: workspaceRefSchema.nullable(),
});

type Entry = z.infer<typeof entrySchema>;

interface CardPrunerOptions {
  config: OperatorConfig;
  coordinator: Pick<CoordinatorClient, "findReclaimed">;
  commits: Pick<CommitTransfer, "listRecentStarts">;
  worktrees: WorktreeCache;
  workspaces: Workspaces;
  clonePruner: ClonePruner;
  log: Logger;
}

/** Deletes a card's checkpoints and temporary workspace from this worker, once the coordinator has reclaimed the card. */
export class CardPruner {
  readonly #options: CardPrunerOptions;
  readonly #entries: RecordFolder<Entry>;

  constructor(options: CardPrunerOptions) {
    this.#options = options;
    this.#entries = new RecordFolder(options.config.dataDir, "cards", entrySchema);
  }

  /** Called before the job makes anything. */
  record({ id, repository, issue, branch, workspace }: Job): void {
    const card = { repositoryId: repository.id, issue };
    const known = this.#entries.get(formatKey(card));
    this.#entries.save(formatKey(card), {
      ...card,
      lastJobId: id,
      branches: [...new Set([...(known?.branches ?? []), branch])],
      temporary: workspace.kind === "temporary" ? workspace : (known?.temporary ?? null),
    });
  }

  async prune(signal?: AbortSignal): Promise<void> {
    const { coordinator, commits, worktrees, clonePruner, log } = this.#options;
    const entries: Entry[] = [];
    for await (const key of inSlices(this.#entries.keys())) {
      const entry = this.#entries.get(key);
      if (entry) entries.push(entry);
    }
    if (entries.length === 0) return;
    const reclaimed = new Set((await coordinator.findReclaimed(entries, signal)).map(formatKey));
    for (const entry of entries) {
      if (!reclaimed.has(formatKey(entry)) || worktrees.hasAny(entry)) continue;
      await this.#release(entry, signal).catch((error: unknown) => {
        signal?.throwIfAborted();
        log.warn({ err: error, card: cardKey(entry) }, "Could not remove a reclaimed card's files");
      });
    }
    for (const id of new Set(entries.map(({ repositoryId }) => repositoryId)))
      await clonePruner.prune(id, async () => commits.listRecentStarts(id), signal);
  }

  async #release(entry: Entry, signal?: AbortSignal): Promise<void> {
    const { workspaces, clonePruner } = this.#options;
    const { repositoryId, issue, branches, temporary } = entry;
    const isCurrent = (): boolean => this.#entries.get(formatKey(entry))?.lastJobId === entry.lastJobId;
    if (temporary && isCurrent()) await workspaces.remove(temporary, signal);
    // The coordinator has whatever must outlast the card.
    const release = { issue, branches, needed: [], lastCheckpoints: [], safeCommits: [], isCurrent };
    await clonePruner.release(repositoryId, [release], signal);
    if (isCurrent()) this.#entries.delete(formatKey(entry));
  }
}

function formatKey({ repositoryId, issue }: CardId): string {
  return `${repositoryId}-${issue}`;
}
