import parseDuration from "parse-duration";
import type { Ending, JobResult } from "../../board/model/job.ts";
import { clock } from "../../clock.ts";
import { lastLine } from "../process/lines.ts";
import { diedBySignal } from "../process/wrapper.ts";
import type { ModelError } from "./agent.ts";
import { describeSignIn, type Lane } from "./lane.ts";
import type { Transcript } from "./transcript.ts";

/** EX_TEMPFAIL, from sysexits.h. */
const RATE_LIMITED = 75;
const UNKNOWN_CONVERSATION = /no (?:rollout|conversation|previous sessions?) found|session not found|resuming session/i;
/** What bubblewrap, `env` and the launching shell print when the program never got to run. */
const NEVER_STARTED = /^(?:bwrap: |(?:\/usr\/bin\/)?env: |laneway: )/;
/** What Claude Code says when a program that its own sandbox needs is missing. */
const NO_INNER_SANDBOX = /^Sandbox required but unavailable: [^·]*/i;

export type EndReason = Pick<JobResult, "ending" | "detail"> & Partial<Pick<JobResult, "retryAt">>;

/** How a run ended, given that its program exited by itself. */
export function classifyExit(lane: Lane, transcript: Transcript, status: number | null): EndReason {
  const stderr = transcript.stderr.trim();
  if (status !== 0 && NEVER_STARTED.test(stderr) && transcript.message === "") {
    const fix = `If it needs files that the sandbox hides, list them in lanes.${lane.name}.paths.`;
    return { ending: "misconfigured", detail: `The lane's program could not start: ${stderr}\n${fix}` };
  }
  if (status === RATE_LIMITED)
    return { ending: "rate-limited", detail: lastLine(stderr) || `It ${describeExit(status)}.` };

  const succeeded = lane.agent.observe === null ? status === 0 : transcript.succeeded;
  if (succeeded) return { ending: "completed", detail: "" };
  if (lane.agent.observe === null || diedBySignal(status))
    return { ending: "failed", detail: `The lane ${describeExit(status)}.` };

  const lack = NO_INNER_SANDBOX.exec(transcript.error?.text ?? "")?.[0].trim();
  if (lack) return { ending: "misconfigured", detail: `${lack}\nInstall it, for example with \`apt install socat\`.` };

  const trouble = findModelTrouble(lane, transcript, status === null ? null : lane.agent.refusalStatus?.(status));
  if (trouble) return trouble;
  if (transcript.error) return { ending: "failed", detail: transcript.error.text };
  if (status === 0 || transcript.hasWorked || transcript.conversation) {
    return { ending: "failed", detail: `The agent ${describeExit(status)} before it had finished.` };
  }
  const fix = `Check lanes.${lane.name} in laneway.yml, and the CLI's version.`;
  return { ending: "misconfigured", detail: `The agent ${describeExit(status)} before it began: ${stderr}\n${fix}` };
}

/** The trouble with its model that the agent is in, if any. */
export function findModelTrouble(lane: Lane, transcript: Transcript, httpStatus?: number | null): EndReason | null {
  // Standard error counts only before the work began: later it may hold anything that a tool printed.
  const hasOnlyStderr = lane.agent.observe !== null && !transcript.hasWorked;
  const error = transcript.error ?? (hasOnlyStderr ? { text: transcript.stderr.trim() } : null);
  const ending = error && classifyModelError({ ...error, status: error.status ?? httpStatus });
  if (!error || !ending) return null;

  const wait = parseRetryDelay(error.text);
  const retryAt = transcript.retryAt ?? (wait === null ? null : clock.now() + wait);
  const detail = [error.text, suggestFix(ending, lane)].join("\n").trim();
  return { ending, detail, retryAt: ending === "rate-limited" ? retryAt : null };
}

export function forgotConversation(transcript: Transcript): boolean {
  return !transcript.hasWorked && UNKNOWN_CONVERSATION.test(`${transcript.error?.text} ${transcript.stderr}`);
}

export function describeExit(status: number | null): string {
  return diedBySignal(status) ? "was killed by a signal" : `exited with status ${status}`;
}

function suggestFix(ending: Ending, lane: Lane): string {
  if (ending === "signed-out") return describeSignIn(lane);
  if (ending === "out-of-credit") return "Add credit to the account.";
  if (ending === "misconfigured") return `Check the model and baseUrl of lanes.${lane.name} in laneway.yml.`;
  return ending === "interrupted" ? "The model could not be reached." : "";
}

/** In order: an empty account often answers with a rate limit's status. */
const SIGNS: { ending: Ending; statuses: number[]; words: RegExp }[] = [
  {
    ending: "out-of-credit",
    statuses: [402],
    words:
      /insufficient.(?:quota|credit|balance|funds)|credit.balance|credits are depleted|billing.(?:error|hard)|payment required|quota exceeded\. check your plan/i,
  },
  {
    ending: "rate-limited",
    statuses: [429, 503, 529],
    words: /rate.?limit|usage.limit|too many requests|resource.exhausted|quota|overloaded|hit your .{0,20}limit/i,
  },
  {
    ending: "signed-out",
    statuses: [401, 403],
    words:
      /unauthori[sz]ed|unauthenticated|authenticat|not (?:logged|signed) in|(?:log|sign) ?in again|api.key (?:is )?(?:not valid|missing)|(?:invalid|incorrect).api.key|ProviderAuthError|manual authorization/i,
  },
  {
    ending: "misconfigured",
    statuses: [404],
    words: /model.?not.?found|unknown model|model .{0,80}(?:not exist|not supported|not found)/i,
  },
  {
    ending: "interrupted",
    statuses: [500, 502, 504],
    words:
      /connection (?:error|refused|reset|failed)|(?:unable to|cannot) connect|ECONN|ENOTFOUND|EAI_AGAIN|ENETUNREACH|ETIMEDOUT|fetch failed|error sending request|stream disconnected|timed out|reconnecting|high demand/i,
  },
];

const STATUS = /(?:status|code|error)\W{1,4}([45]\d\d)\b/i;
const WAIT = /(?:try again|retry|resets?) (?:in|after) ((?:[\d.]+ ?[a-z]+ ?)+)/i;

/** The ending that an error calls for, unless it is the card's own failure. */
export function classifyModelError(error: ModelError): Ending | null {
  const status = error.status ?? Number(STATUS.exec(error.text)?.[1]);
  const [credit] = SIGNS;
  if (credit?.words.test(error.text)) return credit.ending;
  const sign =
    SIGNS.find(({ statuses }) => statuses.includes(status)) ?? SIGNS.find(({ words }) => words.test(error.text));
  return sign?.ending ?? null;
}

/** How long the provider asks to be left alone, where its message says. */
export function parseRetryDelay(text: string): number | null {
  return parseDuration(WAIT.exec(text)?.[1] ?? "");
}
