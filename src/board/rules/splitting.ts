import { because } from "../messages/reason.ts";
import { subIssueBody, subtaskOrigin } from "../messages/sub-issue.ts";
import { type Card, newRequest, type Placement, type Split } from "../model/card.ts";
import { repositoryUrl } from "../model/facts.ts";
import { laneNamed } from "../model/lanes.ts";
import { cardKey } from "../model/repository.ts";
import type { Relative } from "../model/snapshot.ts";
import { approvalAt } from "../orders/approval.ts";
import { handOffWhole } from "./combined-handoff.ts";
import { dependencyHold, distinct, holdFor, isDone, isMeantBy, nameOf } from "./dependencies.ts";
import { type Draft, once, trustsIn, words } from "./draft.ts";

const CREATING: Placement = { column: "waiting", reason: because("creatingSubIssues") };

/** Creates an approved plan's sub-issues, one at a time since later ones name the earlier, and links them. */
export function createSubIssues(draft: Draft): void {
  const { card, repository } = draft;
  const { split } = card;
  if (!split?.approvedBy) return;

  for (const [index, { id, number }] of split.issues.entries()) {
    once(draft, `link:${id}`, "reply", { type: "link-sub-issue", number: card.issue, childId: id });
    for (const blocker of split.subtasks[index]?.after?.flatMap((earlier) => split.issues[earlier] ?? []) ?? []) {
      once(draft, `link:${id}:${blocker.id}`, "reply", { type: "link-blocker", number, blockerId: blocker.id });
    }
  }

  if (ownBlockersHold(draft, split)) return;
  const index = split.issues.length;
  const lane = laneNamed(draft.config, card.lane ?? card.lastRun?.lane ?? "");
  const text = subIssueBody(card, split, index, repositoryUrl(draft.snapshot), words(draft));
  if (!text) return;
  const labels = lane === null ? [] : [`${repository.config.labels.lanePrefix}${lane}`];
  // Mirroring, so that stopping the parent withdraws one that has not been sent.
  const write = { type: "create-issue" as const, ...text, labels };
  draft.effects.push({ key: `sub-issue:${split.id}:${index}`, priority: "reply", mirrors: true, write });
}

/** A sub-issue that Laneway created has its parent's lane and approval. A second copy of one is closed. */
export function inheritFromParent(draft: Draft): void {
  const { card, snapshot, now } = draft;
  const origin = subtaskOrigin(snapshot.issue);
  if (!origin || card.rest.column !== null || snapshot.issue.state !== "open") return;
  const parent = draft.related[cardKey({ repositoryId: card.repositoryId, issue: origin.parent })];
  const recorded = parent?.split?.id === origin.plan ? parent.split.issues[origin.index] : undefined;
  if (!parent?.split || !recorded) return;

  if (recorded.number !== card.issue) {
    once(draft, "duplicate", "reply", { type: "close-issue", number: card.issue, reason: "not_planned" });
    return;
  }
  // If the parent was stopped meanwhile, this one waits in Backlog.
  const { approvedBy } = parent.split;
  card.approval =
    approvedBy === null ? null : approvalAt(snapshot.issue, approvedBy, snapshot.issue.createdAt, trustsIn(draft));
  card.lane = parent.lane ?? parent.lastRun?.lane ?? null;
  card.depth = parent.depth + 1;
  card.rest = { column: "backlog", reason: because("backlog") };
  card.request = card.approval && newRequest("work", now);
  card.revision += 1;
}

/** Where a card that has been split sits. When the last sub-issue is done it is handed off, and never closed. */
export function placeSplitCard(draft: Draft, split: Split): Placement {
  const { card } = draft;
  if (split.issues.length < split.subtasks.length) return ownBlockersHold(draft, split) ?? CREATING;
  const children = childrenOf(draft, split);
  if (children === null) {
    draft.needsRead = true;
    return CREATING;
  }

  const hold = holdFor(draft, children);
  if (hold?.column === "blocked") return hold;
  if (hold) {
    const open = children.filter((child) => !isDone(child, draft)).map((child) => nameOf(child, draft));
    const progress = { done: children.length - open.length, total: children.length, open };
    return { column: "waiting", reason: because("waitingForSubIssues", progress) };
  }

  card.split = null;
  card.revision += 1;
  card.rest = { column: "review", reason: because("subIssuesDone") };
  handOffWhole(draft, split);
  leavePartialWork(card);
  return card.rest;
}

/** Sub-issues start as soon as they exist, so the first is created only once the parent itself could start. */
function ownBlockersHold(draft: Draft, split: Split): Placement | null {
  if (split.issues.length > 0) return null;
  return dependencyHold(draft, ["link", "mention"]) ?? (draft.snapshot.relatives === null ? CREATING : null);
}

/** The plan's sub-issues and any that people have added. Null where the snapshot is older than the last of them. */
function childrenOf({ snapshot, repository }: Draft, split: Split): Relative[] | null {
  const relatives = snapshot.relatives ?? [];
  const planned = split.issues.flatMap(
    ({ number }) => relatives.find((each) => isMeantBy({ repository: repository.fullName, number }, each)) ?? [],
  );
  if (planned.length < split.issues.length) return null;

  // Closing one as not planned and unlinking it takes it out of the plan. A server without links cannot say that.
  const linked = relatives.filter(({ via }) => via === "sub-issue");
  const standing = planned.filter(({ state }) => linked.length === 0 || state === "open" || state === "completed");
  return distinct([...standing, ...linked]);
}

/** The sub-issues have overtaken the parent's branch, so rework starts from the base. The branch stays on GitHub. */
function leavePartialWork(card: Card): void {
  if (card.branch === null) return;
  Object.assign(card, { branch: null, headSha: null, unpublished: null, conversation: null });
  card.generation += 1;
}
