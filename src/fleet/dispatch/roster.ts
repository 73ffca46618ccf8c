import { CHECK_IN_MS, type Profile } from "../protocol.ts";

/** A worker that has missed three check-ins counts as gone. */
export const SILENCE_MS = 3 * CHECK_IN_MS;

export interface WorkerStatus {
  name: string;
  lanes: string[];
  running: number;
  seenAt: number;
}

interface Entry extends Profile {
  jobs: Set<string>;
  seenAt: number;
}

/** Who has checked in lately, and with what. It grants nothing: BullMQ's locks say who has a job. */
export class Roster {
  readonly #entries = new Map<string, Entry>();
  readonly #openedAt: number;

  constructor(now: number) {
    this.#openedAt = now;
  }

  isNameTaken({ name, id }: Profile, now: number): boolean {
    return this.#live(now).some((entry) => entry.name === name && entry.id !== id);
  }

  see(worker: Profile, jobs: string[], now: number): void {
    this.#entries.set(worker.name, { ...worker, jobs: new Set(jobs), seenAt: now });
  }

  jobsOf(name: string): string[] {
    return [...(this.#entries.get(name)?.jobs ?? [])];
  }

  release(name: string, jobId: string): void {
    this.#entries.get(name)?.jobs.delete(jobId);
  }

  leave({ name, id }: Profile): void {
    if (this.#entries.get(name)?.id === id) this.#entries.delete(name);
  }

  /** Just after a restart, a worker that has not checked in yet has the benefit of the doubt. */
  mayReport(name: string, jobId: string, now: number): boolean {
    const entry = this.#entries.get(name);
    if (entry === undefined) return now - this.#openedAt < SILENCE_MS;
    return now - entry.seenAt < SILENCE_MS && entry.jobs.has(jobId);
  }

  serves(lane: string, now: number, name?: string): boolean {
    return this.#live(now).some((entry) => entry.lanes.includes(lane) && (name ?? entry.name) === entry.name);
  }

  list(now: number): WorkerStatus[] {
    const statuses = this.#live(now).map(({ name, lanes, jobs, seenAt }) => ({
      name,
      lanes,
      running: jobs.size,
      seenAt,
    }));
    return statuses.sort((left, right) => left.name.localeCompare(right.name));
  }

  #live(now: number): Entry[] {
    return [...this.#entries.values()].filter((entry) => now - entry.seenAt < SILENCE_MS);
  }
}
