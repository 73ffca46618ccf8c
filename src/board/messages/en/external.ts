import type { PushObstacle } from "../../model/git.ts";
import { code, codes, type Markdown, md } from "../../text/markdown.ts";

export const OBSTACLES: Record<PushObstacle, Markdown> = {
  fork: md`This pull request comes from a fork, and Laneway never pushes to one.`,
  default: md`This pull request comes from the repository's default or base branch, and Laneway never pushes to that.`,
  protected: md`This pull request comes from a protected branch, and Laneway never pushes to one.`,
};

const LOOK = md`\`/lane ask\` with a question, \`/lane review\` for a model's review, or \`/lane check\` to run the checks`;

export function offerCommands(isFork: boolean): Markdown {
  return md`Comment ${!isFork && md`\`/lane revise\` to have a lane add a commit, `}${LOOK}.`;
}

/** Answers to orders on a pull request that Laneway did not open. */
export const external = {
  help: (isFork: boolean): Markdown =>
    md`Laneway did not open this pull request, so it acts here only when asked, and the commands that move a card do not apply. ${offerCommands(isFork)}`,
  refused: (login: string): Markdown =>
    md`Only someone with write access can give Laneway a command, so the one from ${code(login)} changed nothing. A maintainer can give it in a comment of their own.`,
  onlyForCards: (command: string, isFork: boolean): Markdown =>
    md`${code(`/lane ${command}`)} is for an issue's card, and Laneway did not open this pull request. ${offerCommands(isFork)}`,
  nothingToRetry: (isFork: boolean): Markdown => md`There is no unfinished run to retry. ${offerCommands(isFork)}`,
  cannotRevise: (obstacle: PushObstacle): Markdown => md`${OBSTACLES[obstacle]} ${offerCommands(true)}`,
  closed: md`This pull request is closed. Laneway works only on an open one.`,
  stillOpen: md`The workspace stays while the pull request is open. Comment \`/lane archive\` once it is merged or closed.`,
  noLane: (prefix: string, known: string[]): Markdown =>
    md`No lane is chosen, and the repository has no \`defaultLane\`. Add one of the labels ${codes(known.map((lane) => prefix + lane))}, then give the command again.`,
  justPushed: md`Somebody pushed to the fork just before this command, so you may not have seen its latest commit. Nothing has run. Read the change as it is now, then give the command again.`,
  pushesUnrecorded: md`GitHub does not show Laneway when this fork was pushed to, so it cannot tell which commit you saw. Nothing has run. Give the command in the summary of a review, which records its commit.`,
};
