import { columnNamed, sameName } from "../../model/column.ts";
import { repositoryUrl } from "../../model/facts.ts";
import type { Draft } from "../draft.ts";
import { priorityOf } from "./priority.ts";

/** Shows the card's column, lane and pull request on its project item. */
export function mirrorProject(draft: Draft): void {
  const { card, repository, snapshot } = draft;
  const { project: url, columns } = repository.config;
  const { project } = snapshot;
  if (!url || !project?.reachable || project.item?.archived || card.column === null) return;
  // A closed issue is left wherever the project's own workflows put it, unless it is done.
  if (snapshot.issue.state !== "open" && (card.column !== "done" || project.item === null)) return;

  const shown = card.shown.project;
  const wanted = columns[card.column];
  const lastMove = shown?.moves.at(-1);
  const current = lastMove && lastMove.at >= snapshot.readAt ? lastMove.status : (project.item?.status ?? null);
  const parkedElsewhere =
    current !== null && columnNamed(columns, current) === null && sameName(lastMove?.status ?? "", wanted);
  const moves =
    !sameName(current ?? "", wanted) && !parkedElsewhere && project.options.some((option) => sameName(option, wanted));

  const lane = card.lane ?? draft.run?.terms.lane ?? card.lastRun?.lane ?? null;
  const pullRequestUrl = card.pullRequest === null ? null : `${repositoryUrl(snapshot)}/pull/${card.pullRequest}`;
  const changes = {
    ...(moves && { status: wanted }),
    ...(lane !== null && lane !== shown?.lane && { lane }),
    ...(pullRequestUrl !== null && pullRequestUrl !== shown?.pullRequestUrl && { pullRequestUrl }),
  };
  if (Object.keys(changes).length === 0) return;

  const itemId = project.item?.id ?? (shown && shown.at >= snapshot.readAt ? shown.itemId || null : null);
  draft.effects.push({
    key: `project:${card.column}`,
    priority: priorityOf(card),
    mirrors: true,
    write: { type: "show-on-project", project: url, issueNodeId: snapshot.issue.nodeId, itemId, ...changes },
  });
}
