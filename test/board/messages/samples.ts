import { code } from "../../../src/board/text/markdown.ts";

// Arguments for every message, with one list for each of its wordings. Each value is a number or a «marked» text, so
// that a translation which drops or swaps one shows.

const TIME = Date.UTC(2031, 4, 17, 9, 41);
const [A, B, C] = ["«a»", "«b»", "«c»"];
const MARKUP = code("«markup»");
const USAGE = { inputTokens: 4101, outputTokens: 52, dollars: 6.25, seconds: 71 };

const REASON = {
  ...Object.fromEntries(
    ["by", "lane", "detail", "issue", "note", "checkout", "question", "base", "branch", "problem"].map((key) => [
      key,
      `«${key}»`,
    ]),
  ),
  ...Object.fromEntries(
    ["issues", "open", "lanes", "known", "checks", "files", "failing"].map((key) => [
      key,
      [`«${key}»`, `«more ${key}»`],
    ]),
  ),
  ...{ done: 11, total: 12, limit: 13, attempt: 14, attempts: 15, pullRequest: 16, number: 17, count: 18, times: 19 },
  ...{ until: TIME, kept: { branch: "«branch»", url: "https://example.com/«url»" } },
};

const each = (key, values) => values.map((value) => ({ [key]: value }));
const CAPS = each("cap", ["runs", "time", "tokens", "dollars"]);
const STEPS = each("step", ["fetch", "begin", "push", "pull-request", "commit"]);

const REASON_VARIANTS = {
  gone: each("how", ["deleted", "transferred", "uninstalled"]),
  nothingToChange: each("closes", [true, false]),
  blockerDropped: each("missing", [true, false]),
  lanePaused: [
    { cause: "rate-limited" },
    ...["signed-out", "out-of-credit", "misconfigured", "operator"].map((cause) => ({ cause, until: null })),
    { cause: "operator", until: null, trouble: { cause: "out-of-credit" } },
  ],
  dayBudget: CAPS,
  cardBudget: CAPS,
  retrying: STEPS,
  stepFailed: [...STEPS, { step: "push", awaitsPublishing: true }],
  review: [{}, { failing: [] }, { failing: [], opinionAsks: true }, { failing: [], after: 20 }],
  waitingToStack: each("cause", ["review", "depth", "behind", "begun"]),
  parentClosed: each("was", [undefined, "merged", "closed"]),
  ciRed: each("retitled", [false, true]),
  approved: [...each("ciPending", [false, true]), { after: 20 }],
  blocked: each("inReview", [false, true]),
  failed: each("hasPullRequest", [false, true]),
  tooLarge: each("hasPullRequest", [false, true]),
  taken: [{}, { checkout: null }],
  badSplit: each("problem", ["count", "depth", "order", "title"]),
  pushRefused: each("cause", ["workflows", "rules", "permission", "too-large", "other"]),
  conflict: [{}, { kept: null }],
  externalIdle: each("isFork", [false, true]),
  externalDone: [false, true].map((flag) => ({ commit: A, isFork: flag, isOutdated: flag })),
  branchOffLimits: each("obstacle", ["fork", "default", "protected"]),
  diskFull: each("worker", [A, null]),
  noSandbox: each("worker", [A, null]),
};

// biome-ignore format: a table
const ARGUMENTS = {
  "comments.runningFor": [[71, TIME]],
  "comments.phase": ["preparing", "setup", "agent", "review", "checks", "base", "proof"].flatMap((phase) => [[phase, null], [phase, A]]),
  "comments.lastActivity": [[71, A], [71, ""]],
  "comments.projectUnreachable": [["personal"], ["permission"], ["not-found"], ["no-status-field"]],
  "comments.keptAt": [[A, B, C], [A, undefined, C]],
  "comments.removedAfter": [[7, true], [7, false]],
  "comments.removedOn": [[TIME, true], [TIME, false]],
  "comments.checkpointsGo": [[0]],
  "comments.overdue": [[TIME, MARKUP]],
  "comments.stillNeeded": [[[A, B]]],
  "comments.branchesGo": [[[A, B], TIME], [[A, B], null]],
  "comments.ignoredFilesGo": [[[A, B]]],
  "comments.after": [[[3, 4]]],
  "replies.unknownCommand": [[A, B], [A, null]],
  "replies.unknownLane": [[A, [B, C]]],
  "replies.notInRace": [[[A, B]], [[]]],
  "external.cannotRevise": [["fork"], ["default"], ["protected"]],
  "external.noLane": [[A, [B, C]]],
  "answers.checked": [[A, MARKUP], [A, null]],
  "handoff.withoutModel": [[71]],
  "handoff.checksFail": [[[A, B], true], [[A, B], false], [[A, B], null]],
  "handoff.missingGrant": [[], [C]].map((dotenv) => [A, { hidden: [A, B], grant: "«grant»", dotenv }]),
  "handoff.flag": ["protected-paths", "mass-deletion", "oversized", "untouched-conflict"].map((kind) => [{ kind, count: 2100 }, MARKUP]),
  "handoff.testProof": [[A, MARKUP], [A, undefined]],
  "handoff.overlaps": [[[3, 4]]],
  "handoff.failedOver": [[[A, B], C]],
  "handoff.subIssue": [[3, 4], [3, null]],
  "handoff.spent": [
    [USAGE],
    [{ ...USAGE, agentSeconds: 43 }],
    [{ ...USAGE, outputTokens: null, partial: true }],
    [{ ...USAGE, inputTokens: null, outputTokens: null, dollars: null }],
  ],
};

/** Most messages take only texts and numbers, for which any distinct values will do. */
const PLAIN = [["101", "102", "103", "104"]];

export function samplesFor(path) {
  const [group, name] = path.split(".");
  if (group !== "reasons") return ARGUMENTS[path] ?? PLAIN;
  return (REASON_VARIANTS[name] ?? [{}]).map((variant) => [{ ...REASON, ...variant }]);
}
