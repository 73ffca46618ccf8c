import type { Phase } from "../../model/phase.ts";
import type { ProjectView } from "../../model/snapshot.ts";
import { day, elapsed, moment } from "../../text/format.ts";
import { code, codes, type Markdown, md } from "../../text/markdown.ts";

const unreachable: Record<Extract<ProjectView, { reachable: false }>["cause"], Markdown> = {
  personal: md`an App cannot reach a personal account's project, so the operator must set \`PROJECTS_TOKEN\``,
  permission: md`the App probably lacks the organization's Projects permission`,
  "not-found": md`it was not found: check \`project\`, and the App's Projects permission`,
  "no-status-field": md`it has no Status field`,
};

const phases: Record<Phase, string> = {
  preparing: "preparing the workspace",
  setup: "running the set-up command",
  agent: "the agent is working",
  review: "getting a second opinion",
  checks: "running the checks",
  base: "running checks on the base, to compare",
  proof: "running the new tests without the change",
};

/** The status comment, the closing comment and sub-issues. */
export const comments = {
  languageName: "English",
  next: (next: Markdown): Markdown => md`**Next:** ${next}`,
  whereWorkIs: "Where the work is",
  branch: (branch: Markdown): Markdown => md`Branch ${branch}`,
  runningFor: (seconds: number, now: number): Markdown => md`Running for ${elapsed(seconds)}, as of ${moment(now)}.`,
  phase: (phase: Phase, lane: string | null): Markdown => md`Phase${lane && md` of ${code(lane)}`}: ${phases[phase]}.`,
  lastActivity: (secondsAgo: number, activity: string): Markdown =>
    md`Last activity ${elapsed(secondsAgo)} before that${activity && md`: ${code(activity)}`}`,
  checklist: md`The agent's checklist:`,
  editedSinceApproval: md`The issue was edited after its approval. Lanes get the approved text until a maintainer comments \`/lane run\`.`,
  editedByWriter: md`A maintainer edited the issue after its last run was requested. The lane gets the new text when somebody next asks for a run, such as with \`/lane revise\`.`,
  feedbackWaits: (count: number): Markdown =>
    md`${count} ${count === 1 ? "comment is" : "comments are"} waiting for \`/lane revise\`.`,
  steered: (steers: Markdown): Markdown => md`Steered by ${steers}.`,
  anotherRunQueued: md`New feedback is queued for the next run.`,
  waitsForTurn: (limit: number): Markdown =>
    md`It is queued, and waits its turn. Laneway runs ${limit} at a time across all lanes.`,
  waitsForLane: (lane: string, limit: number): Markdown =>
    md`The card also waits whenever lane ${code(lane)} is busy. That lane runs ${limit} at a time.`,
  waitsForReviews: (limit: number): Markdown => md`New work also waits while the review limit of ${limit} is reached.`,
  startsInTurn: md`It will start by itself. \`/lane status\` says what it waits for right now.`,
  startsAfterReviews: md`\`/lane status\` says what it waits for right now. If that is the review limit, merge or close a card that awaits review.`,
  projectUnreachable: (cause: keyof typeof unreachable): Markdown =>
    md`The project is not being updated: ${unreachable[cause]}. Labels work as usual.`,
  projectLacksColumn: (column: string): Markdown =>
    md`The project has no column ${code(column)}. \`laneway board init\` adds it.`,

  keptAt: (folder: string, worker: string | undefined, command: string): Markdown =>
    worker
      ? md`The work is kept in ${code(folder)} on worker ${code(worker)}.`
      : md`The work is kept in ${code(folder)} in Laneway's data folder (${code(command)}).`,
  keptInOperatorsFolder: (lane: string): Markdown =>
    md`The work is in the operator's folder for lane ${code(lane)}, which Laneway never deletes or commits.`,
  removedAfter: (days: number, temporary: boolean): Markdown =>
    md`That folder is deleted ${days} days after the card is closed, ${temporary ? "and its files are not in git: copy what you need" : "unless it holds unpushed work"}. Comment \`/lane keep\` to keep it.`,
  removedOn: (time: number, temporary: boolean): Markdown =>
    md`That folder will be deleted on ${day(time)}, ${temporary ? "and its files are not in git: copy what you need" : "unless it holds unpushed work"}. Comment \`/lane keep\` to keep it.`,
  pinned: md`That folder is kept until somebody comments \`/lane archive\`.`,
  leftToWorker: md`The worker deletes that copy once it has gone unused and Laneway has its files.`,
  overdue: (time: number, why: Markdown): Markdown =>
    md`That folder was due to be deleted on ${day(time)}, but is still kept: ${why}`,
  stillNeeded: (cards: string[]): Markdown =>
    md`${codes(cards)} may still need it. It will be deleted when every card that depends on this one is closed.`,
  holdsUnpushed: md`it holds work that is not on GitHub. Laneway never deletes that: the operator can copy what is needed, and remove the folder.`,
  undeletable: md`Laneway could not safely delete it. \`laneway gc\` tells the operator why.`,
  checkpointsGo: (time: number): Markdown =>
    md`The copies of this card's files that Laneway saved during its runs are deleted too, on ${day(time)} at the earliest. The last one is kept if its files are not on GitHub.`,
  logsGo: (time: number): Markdown =>
    md`The logs of its runs are deleted on ${day(time)} at the earliest. The handoffs are kept.`,
  branchesGo: (names: string[], time: number | null): Markdown =>
    md`Laneway will then delete the branches that it made${time !== null && md`, on ${day(time)} at the earliest`}: ${codes(names)}. A branch is kept if an open pull request uses it, or if somebody else's commits would be lost.`,
  ignoredFilesGo: (paths: string[]): Markdown =>
    md`These git-ignored files are in no commit, and will be deleted with the folder: ${codes(paths)}.`,

  plannedSubIssues: md`**The plan** (the agent's words):`,
  after: (positions: number[]): Markdown => md`after ${positions.join(", ")}`,
  files: "Files",
  doneWhen: "Done when",
  partOf: (parent: number): Markdown => md`Part of #${parent}, planned by an agent.`,
  partialWork: (branch: Markdown): Markdown => md`Unfinished work on the parent is on ${branch}. Reuse what helps.`,
  openedBySchedule: (name: string, file: string, time: string): Markdown =>
    md`Opened by the schedule ${code(name)} in ${code(file)}, for ${time}.`,
};
