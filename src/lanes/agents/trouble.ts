import parseDuration from "parse-duration";
import type { Ending } from "../../board/model/job.ts";
import type { ModelError } from "./agent.ts";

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
export function troubleIn(error: ModelError): Ending | null {
  const status = error.status ?? Number(STATUS.exec(error.text)?.[1]);
  const [credit] = SIGNS;
  if (credit?.words.test(error.text)) return credit.ending;
  const sign =
    SIGNS.find(({ statuses }) => statuses.includes(status)) ?? SIGNS.find(({ words }) => words.test(error.text));
  return sign?.ending ?? null;
}

/** How long the provider asks to be left alone, where its message says. */
export function waitIn(text: string): number | null {
  return parseDuration(WAIT.exec(text)?.[1] ?? "");
}
