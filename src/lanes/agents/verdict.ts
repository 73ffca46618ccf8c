import type { Ending, StepResult } from "../../board/model/job.ts";
import { lastLine } from "../output/lines.ts";
import { diedBySignal } from "../process/keeper.ts";
import { howToSignIn, type Lane } from "./lane.ts";
import type { Transcript } from "./transcript.ts";
import { troubleIn, waitIn } from "./trouble.ts";

/** EX_TEMPFAIL, from sysexits.h. */
const RATE_LIMITED = 75;
const UNKNOWN_CONVERSATION = /no (?:rollout|conversation|previous sessions?) found|session not found|resuming session/i;
/** What bubblewrap, `env` and the launching shell print when the program never got to run. */
const NEVER_STARTED = /^(?:bwrap: |(?:\/usr\/bin\/)?env: |laneway: )/;
/** What Claude Code says when a program that its own sandbox needs is missing. */
const NO_INNER_SANDBOX = /^Sandbox required but unavailable: [^·]*/i;

export type Verdict = Pick<StepResult, "ending" | "detail"> & Partial<Pick<StepResult, "retryAt">>;

/** How a run ended, given that its program exited by itself. */
export function judge(lane: Lane, transcript: Transcript, status: number | null): Verdict {
  const complaint = transcript.complaints.trim();
  if (status !== 0 && NEVER_STARTED.test(complaint) && transcript.message === "") {
    const fix = `If it needs files that the sandbox hides, list them in lanes.${lane.name}.paths.`;
    return { ending: "misconfigured", detail: `The lane's program could not start: ${complaint}\n${fix}` };
  }
  if (status === RATE_LIMITED) return { ending: "rate-limited", detail: lastLine(complaint) || `It ${exit(status)}.` };

  const succeeded = lane.agent.observe === null ? status === 0 : transcript.succeeded;
  if (succeeded) return { ending: "completed", detail: "" };
  if (lane.agent.observe === null || diedBySignal(status))
    return { ending: "failed", detail: `The lane ${exit(status)}.` };

  const lack = NO_INNER_SANDBOX.exec(transcript.error?.text ?? "")?.[0].trim();
  if (lack) return { ending: "misconfigured", detail: `${lack}\nInstall it, for example with \`apt install socat\`.` };

  const trouble = troubleOf(lane, transcript, status === null ? null : lane.agent.refusalStatus?.(status));
  if (trouble) return trouble;
  if (transcript.error) return { ending: "failed", detail: transcript.error.text };
  if (status === 0 || transcript.hasWorked || transcript.conversation) {
    return { ending: "failed", detail: `The agent ${exit(status)} before it had finished.` };
  }
  const fix = `Check lanes.${lane.name} in laneway.yml, and the CLI's version.`;
  return { ending: "misconfigured", detail: `The agent ${exit(status)} before it began: ${complaint}\n${fix}` };
}

/** The trouble with its model that the agent is in, if any. */
export function troubleOf(lane: Lane, transcript: Transcript, httpStatus?: number | null): Verdict | null {
  // Standard error counts only before the work began: later it may hold anything that a tool printed.
  const hasOnlyComplained = lane.agent.observe !== null && !transcript.hasWorked;
  const error = transcript.error ?? (hasOnlyComplained ? { text: transcript.complaints.trim() } : null);
  const ending = error && troubleIn({ ...error, status: error.status ?? httpStatus });
  if (!error || !ending) return null;

  const wait = waitIn(error.text);
  const retryAt = transcript.retryAt ?? (wait === null ? null : Date.now() + wait);
  const detail = [error.text, adviceFor(ending, lane)].join("\n").trim();
  return { ending, detail, retryAt: ending === "rate-limited" ? retryAt : null };
}

export function forgotConversation(transcript: Transcript): boolean {
  return !transcript.hasWorked && UNKNOWN_CONVERSATION.test(`${transcript.error?.text} ${transcript.complaints}`);
}

export function exit(status: number | null): string {
  return diedBySignal(status) ? "was killed by a signal" : `exited with status ${status}`;
}

function adviceFor(ending: Ending, lane: Lane): string {
  if (ending === "signed-out") return howToSignIn(lane);
  if (ending === "out-of-credit") return `Add credit to the account, then run \`laneway resume ${lane.name}\`.`;
  if (ending === "misconfigured") return `Check the model and baseUrl of lanes.${lane.name} in laneway.yml.`;
  return ending === "interrupted" ? "The model could not be reached." : "";
}
