import type { Verdict } from "../agents/verdict.ts";
import { extend } from "../output/lines.ts";
import { TAIL_LENGTH } from "../output/step-log.ts";
import type { OpenStep } from "./step.ts";
import { type Program, supervise } from "./supervise.ts";

/** Only the sandbox's own refusal counts: another version of a CLI may not know the trial's arguments. */
const REFUSAL = /^(?:bwrap|sandbox-exec): .*/m;
const FIX = 'It needs user namespaces where the lane runs. See "An agent\'s own sandbox" in docs/security.md.';

/**
 * Null unless the CLI's own sandbox cannot start here. Every command of the agent would then fail, in Codex without
 * an event, and a paid run would pass for one that found nothing to change.
 */
export async function trySandbox(step: OpenStep, trial: Omit<Program, "stdin" | "onOutput">): Promise<Verdict | null> {
  let output = "";
  const { status, cutoff } = await supervise(step, {
    ...trial,
    stdin: "",
    onOutput(_stream, lines): void {
      output = extend(output, lines, TAIL_LENGTH);
    },
  });
  const refusal = status === 0 ? undefined : REFUSAL.exec(output)?.[0];
  if (cutoff || refusal === undefined) return cutoff;
  return { ending: "misconfigured", detail: `The agent's own sandbox cannot start: ${refusal}\n${FIX}` };
}
