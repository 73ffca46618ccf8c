import { handoffComment } from "../messages/handoff.ts";
import { because } from "../messages/reason.ts";
import { subIssueBody, subtaskOrigin } from "../messages/sub-issue.ts";
import { newRequest, type Placement, type Split } from "../model/card.ts";
import { summariseChanges } from "../model/change.ts";
import { repositoryUrl } from "../model/facts.ts";
import type { Handoff } from "../model/handoff.ts";
import { laneNamed } from "../model/lanes.ts";
import { cardKey } from "../model/repository.ts";
import { UNKNOWN_USAGE } from "../model/usage.ts";
import { approvalAt } from "../orders/approval.ts";
import { holdFor, isDone } from "./dependencies.ts";
import { type Draft, once, trustsIn, words } from "./draft.ts";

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
  if (!parent?.split?.approvedBy || !recorded) return;

  if (recorded.number !== card.issue) {
    once(draft, "duplicate", "reply", { type: "close-issue", number: card.issue, reason: "not_planned" });
    return;
  }
  card.approval = approvalAt(snapshot.issue, parent.split.approvedBy, snapshot.issue.createdAt, trustsIn(draft));
  card.lane = parent.lane ?? parent.lastRun?.lane ?? null;
  card.depth = parent.depth + 1;
  card.rest = { column: "backlog", reason: because("backlog") };
  card.request = card.approval && newRequest("work", now);
  card.revision += 1;
}

/** Where a card that has been split sits. When the last sub-issue is done it is handed off, and never closed. */
export function placeSplitCard(draft: Draft, split: Split): Placement {
  const { card, snapshot } = draft;
  if (split.issues.length < split.subtasks.length) return { column: "waiting", reason: because("creatingSubIssues") };

  const children = split.issues.flatMap(
    ({ number }) =>
      snapshot.relatives?.find((each) => each.repositoryId === card.repositoryId && each.number === number) ?? [],
  );
  if (children.length < split.issues.length) {
    draft.needsRead = true;
    return { column: "waiting", reason: because("creatingSubIssues") };
  }

  const hold = holdFor(draft, children);
  if (hold?.column === "blocked") return hold;
  const open = children.filter((child) => !isDone(child, draft)).map((child) => `#${child.number}`);
  if (hold) {
    const progress = { done: children.length - open.length, total: children.length, open };
    return { column: "waiting", reason: because("waitingForSubIssues", progress) };
  }

  card.split = null;
  card.revision += 1;
  card.rest = { column: "review", reason: because("subIssuesDone") };
  handOffWhole(draft, split);
  return card.rest;
}

function handOffWhole(draft: Draft, split: Split): void {
  const { card, repository, snapshot } = draft;
  const children = split.issues.map(({ number }) => ({
    number,
    card: draft.related[cardKey({ repositoryId: card.repositoryId, issue: number })],
  }));
  const results = children.flatMap(({ number, card: child }) => (child?.result ? [{ number, ...child.result }] : []));
  const changedFiles = results.flatMap((result) => result.files);
  const handoff: Handoff = {
    version: 1,
    runId: `${split.id}-whole`,
    lane: card.lastRun?.lane ?? "",
    attempt: card.lastRun?.attempt ?? 1,
    outcome: changedFiles.length > 0 ? "changed" : "no-changes",
    branch: null,
    baseSha: null,
    headSha: null,
    pullRequest: null,
    ...summariseChanges(changedFiles),
    checks: [],
    flags: [],
    subIssues: children.map((child) => ({ issue: child.number, pullRequest: child.card?.pullRequest ?? null })),
    agent: { summary: results.map((result) => `- #${result.number}: ${result.summary.split("\n")[0]}`).join("\n") },
    usage: {
      ...UNKNOWN_USAGE,
      seconds: children.reduce((sum, child) => sum + (child.card?.spend.time ?? 0), 0) / 1000,
    },
    workspace: {},
  };
  const place = { repository: repository.fullName, url: repositoryUrl(snapshot), issue: card.issue };
  const extras = { logTail: "", checkOutputs: [], unreadImages: 0, feedback: [] };
  const delivery = { handoff, reason: card.rest.reason, language: repository.config.language, ...place, ...extras };
  once(draft, `handoff:${handoff.runId}`, "handoff", handoffComment(delivery));
}
