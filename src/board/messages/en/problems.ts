import type { ProblemAction, ProblemCause } from "../../model/problem.ts";
import { code, type Markdown, md } from "../../text/markdown.ts";

const actions: Record<ProblemAction, Markdown> = {
  answer: md`post the answer to a question`,
  handoff: md`post the handoff`,
  status: md`update the status comment`,
  comment: md`answer or tidy a comment`,
  label: md`change a label`,
  project: md`update the project`,
  "check-run": md`add the check run`,
  review: md`post a second opinion or the answers to a review`,
  reviewers: md`ask for review`,
  base: md`change the pull request's base`,
  "stack-list": md`list the stack in the pull request`,
  close: md`close the issue`,
  "sub-issue": md`create or link a sub-issue`,
  schedule: md`open a scheduled issue`,
  read: md`read this card, so it starts and pushes nothing`,
  sweep: md`look for changes that webhooks missed`,
  scan: md`look for cards that were moved in the project`,
};

const causes: Record<ProblemCause, Markdown> = {
  locked: md`the conversation is locked`,
  archived: md`the repository is archived`,
  team: md`the App cannot see a team, or the team cannot see the repository`,
  permission: md`GitHub does not let the App do that`,
  "not-found": md`GitHub cannot find it`,
  refused: md`GitHub refused`,
  failing: md`the request keeps failing`,
};

const fixes: Record<Exclude<ProblemCause, "permission">, Markdown> = {
  locked: md`Unlock the conversation.`,
  archived: md`Unarchive the repository, or take it out of the App's installation.`,
  team: md`Give the App \`members: read\`, have an owner accept that in the installation's settings, and give the team access to the repository.`,
  "not-found": md`Check that it still exists, and that the App's installation includes it.`,
  refused: md`Fix the problem that GitHub names, or make the change by hand.`,
  failing: md`Laneway keeps trying. If GitHub is up, the operator can check the network with \`laneway doctor\`.`,
};

/** What GitHub refused, and what keeps failing. */
export const problems = {
  actions,
  causes,
  fixes,
  couldNot: (action: Markdown, cause: Markdown, detail: string): Markdown =>
    md`Laneway could not ${action}: ${cause} (${code(detail)}).`,
  grant: (permission: string): Markdown =>
    md`Check that the App has ${code(permission)}, and that an owner has accepted that in the installation's settings.`,
  sentAgain: md`Laneway will try again by itself.`,
};
