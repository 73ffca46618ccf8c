import { code, type Markdown, md } from "../../text/markdown.ts";

/** What is said on a pull request when a run ends that was asked for there. GitHub makes a link of a commit's id. */
export const answers = {
  asOf: (lane: string, commit: string): Markdown => md`Lane ${code(lane)} answers, as of ${commit}:`,
  withoutChange: (lane: string): Markdown => md`Lane ${code(lane)} answers, having changed nothing:`,
  pushed: (lane: string, commit: string): Markdown => md`The work of lane ${code(lane)} is pushed as ${commit}.`,
  pushedNothing: (lane: string): Markdown => md`The run on lane ${code(lane)} has ended, with no new commit.`,
  checked: (commit: string, results: Markdown | null): Markdown =>
    results ? md`The checks have run on ${commit}: ${results}.` : md`No checks ran on ${commit}.`,
  wholeHandoff: (issue: Markdown): Markdown => md`The whole handoff is on ${issue}.`,
  to: (point: Markdown): Markdown => md`The agent answers “${point}”:`,
  unanswered: (point: Markdown): Markdown => md`The agent did not answer “${point}”.`,
  withheld: (count: number): Markdown =>
    md`The lane was not shown ${count} ${count === 1 ? "comment" : "comments"}. Laneway leaves out a comment that is hidden, is from somebody without write access, or is from a bot that is not in \`reviewBots\`. To pass one on, quote it in a comment of your own.`,
};
