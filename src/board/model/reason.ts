import { z } from "zod";
import { pushObstacleSchema, pushRefusalSchema } from "./git.ts";
import { pauseSchema } from "./pause.ts";
import { spendSchema } from "./usage.ts";

const text = z.string();
const number = z.number();
const texts = z.array(text);
const flag = z.boolean().optional();
const cap = spendSchema.keyof();

/**
 * Every reason, with what it carries. Reasons are kept in the store and in status comments, so a code is never renamed
 * or removed, and a parameter that is added later is optional. The catalogues only put them into words.
 */
const PARAMS = {
  // Backlog
  offBoard: {},
  backlog: {},
  reopened: {},
  notPlanned: {},
  closedByWorkflow: {},
  closedByNonWriter: { by: text },
  nothingToChange: { closes: flag },

  // Waiting
  waiting: { issues: texts },
  waitingForSubIssues: { done: number, total: number, open: texts },
  creatingSubIssues: {},
  waitingToStack: { issue: text, cause: z.enum(["review", "depth", "behind", "begun"]), limit: number },
  mergedIntoStack: { pullRequest: number, branch: text },

  // Ready
  queued: {},
  laneBusy: { lane: text, limit: number },
  allBusy: { limit: number },
  lanePaused: pauseSchema.omit({ since: true }).shape,
  paused: {},
  noWorker: { lane: text },
  lowDisk: {},
  reviewLimit: { limit: number },
  dayBudget: { cap },

  // Running
  running: { lanes: texts, attempt: number },
  planning: { lanes: texts },
  publishing: {},
  checking: {},
  updating: {},
  stopping: {},
  diskFull: { worker: text.nullable() },
  retrying: { step: text, detail: text },

  // Review required. `after` is the open pull request that this one is stacked on.
  review: {
    pullRequest: number,
    failing: texts.optional(),
    opinionAsks: flag,
    retitled: flag,
    after: number.optional(),
  },
  approved: { pullRequest: number, ciPending: flag, after: number.optional() },
  answered: {},
  subIssuesDone: {},
  ciRed: { pullRequest: number, checks: texts, retitled: flag },
  conflicting: { pullRequest: number },

  // Blocked before a run
  gone: { how: z.enum(["deleted", "transferred", "uninstalled"]) },
  cycle: { issues: texts },
  blockerDropped: { issue: text, missing: z.boolean() },
  tooManyBlockers: { limit: number },
  badConfig: { problem: text },
  unknownLane: { lane: text, known: texts },
  unknownReviewLane: { lane: text, known: texts },
  noLane: { known: texts },
  textErased: {},
  otherPullRequest: { by: text, number },
  cardBudget: { cap },
  storeLost: {},

  // Blocked by a person
  stopped: { by: text },
  blocked: { by: text, note: text, inReview: flag },
  taken: { by: text, checkout: text.nullable() },
  pullRequestClosed: { pullRequest: number },
  /** `was` is what became of the card's own pull request. */
  parentClosed: { issue: text, was: z.enum(["merged", "closed"]).optional() },

  // Blocked by how a run ended
  question: { question: text },
  failed: { attempts: number, detail: text, hasPullRequest: flag },
  tooLarge: { hasPullRequest: flag },
  splitPlanned: { count: number },
  planned: { run: text },
  laneFailed: { detail: text },
  saidNothing: {},
  subIssueRefused: {},
  badSplit: { problem: z.enum(["count", "depth", "order", "title"]), limit: number },
  setupFailed: { detail: text },
  noBase: { base: text },
  keptInterrupting: { times: number, detail: text },
  stepFailed: { step: text, detail: text, awaitsPublishing: flag },
  pushRefused: pushRefusalSchema.omit({ kind: true }).shape,
  branchKeepsMoving: {},
  pullRequestRefused: { detail: text },
  unsigned: { detail: text },
  secret: { files: texts },
  unresolved: { files: texts },
  conflict: { files: texts, kept: z.object({ branch: text, url: text }).nullable() },
  branchExists: { branch: text },
  baseRewritten: { base: text, branch: text, count: number },
  rebaseConflict: { base: text, files: texts },
  mergeHasWorkflows: { base: text, files: texts },
  mergeOutdated: { base: text },
  stackConflict: { base: text, files: texts },
  cutShort: {},
  internalError: { detail: text },

  // On an external pull request
  externalIdle: { isFork: z.boolean() },
  externalDone: { isFork: z.boolean(), commit: text, isOutdated: flag },
  externalClosed: {},
  branchOffLimits: { obstacle: pushObstacleSchema },
  noSandbox: { worker: text.nullable() },

  // Done
  merged: { pullRequest: number },
  accepted: { by: text },
  completed: {},
};

export type ReasonCode = keyof typeof PARAMS;
export type ReasonParams<Code extends ReasonCode> = z.infer<z.ZodObject<(typeof PARAMS)[Code]>>;

/** Why a card is where it is. */
export type Reason = { [Code in ReasonCode]: { code: Code; params: ReasonParams<Code> } }[ReasonCode];

type Variant = z.ZodObject<{ code: z.ZodLiteral; params: z.ZodObject }>;

export const reasonSchema = z.discriminatedUnion(
  "code",
  Object.entries(PARAMS).map(
    ([code, params]): Variant => z.object({ code: z.literal(code), params: z.object(params) }),
  ) as [Variant, ...Variant[]],
) as z.ZodType as z.ZodType<Reason>;

export function because<Code extends ReasonCode>(
  code: Code,
  ...[params]: keyof (typeof PARAMS)[Code] extends never ? [] : [ReasonParams<Code>]
): Reason {
  return { code, params: params ?? {} } as Reason;
}

/** The most of an error or a lane's last words that a reason carries. */
export const DETAIL_LIMIT = 500;

/** The most files that a reason names. */
export const NAMED_FILES = 10;
