import { columnNamed, sameName } from "../model/column.ts";
import { type Facts, wholeSecond } from "../model/facts.ts";
import type { ProjectItem } from "../model/snapshot.ts";
import { isLanewayLabel, MOVES } from "./from-labels.ts";
import type { Order } from "./order.ts";

/** How far GitHub's time for a move may be from ours. */
const CLOCK_SLACK_MS = 3000;

/** A person's drag of the card's item. Moves by Laneway and by built-in workflows are not orders. */
export function orderFromDrag(facts: Facts): Order | null {
  const { card, repository, snapshot } = facts;
  const project = snapshot.project?.reachable ? snapshot.project : null;
  const item = project?.item;
  if (!item?.status || item.archived || item.movedAt === null || item.movedBy?.kind !== "person") return null;

  const column = columnNamed(repository.config.columns, item.status);
  const optedIn = repository.config.wholeBoard || project?.madeByLaneway === true;
  if (column === null || item.movedAt < wholeSecond(repository.projectSince)) return null;
  if (!(optedIn || wasLabelledBy(item.movedAt, facts)) || isOwnMove(item, facts)) return null;

  return {
    key: `drag:${column}:${item.movedAt}`,
    actor: item.movedBy,
    at: item.movedAt,
    verb: MOVES[column],
    args: [column],
    text: "",
    via: "drag",
    number: card.issue,
    subject: null,
  };
}

function wasLabelledBy(time: number, { repository, snapshot: { issue } }: Facts): boolean {
  const isOurs = (label: string): boolean => isLanewayLabel(repository.config, label);
  return (
    issue.labels.some(isOurs) &&
    issue.timeline.some((event) => event.type === "labeled" && event.at <= time && isOurs(event.label))
  );
}

/** On a personal project Laneway moves cards with a person's token, so only its own record tells the two apart. */
function isOwnMove({ status, movedAt }: ProjectItem, { card, repository }: Facts): boolean {
  if (!repository.config.project?.includes("/users/")) return false;
  const moves = card.shown.project?.moves ?? [];
  return moves.some((move) => sameName(move.status, status ?? "") && (movedAt ?? 0) <= move.at + CLOCK_SLACK_MS);
}
