import type { PushRefusal } from "../../model/git.ts";
import type { LaneTrouble } from "../../model/job.ts";
import type { ReasonCode, ReasonParams } from "../../model/reason.ts";
import type { Cap } from "../../model/usage.ts";
import { moment } from "../../text/format.ts";
import { code, codeBlock, codes, join, link, type Markdown, md, phrase, quote } from "../../text/markdown.ts";
import { OBSTACLES, offerCommands } from "./external.ts";

export interface Explanation {
  why: Markdown;
  /** What a person can do. */
  next: Markdown;
}

export type ReasonTexts = { [Code in ReasonCode]: (params: ReasonParams<Code>) => Explanation };

const RUN = md`Comment \`/lane run\` to start work.`;
const RETRY = md`Comment \`/lane retry\` to carry on. Anything that you write after the command goes to the lane.`;
const PUBLISH = md`Then comment \`/lane retry\`: it only publishes the saved work, and runs no model.`;
const WAIT = md`It will start by itself.`;
const NOTHING = md`Nothing.`;

const CAPS: Record<Cap, string> = { runs: "runs", time: "running time", tokens: "tokens", dollars: "dollars" };

const PAUSES: Record<LaneTrouble, Markdown> = {
  "rate-limited": md`its provider is rate limiting it`,
  "signed-out": md`it is not signed in`,
  "out-of-credit": md`its account is out of credit`,
  misconfigured: md`its program is missing or misconfigured`,
};

const REFUSALS: Record<PushRefusal["cause"], Markdown> = {
  workflows: md`Changing \`.github/workflows\` needs the App's \`workflows\` permission: grant it in the App's settings.`,
  rules: md`A branch rule forbids this push. Let the App bypass the rule, or set \`branch\`, \`signOff\` or \`signing\` to satisfy it.`,
  permission: md`Give the App write access to the repository's contents.`,
  "too-large": md`A file is too large for GitHub: comment \`/lane run\` and say what to remove, or raise the limit.`,
  other: md`Fix the problem that GitHub names.`,
};

/** Format 1 called the fetch `begin`, and status comments still hold that. */
function activity(step: string): string {
  if (step === "fetch" || step === "begin") return "Fetching the repository";
  if (step === "push") return "Pushing the branch";
  return step === "pull-request" ? "Opening the pull request" : "Preparing the commit";
}

function said(why: Markdown, next: Markdown): Explanation {
  return { why, next };
}

function mergeAfter(parent: number): Markdown {
  return md`Merge it after #${parent}, once Laneway has changed its base.`;
}

export const reasons: ReasonTexts = {
  offBoard: () => said(md`This issue is not on the board.`, RUN),
  backlog: () => said(md`It is on the board, and not approved to run.`, RUN),
  reopened: () => said(md`The issue was reopened, and needs a new approval.`, RUN),
  notPlanned: () => said(md`The issue was closed as not planned.`, md`Reopen it to carry on.`),
  nothingToChange: (p) =>
    said(
      md`The scheduled run found nothing to change, so there is nothing to review.`,
      p.closes
        ? md`Laneway closes this issue by itself, and the schedule opens another when it is next due.`
        : md`Close this issue when you have read it: until then, the schedule opens no other. Or comment \`/lane revise\` with what you need.`,
    ),
  closedByWorkflow: () =>
    said(
      md`A workflow of the project closed the issue, but only a person can finish a card.`,
      md`Comment \`/lane done\` to accept it, or reopen it to carry on.`,
    ),
  closedByNonWriter: (p) =>
    said(
      md`${code(p.by)} closed the issue, but only a maintainer can finish a card. Cards that depend on it still wait.`,
      md`Comment \`/lane done\` to accept it, or reopen it to carry on.`,
    ),
  gone: (p) =>
    said(
      p.how === "uninstalled"
        ? md`The App lost access to this repository, or the operator took it out of \`serve\`.`
        : md`The issue was ${p.how}.`,
      md`Any work is kept. To carry on, comment \`/lane run\` on the issue in a repository where the App is installed.`,
    ),

  waiting: (p) =>
    said(md`This card waits for ${join(p.issues)} to be done. A pull request counts once a person merges it.`, WAIT),
  waitingForSubIssues: (p) =>
    said(
      md`${p.done} of ${p.total} sub-issues are done. Still open: ${join(p.open)}.`,
      md`Review the sub-issues' pull requests. This card goes to review when they are all done.`,
    ),
  waitingToStack: (p) =>
    said(
      {
        review: md`This card waits for ${p.issue} to be done. It can start sooner, on top of that issue's pull request, once that is in review and its checks pass.`,
        depth: md`This card waits for a merge in the stack of ${p.issue}, which has reached the limit of ${p.limit} pull requests.`,
        behind: md`This card waits for ${p.issue} to be merged, because that issue's branch lacks the merged work of another issue that this card depends on.`,
        begun: md`This card waits for ${p.issue} to be merged, because its own work began on another branch.`,
      }[p.cause],
      WAIT,
    ),
  mergedIntoStack: (p) =>
    said(
      md`Pull request #${p.pullRequest} was merged into ${code(p.branch)}, which has not reached the base yet.`,
      md`Merge that branch's pull request to finish this card.`,
    ),
  creatingSubIssues: () => said(md`Laneway is creating the sub-issues.`, NOTHING),
  cycle: (p) =>
    said(md`These issues wait for each other: ${join(p.issues, " → ")}.`, md`Remove one of those dependencies.`),
  blockerDropped: (p) =>
    p.missing
      ? said(
          md`It depends on ${p.issue}, which Laneway cannot find.`,
          md`Correct or remove the dependency, and this card carries on.`,
        )
      : said(
          md`It depends on ${p.issue}, which was closed as not planned, or without a merge.`,
          md`Reopen it or remove the dependency, and this card carries on.`,
        ),
  tooManyBlockers: (p) =>
    said(
      md`Its text names more than ${p.limit} issues that it depends on.`,
      md`List fewer dependencies, or group them as sub-issues of one issue and depend on that.`,
    ),

  queued: () => said(md`It is approved and queued.`, WAIT),
  laneBusy: (p) => said(md`Lane ${code(p.lane)} is busy, and its limit is ${p.limit} at a time.`, WAIT),
  allBusy: (p) => said(md`Laneway is busy, and its limit is ${p.limit} at a time.`, WAIT),
  lanePaused: (p) =>
    p.cause === "operator"
      ? said(
          md`The operator paused lane ${code(p.lane)}.${p.trouble && md` It is also paused because ${PAUSES[p.trouble.cause]}.`} ${phrase(p.detail)}`,
          md`Ask the operator to run ${code(`laneway resume ${p.lane}`)}.`,
        )
      : said(
          md`Lane ${code(p.lane)} is paused because ${PAUSES[p.cause]}. This does not count as an attempt. ${phrase(p.detail)}`,
          p.until === null
            ? md`Ask the operator to fix that and run ${code(`laneway resume ${p.lane}`)}.`
            : md`The pause ends by itself at ${moment(p.until)}.`,
        ),
  paused: () => said(md`The operator paused all lanes.`, md`Ask the operator to run \`laneway resume\`.`),
  noWorker: (p) =>
    said(
      md`No worker is online for lane ${code(p.lane)}.`,
      md`Ask the operator to start one with \`laneway worker\`, or to free space on one whose disk is full.`,
    ),
  lowDisk: () =>
    said(
      md`Laneway's disk is nearly full, so no run starts.`,
      md`Ask the operator to free some space. \`laneway gc\` shows what each workspace takes.`,
    ),
  reviewLimit: (p) =>
    said(md`The review limit of ${p.limit} is reached.`, md`Merge or close a card that awaits review.`),
  dayBudget: (p) =>
    said(
      md`Today's budget of ${CAPS[p.cap]} is spent.`,
      md`It will start after midnight UTC, or sooner if the operator raises \`budgets.day\`.`,
    ),

  running: (p) =>
    said(md`${codes(p.lanes)} is working on it (attempt ${p.attempt}).`, md`Wait, or comment \`/lane stop\`.`),
  planning: (p) =>
    said(md`${codes(p.lanes)} is making a plan, and changes nothing.`, md`Wait, or comment \`/lane stop\`.`),
  publishing: () => said(md`The work is saved, and Laneway is publishing it.`, NOTHING),
  checking: () => said(md`Laneway is running the checks on the branch as it is.`, md`Wait, or comment \`/lane stop\`.`),
  updating: () => said(md`Laneway is bringing the branch up to date with its base. No model runs.`, NOTHING),
  stopping: () => said(md`The run is stopping, and its work is being saved.`, NOTHING),
  diskFull: (p) =>
    said(
      p.worker === null
        ? md`Laneway's disk is full, so this run's work cannot be saved yet. Nothing is lost.`
        : md`The disk of worker ${code(p.worker)} is full, so this run's work cannot be saved yet. Nothing is lost.`,
      md`Ask the operator to free some space on that disk. The run then carries on by itself.`,
    ),
  retrying: (p) =>
    said(
      md`${activity(p.step)} failed: ${p.detail}`,
      md`Nothing is lost, and Laneway keeps trying. If it has to give up, it says so here. To stop now, comment \`/lane stop\`.`,
    ),

  review: (p) => {
    if (p.failing?.length) {
      return said(
        md`Pull request #${p.pullRequest} awaits review, but these checks failed when Laneway last ran them: ${codes(p.failing)}.`,
        md`Comment \`/lane revise\` to have the lane try again, or fix the branch and comment \`/lane check\`.`,
      );
    }
    return p.opinionAsks
      ? said(
          md`Pull request #${p.pullRequest} awaits review, and the second opinion asks for changes.`,
          md`Read its findings on the pull request. Comment \`/lane revise\` to have the lane deal with them, or approve if you disagree.`,
        )
      : said(
          md`Pull request #${p.pullRequest} awaits review.`,
          md`Review the pull request. For changes, request them in your review or comment \`/lane revise\`. ${p.after ? mergeAfter(p.after) : md`Merging finishes the card.`}`,
        );
  },
  approved: (p) =>
    said(
      md`Pull request #${p.pullRequest} is approved.`,
      p.after
        ? mergeAfter(p.after)
        : p.ciPending
          ? md`CI is still running. Once it has passed, merge to finish the card.`
          : md`Merge it to finish the card.`,
    ),
  answered: () =>
    said(
      md`The run ended with an answer, and no pull request.`,
      md`Comment \`/lane done\` to accept it, or \`/lane revise\` with what you need.`,
    ),
  subIssuesDone: () =>
    said(
      md`All sub-issues are done.`,
      md`Check that they solve this issue together, then comment \`/lane done\` or \`/lane revise\`.`,
    ),
  ciRed: (p) =>
    said(
      md`Pull request #${p.pullRequest} awaits review, and CI is failing: ${codes(p.checks)}. Laneway will not repair this by itself.`,
      p.retitled
        ? md`The title has changed, so a check of the title may pass when it next runs. Otherwise fix the failure on the branch, or comment \`/lane revise\`.`
        : md`Fix it on the branch, or comment \`/lane revise\`.`,
    ),
  conflicting: (p) =>
    said(
      md`Pull request #${p.pullRequest} conflicts with its base. Laneway will not resolve this by itself.`,
      md`Resolve it on the branch, or comment \`/lane retry\` to have the lane do it.`,
    ),

  badConfig: (p) =>
    said(
      md`The repository's Laneway config is not valid.\n\n${codeBlock(p.problem)}`,
      md`Fix \`.github/laneway.yml\` on the default branch, and this card carries on.`,
    ),
  unknownLane: (p) =>
    said(
      md`There is no lane ${code(p.lane)}. The lanes are: ${codes(p.known)}.`,
      md`Comment \`/lane run LANE\` with one of them.`,
    ),
  unknownReviewLane: (p) =>
    said(
      md`\`reviewLane\` is ${code(p.lane)}, and there is no such lane. The lanes are: ${codes(p.known)}.`,
      md`Fix \`.github/laneway.yml\` on the default branch, and this card carries on.`,
    ),
  noLane: (p) =>
    said(
      md`No lane is assigned, and the repository has no \`defaultLane\`. The lanes are: ${codes(p.known)}.`,
      md`Comment \`/lane run LANE\` with one of them.`,
    ),
  textErased: () =>
    said(
      md`The text that was approved has been erased from the issue's history.`,
      md`Read the issue as it is now. ${RUN}`,
    ),
  otherPullRequest: (p) =>
    said(
      md`${code(p.by)} already has pull request #${p.number} open for this issue, so no run was started.`,
      md`Comment \`/lane run\` to run anyway.`,
    ),
  cardBudget: (p) =>
    said(md`This card has spent its budget of ${CAPS[p.cap]}.`, md`Comment \`/lane retry\` to give it a fresh budget.`),
  storeLost: () =>
    said(md`Laneway's records were lost or restored while this card was running, so the run was not repeated.`, RETRY),

  stopped: (p) => said(md`${code(p.by)} stopped it.`, RETRY),
  blocked: (p) =>
    said(
      md`${code(p.by)} blocked it. ${phrase(p.note)}`,
      p.inReview ? md`Comment \`/lane retry\` to return it to review, or \`/lane revise\` with what to change.` : RETRY,
    ),
  taken: (p) =>
    said(
      md`${code(p.by)} took over, so automation is off.${p.checkout && md`\n\n${codeBlock(p.checkout, "sh")}`}`,
      md`When you have finished, comment \`/lane done\`, or merge Laneway's pull request if it opened one. \`/lane run\` hands the card back.`,
    ),
  question: (p) =>
    said(md`The agent has a question:\n\n${quote(p.question)}`, md`Reply in a comment, and the work resumes.`),
  failed: (p) =>
    said(
      md`Attempt ${p.attempts} failed: ${phrase(p.detail)}`,
      p.hasPullRequest
        ? RETRY
        : md`If the task is large, comment \`/lane split\` to split it. Otherwise comment \`/lane retry\` with a hint.`,
    ),
  tooLarge: (p) =>
    said(
      md`The agent found the task too large for one run.`,
      p.hasPullRequest
        ? md`Comment \`/lane revise\` with a smaller request, or close the pull request and comment \`/lane split\`.`
        : md`Comment \`/lane split\` for a plan, or split it by hand.`,
    ),
  splitPlanned: (p) =>
    said(
      md`There is a plan to split this into ${p.count} sub-issues.`,
      md`Comment \`/lane run\` to create them, \`/lane split\` for another plan, or \`/lane retry\` to carry on without splitting.`,
    ),
  planned: () =>
    said(
      md`A plan is posted on the issue, and awaits approval.`,
      md`Comment \`/lane run\` or move the card to Ready to carry out the plan. To change it, comment \`/lane plan\` with a hint, or edit its comment.`,
    ),
  laneFailed: (p) => said(md`It did not finish. ${phrase(p.detail)}`, RETRY),
  saidNothing: () => said(md`The lane ended without writing anything.`, RETRY),
  subIssueRefused: () =>
    said(
      md`GitHub refused to create a sub-issue.`,
      md`Check that the App may write issues, then comment \`/lane run\`.`,
    ),
  badSplit: (p) => {
    const problems = {
      count: md`it needs from 2 to ${p.limit} sub-tasks`,
      depth: md`this issue is already ${p.limit} splits deep`,
      order: md`its sub-tasks wait for each other, or for one that does not exist`,
      title: md`a sub-task has no title`,
    };
    return said(
      md`There is no usable plan to split this: ${problems[p.problem]}.`,
      md`You can split it by hand. ${RETRY}`,
    );
  },
  setupFailed: (p) =>
    said(md`The workspace could not be set up: ${phrase(p.detail)}`, md`Fix the cause, then comment \`/lane retry\`.`),
  noBase: (p) =>
    said(
      md`The base branch ${code(p.base)} does not exist.`,
      md`Create it or correct \`base\`, then comment \`/lane retry\`.`,
    ),
  keptInterrupting: (p) => said(md`The run was interrupted ${p.times} times. ${phrase(p.detail)}`, RETRY),
  stepFailed: (p) =>
    said(
      md`${activity(p.step)} kept failing: ${p.detail}`,
      p.awaitsPublishing ? md`Fix the cause. ${PUBLISH}` : md`Fix the cause, then comment \`/lane retry\`.`,
    ),
  pushRefused: (p) => said(md`GitHub refused the push.\n\n${codeBlock(p.detail)}`, md`${REFUSALS[p.cause]} ${PUBLISH}`),
  branchKeepsMoving: () =>
    said(
      md`Somebody kept pushing to the branch while Laneway was trying to push.`,
      md`Wait until they have finished. ${PUBLISH}`,
    ),
  pullRequestRefused: (p) => said(md`GitHub refused the pull request: ${p.detail}`, md`${REFUSALS.other} ${PUBLISH}`),
  unsigned: (p) =>
    said(
      md`The commit could not be signed: ${p.detail}`,
      md`Ask the operator to correct \`signing\` in \`laneway.yml\`. ${PUBLISH}`,
    ),
  secret: (p) =>
    said(
      md`Nothing was pushed, because a secret value is in ${codes(p.files)}.`,
      md`Comment \`/lane retry\` to have the lane remove it.`,
    ),
  unresolved: (p) => said(md`Nothing was pushed: conflict markers remain in ${codes(p.files)}.`, RETRY),
  conflict: (p) =>
    said(
      md`The lane's work conflicts with commits that people pushed, in ${codes(p.files)}. Their commits are untouched, and the lane's work is kept ${p.kept ? md`on ${link(code(p.kept.branch), p.kept.url)}` : "in its workspace"}.`,
      md`Merge the two yourself, or comment \`/lane retry\` to have the lane do it.`,
    ),
  branchExists: (p) =>
    said(
      md`A branch named ${code(p.branch)} already exists, and this card did not make it. Nothing has run.`,
      md`Delete or rename it, then comment \`/lane retry\`. If you leave it, the retry builds on it, and its commits join the pull request.`,
    ),
  baseRewritten: (p) =>
    said(
      md`Branch ${code(p.branch)} was built on commits that are not on ${code(p.base)} any more (${p.count} in all), and merging it would bring them in. Laneway never force-pushes, so it pushed nothing.`,
      md`Rebase the branch without them, then comment \`/lane retry\`. If you leave it as it is, the retry keeps them.`,
    ),
  rebaseConflict: (p) =>
    said(
      md`${code(p.base)} was rewritten during the run, and the lane's work conflicts with it in ${codes(p.files)}. Nothing was pushed, and the work is kept.`,
      md`Comment \`/lane retry\` to have the lane resolve that.`,
    ),
  mergeHasWorkflows: (p) =>
    said(
      md`The pull request conflicts with ${code(p.base)}, and merging that in would change ${codes(p.files)}, which the App may not push. No model was run.`,
      md`Merge it in yourself, or grant the App the \`workflows\` permission. Then comment \`/lane retry\`.`,
    ),
  mergeOutdated: (p) =>
    said(
      md`The base changed during the run, and ${code(p.base)} lacks commits that were being merged in. That merge was not pushed.`,
      md`Comment \`/lane retry\` to carry on from the branch as it is.`,
    ),
  pullRequestClosed: (p) =>
    said(
      md`Pull request #${p.pullRequest} was closed without merging.`,
      md`Comment \`/lane retry\` to start afresh on a new branch.`,
    ),
  parentClosed: (p) =>
    said(
      md`It is stacked on ${p.issue}, whose pull request or issue was closed without a merge.`,
      {
        open: md`Reopen what was closed, or give ${p.issue} a new pull request, and this card carries on. To go on without it, change the base of this card's pull request, or remove the dependency if it has none.`,
        merged: md`This card's change was merged into that branch. Reopen what was closed, or give ${p.issue} a new pull request, and this card carries on.`,
        closed: md`GitHub closed this card's pull request when that branch was deleted. Restore the branch and reopen both, or comment \`/lane retry\` to start afresh.`,
      }[p.was ?? "open"],
    ),
  stackConflict: (p) =>
    said(
      md`Its change conflicts with ${code(p.base)} in ${codes(p.files)}. The work is kept.`,
      md`Comment \`/lane retry\` to have the lane resolve that.`,
    ),
  cutShort: () =>
    said(
      md`The issue or its pull request was closed during the run, so nothing more was pushed.`,
      md`The work is kept.`,
    ),
  internalError: (p) =>
    said(
      md`Laneway hit an internal error on this card, and any work is kept: ${code(p.detail)}`,
      md`Comment \`/lane retry\`. If it happens again, ask the operator to report it, with the details from Laneway's log.`,
    ),

  externalIdle: (p) =>
    said(md`Laneway did not open this pull request, and acts here only when asked.`, offerCommands(p.isFork)),
  externalDone: (p) =>
    said(
      md`The run has ended, and its results are for commit ${p.commit}.${p.isOutdated && " They do not cover the commits that have been pushed since."}`,
      md`Nothing more happens here unless a maintainer asks. ${offerCommands(p.isFork)}`,
    ),
  externalClosed: () => said(md`The pull request was closed without merging.`, md`Reopen it to carry on.`),
  branchOffLimits: (p) =>
    said(
      md`${OBSTACLES[p.obstacle]} The work is kept in its workspace.`,
      md`If that has changed, comment \`/lane retry\`: it only publishes the saved work, and runs no model.`,
    ),
  noSandbox: (p) =>
    said(
      md`A fork's code never runs without a sandbox, and ${p.worker === null ? "Laneway's machine" : md`worker ${code(p.worker)}`} has \`sandbox: none\`.`,
      md`Ask the operator to turn the sandbox on there. Then comment \`/lane retry\`.`,
    ),

  merged: (p) => said(md`Pull request #${p.pullRequest} was merged.`, NOTHING),
  accepted: (p) => said(md`${code(p.by)} accepted it.`, NOTHING),
  completed: () => said(md`The issue was closed as completed.`, NOTHING),
};
