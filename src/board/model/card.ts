import { z } from "zod";
import { changedFileSchema } from "./change.ts";
import { COLUMNS } from "./column.ts";
import { workSchema } from "./git.ts";
import { conversationSchema, workspaceRefSchema } from "./job.ts";
import { watermarkSchema } from "./order.ts";
import { questionsSchema } from "./question.ts";
import { reportSchema, subtaskSchema } from "./report.ts";
import { type CardId, cardIdSchema } from "./repository.ts";
import { runRequestSchema } from "./request.ts";
import { cardStateSchema, idle, isOffBoard, OFF_BOARD, placementSchema, queueSchema } from "./state.ts";
import { termsSchema } from "./terms.ts";
import { NO_SPEND, spendSchema } from "./usage.ts";

/** The issue's text as a writer approved it. No other version reaches a lane. */
const approvalSchema = z.object({ by: z.string(), at: z.number(), title: z.string(), body: z.string() });

const branchSchema = z.object({
  name: z.string().nullable(),
  /** The branch that work starts from and merges into: the open pull request's, if any. Empty until it is read. */
  base: z.string(),
  /** Grows when a pull request ends, since the next one needs a new branch. */
  generation: z.number(),
  /** The commit that was last pushed. */
  headSha: z.string().nullable(),
  /** Heads that Laneway has pushed over. A read that shows one is lagging. */
  oldHeads: z.array(z.string()),
  /** When its first run started. */
  startedAt: z.number().optional(),
});

const pullRequestSchema = z.object({
  number: z.number(),
  /** It was merged or closed, so nothing more goes to its branch. */
  ended: z.boolean(),
  mergeCommit: z.string().nullable(),
  /** The head that was merged, the branch that it went into, and when. */
  merge: z.object({ head: z.string(), base: z.string(), at: z.number() }).optional(),
});

export const stackSchema = z.object({
  /** The issue whose branch the card started from. */
  parent: z.number(),
  /** The branches that have been below it. */
  branches: z.array(z.string()),
  /** The tips of its base that need no further update. */
  followed: z.array(z.string()).default([]),
  /** The head that its last update found to conflict with the base. */
  conflictAt: z.string().nullable().default(null),
  /** GitHub closed its pull request when its base was deleted, and Laneway is to undo that. */
  isReopening: z.boolean().default(false),
});

const raceEntrySchema = z.object({
  lane: z.string(),
  branch: z.string(),
  commit: z.string(),
  report: reportSchema,
  picked: z.boolean(),
});

/** What one run leaves for the next. */
export const savedWorkSchema = z.object({
  unpublished: workSchema.nullable(),
  /** The work is finished, so `retry` only has to publish it. */
  awaitsPublishing: z.boolean(),
  /** `steers` has the keys of those that the conversation holds. */
  conversation: conversationSchema.extend({ lane: z.string(), steers: z.array(z.string()).optional() }).nullable(),
  race: z.array(raceEntrySchema),
});

const splitSchema = z.object({
  /** The run that planned it. */
  id: z.string(),
  subtasks: z.array(subtaskSchema),
  /** The sub-issues made so far, in the order of `subtasks`. */
  issues: z.array(z.object({ number: z.number(), id: z.number() })),
});

/** A label that Laneway wrote lately, which a lagging read may not show yet. */
const labelWriteSchema = z.object({
  number: z.number(),
  label: z.string(),
  present: z.boolean(),
  at: z.number(),
  /** The last event that anybody else had caused on this label. A newer one outranks this write. */
  after: z.string().nullable(),
});

/** What Laneway last put on GitHub. */
const shownSchema = z.object({
  status: z.object({ commentId: z.number(), body: z.string(), at: z.number() }).nullable(),
  /** A status comment that somebody deleted, which an older read may still show. */
  deletedStatus: z.number().optional(),
  labels: z.array(labelWriteSchema),
  /** The list in its pull request's description. */
  stackList: z.string().optional(),
  project: z
    .object({
      itemId: z.string(),
      at: z.number(),
      lane: z.string().nullable(),
      pullRequestUrl: z.string().nullable(),
      /** The last few Status values written, newest last. */
      moves: z.array(z.object({ status: z.string(), at: z.number() })),
    })
    .nullable(),
  /** The column on which the card and its project item last agreed. */
  agreedColumn: z.enum(COLUMNS).optional(),
  /** Where Laneway has set out to move the item since. A write may land though its reply is lost. */
  attemptedColumns: z.array(z.enum(COLUMNS)).default([]),
  /** A drag whose mover is not known. `reported` has the card's column at the time when the wait for a name ended. */
  undecidedDrag: z
    .object({
      at: z.number(),
      seenAt: z.number(),
      reported: z.object({ column: z.enum(COLUMNS).nullable() }).nullable(),
    })
    .nullable()
    .default(null),
});

/** What each decision works out afresh from the rest of the card, and stores for the queue and for readers. */
const derivedSchema = placementSchema.extend({
  title: z.string(),
  /** Its place in the repository's `priorities`: lower goes first. */
  rank: z.number(),
  queue: queueSchema,
  lookAgainAt: z.number().nullable(),
  /** It is in review and green, in a repository that stacks cards. */
  hasPassingChecks: z.boolean().default(false),
  /** The open pull requests of its stack. */
  mergeOrder: z.array(z.number()).default([]),
});

export const cardSchema = z.object({
  ...cardIdSchema.shape,
  ...derivedSchema.shape,
  createdAt: z.number(),
  /** When it entered its column. Null where an earlier release put it there. */
  movedAt: z.number().nullable().default(null),
  state: cardStateSchema,
  /** Grows with each order obeyed and each run, so that a store that is behind the status comment can tell. */
  revision: z.number(),
  /** The only run that can change this card. One that was told to stop stays here until it has saved its work. */
  runId: z.string().nullable(),
  lastRun: z.object({ attempt: z.number(), lane: z.string(), endedAt: z.number() }).nullable(),
  terms: termsSchema.nullable().default(null),
  /** What was last ordered, until a run has done it. */
  unfinishedRequest: runRequestSchema.nullable().default(null),
  /** The gist of its last handoff for review, which its dependants and its parent are given. */
  result: z
    .object({ summary: z.string(), files: z.array(changedFileSchema), hasRedChecks: z.boolean().optional() })
    .nullable(),
  /** Why the issue can no longer be reached. */
  gone: z.enum(["deleted", "transferred", "uninstalled"]).nullable(),

  /** The lane that a person assigned, as they wrote it. */
  lane: z.string().nullable(),
  approval: approvalSchema.nullable(),
  /** The plan that the issue showed at its approval. */
  plan: z.string().nullable().default(null),
  /** A plan was asked for, so a retry or a revision plans again until somebody orders the work. */
  isPlanning: z.boolean().default(false),
  questions: questionsSchema.prefault({}),
  /** What has been dealt with already, and must not be again. */
  handled: z.object({
    orders: watermarkSchema,
    /** People who were told that they may not give orders here. */
    refusedLogins: z.array(z.string()),
    /** Comments and reviews that a run has been given. */
    deliveredCommentIds: z.array(z.string()),
    /** People's own pull requests for this issue that have been pointed out. */
    otherPullRequests: z.array(z.number()),
  }),

  branch: branchSchema,
  pullRequest: pullRequestSchema.nullable(),
  /** The `generation` of each earlier branch that was merged, for the report. */
  mergedGenerations: z.array(z.number()).default([]),
  /** Runs that Laneway started by itself, and the state of the pull request that the last one was for. */
  repairs: z.object({
    ci: z.number(),
    conflicts: z.number(),
    lastFor: z.string().nullable(),
    /** The failed jobs of its head that have been seen to fail on the base too. */
    redOnBase: z.array(z.string()).default([]),
  }),
  work: savedWorkSchema,

  blockers: z.array(cardIdSchema),
  /** Set until its branch has taken in the merge of the card that it builds on. */
  stack: stackSchema.nullable().default(null),
  split: splitSchema.nullable(),
  /** How many splits lie between this card and an issue that a person wrote. */
  depth: z.number(),

  /** `spendAtReset` is what had been spent when a person last lifted the budget. */
  budget: z.object({ spend: spendSchema, spendAtReset: spendSchema }),
  retention: z.object({
    workspaces: z.array(workspaceRefSchema),
    /** Commits whose files are on GitHub, or were there from the start. */
    safeCommits: z.array(z.string()),
    /** The branches that its runs made, each with its last commit before anybody else pushed to it. */
    branches: z.array(z.object({ name: z.string(), commit: z.string() })).default([]),
    /** By `/lane keep`. */
    pinned: z.boolean(),
  }),
  shown: shownSchema,
});

export type Card = z.infer<typeof cardSchema>;
export type Approval = z.infer<typeof approvalSchema>;
export type SavedWork = z.infer<typeof savedWorkSchema>;
export type RaceEntry = z.infer<typeof raceEntrySchema>;
export type Stack = z.infer<typeof stackSchema>;
export type Split = z.infer<typeof splitSchema>;
export type LabelWrite = z.infer<typeof labelWriteSchema>;

export const NO_WORK: SavedWork = { unpublished: null, awaitsPublishing: false, conversation: null, race: [] };

export function newCard({ repositoryId, issue }: CardId, now: number): Card {
  return {
    repositoryId,
    issue,
    ...OFF_BOARD,
    title: "",
    rank: 0,
    queue: null,
    lookAgainAt: null,
    hasPassingChecks: false,
    mergeOrder: [],
    createdAt: now,
    movedAt: null,
    state: idle(OFF_BOARD),
    revision: 0,
    runId: null,
    lastRun: null,
    terms: null,
    unfinishedRequest: null,
    result: null,
    gone: null,
    lane: null,
    approval: null,
    plan: null,
    isPlanning: false,
    questions: questionsSchema.parse({}),
    handled: { orders: { at: 0, keys: {} }, refusedLogins: [], deliveredCommentIds: [], otherPullRequests: [] },
    branch: { name: null, base: "", generation: 1, headSha: null, oldHeads: [] },
    pullRequest: null,
    mergedGenerations: [],
    repairs: { ci: 0, conflicts: 0, lastFor: null, redOnBase: [] },
    work: NO_WORK,
    blockers: [],
    stack: null,
    split: null,
    depth: 0,
    budget: { spend: NO_SPEND, spendAtReset: NO_SPEND },
    retention: { workspaces: [], safeCommits: [], branches: [], pinned: false },
    shown: { status: null, labels: [], project: null, attemptedColumns: [], undecidedDrag: null },
  };
}

/** Whether it is the record of a pull request that Laneway did not open, and of no issue. */
export function isExternal({ issue, pullRequest }: Card): boolean {
  return pullRequest?.number === issue;
}

/** It is closed or off the board, nothing runs on it, and nobody has asked for its work to be kept. */
export function isAtRest({ state, runId, questions, retention }: Card): boolean {
  const isIdle = runId === null && questions.runId === null && questions.open.length === 0;
  return (state.kind === "closed" || isOffBoard(state)) && isIdle && !retention.pinned;
}

export function openPullRequestNumber({ pullRequest }: Card): number | null {
  return pullRequest && !pullRequest.ended ? pullRequest.number : null;
}

/** The card with no branch yet. The old one stays on GitHub, and its workspace with whatever it holds. */
export function leaveBranch(card: Card): Card {
  const branch = { ...card.branch, name: null, headSha: null, generation: card.branch.generation + 1 };
  const { stackList, ...shown } = card.shown;
  return { ...card, branch, shown, pullRequest: null, work: NO_WORK, plan: null };
}

/** The card as a new run finds it: a pull request that has ended takes no more work. */
export function leaveEndedPullRequest(card: Card): Card {
  if (!card.pullRequest?.ended) return card;
  const merged = card.pullRequest.mergeCommit === null ? [] : [card.branch.generation];
  return { ...leaveBranch(card), mergedGenerations: [...card.mergedGenerations, ...merged] };
}

export function addSafeCommits({ retention }: Card, commits: string[]): void {
  retention.safeCommits = [...new Set([...retention.safeCommits, ...commits])];
}

/** The cards whose changes this one follows: its blockers, and the card that it is stacked on. */
export function listPrerequisites({ repositoryId, blockers, stack }: Card): CardId[] {
  return stack ? [...blockers, { repositoryId, issue: stack.parent }] : blockers;
}
