import { MOST_LISTED_FILES } from "../board/model/change.ts";
import type { Run } from "../board/model/run.ts";
import { type Step, stepSchema } from "../board/model/step.ts";
import type { Sql } from "./sql.ts";

/** A live run's record is parsed hundreds of times, and nothing reads a long list from it. */
const LISTED_WHILE_LIVE = 20;

/**
 * A run is read and written at every step, and a step can list 50,000 files. Such a step never changes once it has its
 * result, so it is stored whole beside its run, once, and kept in memory. The run's own record has the start of the list,
 * and only the first 1,000 files stay when the plan has come to its conclusion.
 */
export class LongSteps {
  readonly #sql: Sql;
  /** By run, and then by the step's name. */
  readonly #whole = new Map<string, Map<string, Step>>();

  constructor(sql: Sql) {
    this.#sql = sql;
  }

  /** Gives the steps for the run's own record. */
  save({ id, steps, conclusion }: Run): Step[] {
    if (conclusion) this.#whole.delete(id);
    return steps.map((step) => {
      if (countListed(step) <= MOST_LISTED_FILES) return step;
      if (!conclusion && this.#whole.get(id)?.get(step.name) !== step) {
        this.#sql.run("REPLACE INTO attachments VALUES (?, ?, ?)", id, nameOf(step), Buffer.from(JSON.stringify(step)));
        this.#remember(id, step);
      }
      return shorten(step, conclusion ? MOST_LISTED_FILES : LISTED_WHILE_LIVE);
    });
  }

  /** Makes the steps whole, for as long as the plan needs them. */
  restore(run: Run): Run {
    if (run.conclusion) return run;
    const steps = run.steps.map((step) => (countListed(step) === LISTED_WHILE_LIVE ? this.#read(run.id, step) : step));
    return { ...run, steps };
  }

  /** A list that had just that length was not cut. */
  #read(runId: string, step: Step): Step {
    const query = "SELECT CAST(bytes AS TEXT) FROM attachments WHERE run_id = ? AND name = ?";
    const whole = this.#whole.get(runId)?.get(step.name) ?? this.#sql.record(stepSchema, query, runId, nameOf(step));
    return whole ? this.#remember(runId, whole) : step;
  }

  #remember(runId: string, step: Step): Step {
    this.#whole.set(runId, (this.#whole.get(runId) ?? new Map<string, Step>()).set(step.name, step));
    return step;
  }
}

function nameOf({ name }: Step): string {
  return `steps/${name}`;
}

/** The files that a finished step lists. */
function countListed({ kind, input, result }: Step): number {
  if (result === undefined) return 0;
  if (kind === "diff") return result.length;
  return kind === "patch" || kind === "overlay" ? (input.paths?.length ?? 0) : 0;
}

function shorten(step: Step, length: number): Step {
  if (step.kind === "diff") return { ...step, result: step.result?.slice(0, length) };
  if (step.kind !== "patch" && step.kind !== "overlay") return step;
  return { ...step, input: { ...step.input, paths: step.input.paths?.slice(0, length) } } as Step;
}
