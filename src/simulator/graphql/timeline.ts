import { closedByPull } from "../actions/references.ts";
import type { Call } from "../network/gateway.ts";
import { canSee, canUseProjects } from "../state/access.ts";
import { timestamp } from "../state/history.ts";
import { type EventName, type Issue, type IssueEvent, type TimelineItem, timelineOf } from "../state/issues.ts";
import { parseSince } from "../state/listing.ts";
import { commitObject } from "./git.ts";
import { type Args, identity, issueOrPull, type Resolvers, readableTeam } from "./resolvers.ts";

export const EVENT_TYPES: Record<EventName, string> = {
  labeled: "LabeledEvent",
  unlabeled: "UnlabeledEvent",
  renamed: "RenamedTitleEvent",
  closed: "ClosedEvent",
  reopened: "ReopenedEvent",
  merged: "MergedEvent",
  "cross-referenced": "CrossReferencedEvent",
  ready_for_review: "ReadyForReviewEvent",
  convert_to_draft: "ConvertToDraftEvent",
  review_requested: "ReviewRequestedEvent",
  head_ref_force_pushed: "HeadRefForcePushedEvent",
  head_ref_deleted: "HeadRefDeletedEvent",
  project_v2_item_status_changed: "ProjectV2ItemStatusChangedEvent",
};

/** `LabeledEvent` is asked for as `LABELED_EVENT`. */
function itemType(item: TimelineItem): string {
  const typeName = item.kind === "IssueEvent" ? EVENT_TYPES[item.event] : item.kind;
  return typeName.replace(/(?<!^)[A-Z]/g, "_$&").toUpperCase();
}

function isShown(item: TimelineItem, { caller }: Call): boolean {
  if (item.kind !== "IssueEvent") return true;
  if (item.move) return canUseProjects(caller, item.move.project.owner, "read");
  return item.event !== "cross-referenced" || !item.source || canSee(caller, item.source.repository);
}

export function timelineItems(issue: Issue, { itemTypes, since }: Args, call: Call): TimelineItem[] {
  const earliest = parseSince(since);
  return timelineOf(issue)
    .filter((item) => isShown(item, call) && item.createdAt >= earliest)
    .filter((item) => !itemTypes || itemTypes.includes(itemType(item)));
}

function commitOf({ issue, commitId }: IssueEvent): object | null {
  return commitId ? commitObject(issue.repository, commitId) : null;
}

/** One table serves every kind of event: the schema lets a query ask each only for its own fields. */
const event: Resolvers<IssueEvent> = {
  ...identity,
  actor: ({ actor }) => actor,
  createdAt: ({ createdAt }) => timestamp(createdAt),
  label: ({ label }) => label,
  previousTitle: ({ rename }) => rename?.from,
  currentTitle: ({ rename }) => rename?.to,
  stateReason: ({ stateReason }) => stateReason?.toUpperCase(),
  closer: (source) => source.source?.pull ?? commitOf(source),
  commit: commitOf,
  afterCommit: commitOf,
  pullRequest: ({ issue }) => issue.pull,
  requestedReviewer: ({ reviewer, team }, _, call) => reviewer ?? (team && readableTeam(team, call)),
  source: ({ source }) => source && issueOrPull(source),
  target: ({ issue }) => issueOrPull(issue),
  referencedAt: ({ createdAt }) => timestamp(createdAt),
  isCrossRepository: ({ source, issue }) => source?.repository !== issue.repository,
  willCloseTarget: ({ source, issue }, _, { hub }) =>
    source?.state === "open" && issue.state === "open" && closedByPull(hub, source).includes(issue),
  project: ({ move }) => move?.project,
  previousStatus: ({ move }) => move?.from,
  status: ({ move }) => move?.to,
  wasAutomated: ({ move }) => move?.wasAutomated,
};

export const timelineTypes = Object.fromEntries(Object.values(EVENT_TYPES).map((typeName) => [typeName, event]));
