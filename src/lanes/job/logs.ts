import { appendFileSync, closeSync, ftruncateSync, mkdirSync, openSync, readSync, statSync, writeSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import type { Job } from "../../board/model/job.ts";
import { titleJob } from "../../board/model/phase.ts";
import type { Secrets } from "../../secrets.ts";
import { appendToTail, LineBuffer } from "../process/lines.ts";

const MEGABYTE = 1024 * 1024;
/** A log that passes this size loses its middle. */
const LARGEST_LOG = 8 * MEGABYTE;
const KEPT_AT_EACH_END = MEGABYTE;
const GAP = "\n[The log grew too large, so output is left out here.]\n";
/** Far more than can be live. Forgetting which job wrote last costs only a repeated heading. */
const MOST_RUNS_REMEMBERED = 1000;

/** The readable log of each run. */
export class RunLogs {
  readonly #folder: string;
  readonly #secrets: Secrets;
  readonly #unfinished = new Map<string, LineBuffer>();
  /** The job that wrote last to each run's log. */
  readonly #writers = new Map<string, string>();

  constructor(dataDir: string, secrets: Secrets) {
    this.#folder = join(dataDir, "logs");
    this.#secrets = secrets;
    mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
  }

  path(runId: string): string {
    return join(this.#folder, `${runId}.log`);
  }

  /**
   * Text reaches the file a whole line at a time, so that a secret split between two appends is still removed. A job's
   * text gets a heading wherever it follows another's, which in a race is again and again.
   */
  append(runId: string, text: string, job?: Job): void {
    const buffer = this.#unfinished.get(runId) ?? new LineBuffer();
    const lines = buffer.push(text);
    if (buffer.isEmpty) this.#unfinished.delete(runId);
    else this.#unfinished.set(runId, buffer);
    if (lines === "") return;

    try {
      const path = this.path(runId);
      appendFileSync(path, this.#headPart(job) + this.#secrets.redact(lines), { mode: 0o600 });
      const { size } = statSync(path);
      if (size > LARGEST_LOG) dropMiddle(path, size);
    } catch {
      // A full disk may cost the log, but not the run: its result carries the end of the output as well.
    }
  }

  remove(runId: string): Promise<void> {
    this.#unfinished.delete(runId);
    return rm(this.path(runId), { force: true });
  }

  #headPart(job: Job | undefined): string {
    if (!job || this.#writers.get(job.runId) === job.id) return "";
    if (this.#writers.size >= MOST_RUNS_REMEMBERED) this.#writers.clear();
    this.#writers.set(job.runId, job.id);
    const { title, aim } = titleJob(job);
    // Checks are no lane's doing, but in a race they are of one lane's change.
    const namesLane = job.work.kind === "agent" || job.id.startsWith(`${job.runId}-race.`);
    return `[laneway] == ${title}${namesLane ? ` (${job.lane})` : ""}: ${aim} ==\n`;
  }
}

function dropMiddle(path: string, size: number): void {
  const file = openSync(path, "r+");
  try {
    const end = Buffer.allocUnsafe(KEPT_AT_EACH_END);
    readSync(file, end, 0, end.length, size - end.length);
    ftruncateSync(file, KEPT_AT_EACH_END);
    const gap = writeSync(file, GAP, KEPT_AT_EACH_END);
    writeSync(file, end, 0, end.length, KEPT_AT_EACH_END + gap);
  } finally {
    closeSync(file);
  }
}

/** How much of the end of the output a result carries. */
export const TAIL_LENGTH = 6000;

/** One job's share of its run's log. */
export class JobLog {
  #tail = "";

  constructor(
    private readonly job: Job,
    private readonly logs: Pick<RunLogs, "append">,
    private readonly secrets: Secrets,
  ) {}

  get tail(): string {
    return this.#tail.trim();
  }

  /** Writes whole lines, and returns them as they may be shown: without colours or secrets. */
  write(lines: string): string {
    const shown = this.secrets.redact(stripVTControlCharacters(lines));
    this.logs.append(this.job.runId, shown, this.job);
    this.#tail = appendToTail(this.#tail, shown, TAIL_LENGTH);
    return shown;
  }

  /** A line of Laneway's own. It stays out of the tail, which is the programs' output. */
  note(text: string): void {
    this.logs.append(this.job.runId, `[laneway] ${text}\n`, this.job);
  }
}
