import { dirname, join } from "node:path";
import type { Job } from "../../board/model/job.ts";
import type { OpenWorkspace } from "../../board/ports/git.ts";
import { grantsFor, type OperatorConfig } from "../../config/operator.ts";
import { fetchCommits } from "../clones/fetch.ts";
import { looksDamaged, mending } from "../clones/repair.ts";
import { entryAt } from "../git/paths.ts";
import { checkOut, checkoutOf } from "./checkout.ts";
import { copyIn, copyList } from "./copies.ts";
import { listIgnored, without } from "./ignored.ts";
import { type Baseline, readRecord, type Site, type WorkspaceRecord, writeRecord } from "./record.ts";
import { removeWorkspace } from "./remove.ts";
import { checkpoint, rescue, survivingBaseline } from "./save.ts";
import { stage } from "./stage.ts";

export type InTurn = <T>(work: () => Promise<T>) => Promise<T>;

/** A workspace that has reached a job's start. Once another job has taken it, this does nothing more to it. */
export class OpenedWorkspace implements OpenWorkspace {
  readonly path: string;
  readonly gitPaths: string[];
  readonly needsSetup: boolean;
  readonly #site: Site;
  readonly #job: Job;
  readonly #config: OperatorConfig;
  readonly #inTurn: InTurn;

  constructor(site: Site, job: Job, record: WorkspaceRecord, config: OperatorConfig, inTurn: InTurn) {
    const worktreePaths = [dirname(checkoutOf(site).laneRepository), join(site.clone.path, "objects")];
    this.path = site.folder;
    this.gitPaths = record.kind === "worktree" ? worktreePaths : [];
    this.needsSetup = record.setupRunId !== job.runId;
    this.#site = site;
    this.#job = job;
    this.#config = config;
    this.#inTurn = inTurn;
  }

  readonly finishSetup = async (): Promise<void> => {
    await this.#whileOurs(async (record) => {
      const baseline = this.#job.setup === null ? null : record.baseline;
      const noted = baseline && (await mending(this.#site.clone, () => noteSetup(this.#site, record, baseline)));
      await writeRecord(this.#site, { ...(noted ?? record), setupRunId: this.#job.runId });
    });
  };

  readonly checkpoint = (): Promise<string | null> =>
    this.#whileOurs(async (record) => {
      const { baseline, setupRunId } = record;
      const { disposable, setup, runId, work } = this.#job;
      if (baseline === null || disposable || (await entryAt(this.path)) === null) return null;
      // Until set-up has succeeded, and while checks run, no change is a lane's work.
      if (work.kind === "checks" || (setup !== null && setupRunId !== runId)) return baseline.files;
      return mending(this.#site.clone, () => this.#save(record, baseline));
    });

  readonly close = async (): Promise<void> => {
    await this.#whileOurs(async (record) => {
      const { baseline, kind } = record;
      if (this.#job.disposable && kind !== "dir") return removeWorkspace(this.#site, this.#config);
      if (this.#job.work.kind !== "checks" || baseline === null || (await entryAt(this.path)) === null) return;
      await mending(this.#site.clone, () => this.#undoChecks(record, baseline));
    });
  };

  #whileOurs<T>(work: (record: WorkspaceRecord) => Promise<T>): Promise<T | null> {
    return this.#inTurn(async () => {
      const record = await readRecord(this.#site);
      return record?.jobId === this.#job.id ? work(record) : null;
    });
  }

  /** The files are all there even if the clone was lost under the run, so a checkpoint can still be made. */
  async #save(record: WorkspaceRecord, baseline: Baseline): Promise<string> {
    try {
      return await checkpoint(this.#site, record, baseline);
    } catch (error) {
      if (!looksDamaged(error)) throw error;
      await fetchCommits(this.#site.clone, this.#job.repository, [baseline.commit]);
      return checkpoint(this.#site, record, (await survivingBaseline(this.#site, baseline)) ?? baseline);
    }
  }

  async #undoChecks(record: WorkspaceRecord, baseline: Baseline): Promise<void> {
    const { repository } = this.#job;
    const { lfs, copy } = grantsFor(this.#config, repository.fullName);
    await rescue(this.#site, record, baseline);
    await checkOut(checkoutOf(this.#site), baseline.prepared, { repository, url: repository.cloneUrl, lfs });
    await copyIn(this.path, new Map([...copyList(copy)].filter(([path]) => record.copied.includes(path))));
  }
}

async function noteSetup(site: Site, record: WorkspaceRecord, baseline: Baseline): Promise<WorkspaceRecord> {
  const checkout = checkoutOf(site);
  const { tree } = await stage(checkout, baseline.files, record.copied);
  const made = without(await listIgnored(checkout), record.ignoredBeforeSetup);
  return { ...record, baseline: { ...baseline, prepared: tree }, ignoredFromSetup: made };
}
