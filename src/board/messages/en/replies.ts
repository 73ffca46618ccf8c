import type { Column } from "../../model/column.ts";
import type { CommandName } from "../../model/order.ts";
import { code, codes, type Markdown, md } from "../../text/markdown.ts";

const columns: Record<Column, string> = {
  backlog: "Backlog",
  waiting: "Waiting",
  ready: "Ready",
  running: "Running",
  review: "Review required",
  blocked: "Blocked",
  done: "Done",
};

const commands: Record<CommandName, string> = {
  run: "Approve the issue as it is now and start work, or carry out a plan",
  steer: "Correct the lane while it works",
  stop: "Stop the run, keeping its work",
  retry: "Carry on with a blocked card",
  revise: "Rework the pull request with all unresolved feedback",
  ask: "Have a lane answer a question from the code, changing nothing",
  plan: "Have a lane post a plan before any code, or revise the plan",
  split: "Have a lane plan smaller sub-issues",
  review: "Get a second opinion from another lane",
  check: "Run the checks and the test proof on the branch as it is, with no model",
  race: "Run two to four lanes, and open a pull request with the best result",
  pick: "Switch the pull request to another lane's result from the race",
  take: "Stop automation, and show how to check out the work yourself",
  block: "Block the card, with a reason",
  done: "Accept the card as done",
  keep: "Keep the card's workspace until it is archived",
  archive: "Remove a finished card's workspace, if it holds nothing unpushed",
  status: "Say where the card is and why",
  help: "List these commands",
};

/** Why an order makes no sense just now. */
const objections = {
  closed: md`This issue is closed. Reopen it first.`,
  done: md`This card is done. Comment \`/lane run\` to start new work on it.`,
  busy: md`This card is already queued or running. Comment \`/lane steer\` with a correction, or \`/lane stop\` first.`,
  idle: md`There is nothing to stop: no run is queued or in progress.`,
  emptySteer: md`Say what the lane should do differently, in the same comment as \`/lane steer\`. To stop it, comment \`/lane stop\`.`,
  steerSubIssue: md`This card was split, and has no run of its own. Comment \`/lane steer\` on the sub-issue that needs the correction.`,
  neverRan: md`No work has been approved yet. Comment \`/lane run\` to start.`,
  inReview: md`This card awaits review, so there is nothing to retry. Comment \`/lane revise\` with what to change.`,
  noPullRequest: md`This card has no open pull request.`,
  nothingToCheck: md`This card has no pull request to check. Comment \`/lane run\` to have a lane make one, or comment \`/lane check\` on a pull request of your own.`,
  pullRequestEnded: md`This card's pull request is closed. Comment \`/lane run\` to start afresh on a new branch.`,
  hasPullRequest: md`This card already has an open pull request. Close it first.`,
  noQuestion: md`Write the question after the command, as in \`/lane ask Where is the total rounded?\``,
  tooManyQuestions: md`Too many questions await an answer here. Ask again when some have been answered, or cancel them with \`/lane stop\`.`,
  onlyAnswering: md`The lane is only answering a question, and that cannot be steered. Comment \`/lane ask\` to ask more, or \`/lane revise\` to have the code changed.`,
  tooLateToPlan: md`A plan comes before the code, and there is a pull request already. Comment \`/lane ask\` to discuss a change, or \`/lane revise\` to have it made.`,
  awaitsApproval: md`There is a plan, so there is nothing to retry. Comment \`/lane run\` to carry it out, or \`/lane plan\` with what to change.`,
  planUnread: md`Nothing was started, because the latest plan was not on the issue when this order was given. Read it, then comment \`/lane run\`. If it was deleted, move the card to Backlog first.`,
  unpublished: md`Picking another result would lose work that is not on GitHub yet. Publish it first, with \`/lane retry\` or \`/lane revise\`.`,
  raceLanes: md`A race needs two to four different lanes that work in worktrees, as in \`/lane race codex claude\`.`,
  noReviewLane: md`Name the reviewer, as in \`/lane review claude\`, or set \`reviewLane\` in \`.github/laneway.yml\`.`,
  unfinished: md`Only a card that is done or closed can be archived. Comment \`/lane done\` or close the issue first.`,
  noWorkspace: md`This card has no workspace to keep.`,
  personOnly: md`Only a person can finish a card.`,
  notReviewable: md`The card was put back. You can move a card to review only if it has an open pull request, its issue is open, and it is not running.`,
  severalCommands: md`That comment has several commands, so none was carried out. Send one per comment.`,
};

export type Objection = keyof typeof objections;

/** Answers to orders. */
export const replies = {
  columns,
  commands,
  objections,
  helpHeader: ["Command", "What it does"],
  helpFooter: md`A command must start a line, and the rest of the comment is the instruction or the reason. Commands need write access.`,
  refused: (login: string): Markdown =>
    md`Only someone with write access can start or steer work here, so the request from ${code(login)} changed nothing. A maintainer can approve this issue with \`/lane run\`.`,
  unknownMover: (column: string, label: string): Markdown =>
    md`Laneway could not tell who moved this issue to ${code(column)} on the project, so it has not acted on the move. If you meant it, add the label ${code(label)}. If not, drag the item back.`,
  unknownCommand: (typed: string, nearest: string | null): Markdown =>
    md`There is no command ${code(typed)}. ${nearest && md`Did you mean ${code(`/lane ${nearest}`)}? `}\`/lane help\` lists them all. Post a new comment, because Laneway ignores commands in edits.`,
  unknownLane: (lane: string, known: string[]): Markdown =>
    md`There is no lane ${code(lane)}. The lanes are: ${codes(known)}.`,
  longSteer: (limit: number): Markdown =>
    md`A steer can have ${limit.toLocaleString("en")} characters at most, so the lane did not get this one. Send a shorter one, or use \`/lane revise\`.`,
  lateSteer: md`No run can take this steer now, so it counts as \`/lane revise\`: the next run gets it.`,
  notInRace: (lanes: string[]): Markdown =>
    lanes.length > 0 ? md`Pick one of the race's results: ${codes(lanes)}.` : md`This card has no race to pick from.`,
};
