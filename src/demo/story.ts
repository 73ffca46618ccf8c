import type { Handoff } from "../board/model/handoff.ts";
import { DEFAULT_REPOSITORY_CONFIG } from "../config/repository.ts";
import { WatchedCard } from "./card.ts";
import type { DemoPorts } from "./ports.ts";
import type { Stage } from "./stage.ts";
import { boardLine, commentText, diffText, heading } from "./terminal.ts";

const { labels, columns } = DEFAULT_REPOSITORY_CONFIG;

export interface Task {
  title: string;
  body: string;
  lane: string;
}

/** One card's way from Backlog to review. Rejects if it does not get there. */
export async function tellStory(stage: Stage, task: Task, { say, signal }: DemoPorts): Promise<Handoff> {
  const { maintainer, project } = stage;
  const issue = await maintainer.openIssue(task.title, task.body, [labels.backlog]);
  const card = new WatchedCard(stage, issue, signal);
  say(heading(`A maintainer opens ${stage.repo}#${issue}: ${task.title}`));
  const parked = await card.nextColumn(null);
  say(boardLine(parked));

  const laneLabel = labels.lanePrefix + task.lane;
  say(heading(`They label it ${laneLabel}, and drag its card to ${columns.ready} on the project`));
  await maintainer.addLabel(issue, laneLabel);
  project.drag(issue, columns.ready);
  const end = await card.follow((column) => say(boardLine(column)), parked);

  const { comment, record } = await card.handoff();
  say(heading("Laneway posts the handoff"));
  say(commentText(comment, end === "review" ? "closed" : "open"));
  if (end !== "review") throw await card.failure();

  if (record.pullRequest !== null) {
    say(heading(`Pull request #${record.pullRequest} waits for a person`));
    say(diffText(await maintainer.diff(record.pullRequest)));
  }
  return record;
}
