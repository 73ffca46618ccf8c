import { isDeepStrictEqual } from "node:util";
import { isLaneTrouble, type Job, type JobResult } from "../board/model/job.ts";
import { digestGrants } from "./host/grants.ts";
import { fixSettings, type RunnerServices } from "./job/context.ts";

/** A runner is not told that a run has ended, so it remembers the latest: many times more than are live at once. */
const MOST_RUNS = 200;

/** Gives all of a run's jobs the settings that its first one had, however the operator's file changes meanwhile. */
export class RunTerms {
  readonly #current: RunnerServices;
  readonly #byRun = new Map<string, RunnerServices>();

  constructor(current: RunnerServices) {
    this.#current = current;
  }

  get({ runId, lane }: Job): RunnerServices {
    const kept = this.#byRun.get(runId);
    // A lane that was added since may take the run over as a fallback.
    const terms = kept && Object.hasOwn(kept.config.lanes, lane) ? kept : fixSettings(this.#current);
    this.#byRun.delete(runId);
    this.#byRun.set(runId, terms);
    for (const oldest of [...this.#byRun.keys()].slice(0, -MOST_RUNS)) this.#byRun.delete(oldest);
    return terms;
  }

  /** Keeps what happened under earlier settings from being held against the current ones. */
  qualify({ runId, lane }: Job, terms: RunnerServices, result: JobResult): JobResult {
    const { config, env } = this.#current;
    if (!isLaneTrouble(result.ending)) {
      return digestGrants(terms.config) === digestGrants(config) ? result : { ...result, hadEarlierGrants: true };
    }
    // The operator may mend the lane in the file, so the run goes on with whatever that says by then.
    this.#byRun.delete(runId);
    const hasChanged = !isDeepStrictEqual([terms.config.lanes[lane], terms.env], [config.lanes[lane], { ...env }]);
    const mayBeMended = hasChanged && (result.ending === "misconfigured" || result.ending === "signed-out");
    return mayBeMended ? { ...result, ending: "interrupted" } : result;
  }
}
