import { mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { readdir, stat } from "node:fs/promises";
import { join } from "node:path";
import writeFileAtomic from "write-file-atomic";
import { z } from "zod";
import { createBareResult, type Job, type JobResult, jobResultSchema, jobSchema } from "../../board/model/job.ts";
import { clock } from "../../clock.ts";
import { removeAll } from "../../worktrees/index.ts";

const FILE = "journal.json";
/** Until its job is done the file ends in spaces, which keep room for the result on a disk that fills meanwhile. */
const RESERVED_BYTES = 64 * 1024;
/** A server that was down for longer than this finds its jobs interrupted, and their work still in the workspace. */
const KEPT_FOR_MS = 7 * 24 * 60 * 60 * 1000;

const entrySchema = z.object({
  /** `ended`: the programs are gone and the ending is known. `done`: the result is whole. */
  phase: z.enum(["preparing", "running", "ended", "done"]),
  /** Kept so that the job can be ended and saved even if the store no longer knows it. */
  job: jobSchema.optional(),
  startedAt: z.number(),
  /** When the agent started, by the machine's clock, for comparing with the dates of files. */
  launchedAt: z.number().optional(),
  /** Whether an agent was let loose on the workspace. */
  touched: z.boolean(),
  /** Whether the agent was asked to take up its conversation. */
  resumed: z.boolean(),
  /** Whether Laneway had begun to end the program, whose exit status then says nothing of its own. */
  cutShort: z.boolean(),
  /** What the job's result would be if it ended now. */
  result: jobResultSchema,
});

export type JournalEntry = z.infer<typeof entrySchema>;

/** What a restarted Laneway needs to know of one job. It is written before each thing that it describes. */
export class Journal {
  #entry: JournalEntry = {
    phase: "preparing",
    startedAt: clock.now(),
    touched: false,
    resumed: false,
    cutShort: false,
    result: createBareResult("interrupted", "Laneway stopped while this step ran."),
  };

  constructor(private readonly folder: string) {}

  get entry(): JournalEntry {
    return this.#entry;
  }

  /** Takes up what an earlier process wrote. False if it wrote nothing readable. */
  load(): boolean {
    try {
      this.#entry = entrySchema.parse(JSON.parse(readFileSync(join(this.folder, FILE), "utf8")));
      return true;
    } catch {
      return false;
    }
  }

  record(change: Partial<Omit<JournalEntry, "result">>, result: Partial<JobResult> = {}): void {
    this.#entry = { ...this.#entry, ...change, result: { ...this.#entry.result, ...result } };
    const file = join(this.folder, FILE);
    const text = JSON.stringify(this.#entry);
    try {
      mkdirSync(this.folder, { recursive: true, mode: 0o700 });
      writeFileAtomic.sync(file, text + " ".repeat(this.#entry.phase === "done" ? 0 : RESERVED_BYTES), {
        fsync: false,
      });
    } catch {
      overwrite(file, text);
    }
  }
}

/** Takes no new room, except on a file system that copies on write. */
function overwrite(file: string, text: string): void {
  try {
    const spare = statSync(file).size - Buffer.byteLength(text);
    if (spare >= 0) writeFileSync(file, text + " ".repeat(spare), { flag: "r+" });
  } catch {
    // The job goes on. After a crash it would be recovered from the last entry that was written.
  }
}

export async function listUnfinishedJobs(folder: string): Promise<Job[]> {
  return (await readdir(folder).catch(() => [])).flatMap((jobId) => {
    const journal = new Journal(join(folder, jobId));
    return journal.load() && journal.entry.phase !== "done" ? (journal.entry.job ?? []) : [];
  });
}

export async function pruneJournals(folder: string, isLive: (jobId: string) => boolean): Promise<void> {
  for (const jobId of await readdir(folder)) {
    const { mtimeMs } = await stat(join(folder, jobId));
    if (clock.earliest() - mtimeMs > KEPT_FOR_MS && !isLive(jobId)) await removeAll(join(folder, jobId));
  }
}

/** Removes the folders of these runs' jobs that have their results. A job's id starts with its run's. */
export async function removeJournals(folder: string, runIds: string[]): Promise<void> {
  const runs = new Set(runIds);
  for (const jobId of (await readdir(folder).catch(() => [])).filter((name) => runs.has(name.split("-")[0] ?? ""))) {
    const journal = new Journal(join(folder, jobId));
    if (journal.load() && journal.entry.phase === "done") await removeAll(join(folder, jobId));
  }
}
