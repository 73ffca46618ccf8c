import { readdir, readFile, realpath, rename, writeFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { execa } from "execa";
import type { Job } from "../../board/model/job.ts";
import { type Spare, type SpareDescription, spareDescriptionSchema } from "../../board/model/spare.ts";
import { clock } from "../../clock.ts";
import type { OperatorConfig } from "../../config/operator.ts";
import type { CloneFinder } from "../clones/clone.ts";
import { FILE_CLOCK_LAG_MS, ifPresent } from "../git/paths.ts";
import { gitIn, locateCheckout } from "./checkout.ts";
import { measureSize } from "./inspect.ts";
import { haveSameInputs } from "./install.ts";
import { openWorkspace } from "./open.ts";
import { OpenWorkspace } from "./open-workspace.ts";
import { locateParts, nameDraft, readRecord, SPARES_FOLDER, type WorkspacePaths, writeRecord } from "./record.ts";
import { removeAll } from "./remove.ts";

// Each is made in `prepared/REPOSITORY/drafts/NAME` and renamed into `ready`, so a kill never leaves half of one there.

const DESCRIPTION = "spare.json";

/** Workspaces that belong to no card yet, and hold nobody's work. */
export class Spares {
  constructor(
    private readonly cloneOf: CloneFinder,
    private readonly config: OperatorConfig,
  ) {}

  async listRepositories(): Promise<number[]> {
    const names = (await ifPresent(readdir(join(this.config.dataDir, SPARES_FOLDER)))) ?? [];
    return names.map(Number).filter(Number.isInteger);
  }

  /** The newest comes first. */
  async list(repositoryId: number): Promise<Spare[]> {
    const reading = (await this.listFolders(repositoryId, "ready")).map(async (folder) => {
      const description = await readDescription(folder);
      return description ? [{ ...description, repositoryId, folder }] : [];
    });
    return (await Promise.all(reading)).flat().sort((left, right) => right.expiresAt - left.expiresAt);
  }

  async listAll(): Promise<Spare[]> {
    return (await Promise.all((await this.listRepositories()).map((id) => this.list(id)))).flat();
  }

  /** Folders that are being made or taken, were when Laneway was killed, or are discarded. Links to a living workspace are not. */
  async listUnfinished(repositoryId: number): Promise<string[]> {
    const unfinished: string[] = [];
    for (const folder of await this.listFolders(repositoryId, "drafts")) {
      const { folder: files } = this.locate(repositoryId, folder);
      const target = await ifPresent(realpath(files));
      if (target === null || target === files) unfinished.push(folder);
    }
    for (const folder of await this.listFolders(repositoryId, "ready")) {
      if ((await readDescription(folder)) === null) unfinished.push(folder);
    }
    return unfinished;
  }

  haveSameInputs(repositoryId: number, left: string, right: string, inputs: string[]): Promise<boolean> {
    return haveSameInputs(this.cloneOf(repositoryId).git, left, right, inputs);
  }

  nameDraft(repositoryId: number): Promise<string> {
    return nameDraft(this.config.dataDir, repositoryId);
  }

  async checkOut(draft: string, job: Job, signal: AbortSignal): Promise<OpenWorkspace> {
    const paths = this.locate(job.repository.id, draft, signal);
    const record = await paths.clone.track(openWorkspace(paths, job, this.config, null));
    return new OpenWorkspace(paths, job, record, this.config, (work) => paths.clone.track(work(paths)));
  }

  /** Blocks are shared where the file system can copy on write. Hard links would let one card write into another's. */
  async copy(preparation: Spare, draft: string, signal: AbortSignal): Promise<Spare> {
    await execa("cp", ["-a", "--reflink=auto", preparation.folder, draft], { cancelSignal: signal });
    await refreshIndex(this.locate(preparation.repositoryId, draft, signal));
    return { ...preparation, kind: "spare", folder: draft };
  }

  /** Notes where its install was made, and measures it. */
  async finish(draft: Omit<Spare, "bytes">): Promise<Spare> {
    const paths = this.locate(draft.repositoryId, draft.folder);
    const record = await readRecord(paths);
    if (record?.install) await writeRecord(paths, { ...record, install: { ...record.install, origin: draft.folder } });
    const [bytes] = await Promise.all([
      measureSize(Buffer.from(draft.folder)),
      sleep(1000 - (clock.machine() % 1000) + FILE_CLOCK_LAG_MS),
    ]);
    await refreshIndex(paths);
    return { ...draft, bytes };
  }

  async publish(draft: Spare): Promise<void> {
    await writeFile(join(draft.folder, DESCRIPTION), JSON.stringify(spareDescriptionSchema.parse(draft)));
    await rename(draft.folder, join(draft.folder, "../../ready", basename(draft.folder)));
  }

  /** Takes it off the list for good. What a kill then leaves of it counts as unfinished. */
  withdraw(folder: string): Promise<void> {
    return removeAll(join(folder, DESCRIPTION));
  }

  async remove(folder: string): Promise<void> {
    await this.withdraw(folder);
    await removeAll(folder);
  }

  private locate(repositoryId: number, folder: string, signal?: AbortSignal): WorkspacePaths {
    return locateParts(this.cloneOf(repositoryId).withSignal(signal), folder);
  }

  private async listFolders(repositoryId: number, group: "drafts" | "ready"): Promise<string[]> {
    const parent = await ifPresent(realpath(join(this.config.dataDir, SPARES_FOLDER, String(repositoryId), group)));
    return parent === null ? [] : (await readdir(parent)).map((name) => join(parent, name));
  }
}

/** Git reads again each file that was copied, or written in the index's own second. That is better done before a card waits. */
async function refreshIndex(paths: WorkspacePaths): Promise<void> {
  await gitIn(locateCheckout(paths)).run(["update-index", "-q", "--refresh"]);
}

async function readDescription(folder: string): Promise<SpareDescription | null> {
  try {
    return spareDescriptionSchema.parse(JSON.parse(await readFile(join(folder, DESCRIPTION), "utf8")));
  } catch {
    return null;
  }
}
