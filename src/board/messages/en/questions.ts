import { code, type Markdown, md } from "../../text/markdown.ts";

/** What goes with a lane's answer or plan, or is said in place of an answer. */
export const questions = {
  plan: (lane: string): Markdown => md`Plan by lane ${code(lane)}`,
  withUnfinishedWork: (lane: string, commit: string): Markdown =>
    md`Lane ${code(lane)} answers, as of ${commit} and the unfinished work on top of it:`,
  shortened: md`The rest was cut to fit in a comment.`,
  open: (count: number): Markdown => md`${count} ${count === 1 ? "question awaits" : "questions await"} an answer.`,
  waits: (why: Markdown): Markdown => md`The answer has to wait. ${why}`,
  unanswered: (why: Markdown, advice: Markdown): Markdown => md`The question was not answered. ${why}\n\n${advice}`,
  stopped: (by: string): Markdown => md`The question was not answered, because ${code(by)} commented \`/lane stop\`.`,
  lost: md`Laneway's records were lost or restored before it could be answered.`,
  askAgain: md`Comment \`/lane ask\` with the question to try again.`,
  askToLift: md`Comment \`/lane ask\` with the question again to give the card a fresh budget.`,
  askAfter: (next: Markdown): Markdown => md`${next} Then ask again.`,
};
