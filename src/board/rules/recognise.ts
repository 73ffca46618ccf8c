import { issueComments, markerOf, noteMarker, statusComment } from "../messages/markers.ts";
import { type Memo, memoRevision, readMemo } from "../messages/memo.ts";
import { because } from "../messages/reason.ts";
import { type Card, newRequest } from "../model/card.ts";
import { approvalAt } from "../orders/approval.ts";
import { consume } from "../orders/order.ts";
import { pendingOrders } from "../orders/pending.ts";
import { type Draft, trustsIn } from "./draft.ts";
import { ordinaryPurpose } from "./verbs/requests.ts";

/** Where the status comment knows more than the store, the store was lost or restored: believe the comment. */
export function recogniseFromGitHub(draft: Draft): void {
  const { card, snapshot, now } = draft;
  const comment = statusComment(snapshot);
  if (!comment) {
    consumeAnsweredOrders(draft);
    return;
  }
  const memo = memoRevision(comment.body) > card.revision ? readMemo(comment.body) : null;
  if (!memo) return;
  if (memo.repositoryId !== card.repositoryId) {
    takeInTransferred(draft, memo);
    return;
  }

  const { approval, request, runId, split, ...plain } = memo;
  if (draft.run) draft.run = { ...draft.run, halt: { dead: true, shownAtOnce: true }, holding: [], endedAt: now };
  dropOutdated(card, memo);
  Object.assign(card, plain, { runId: null, unpublishedRunId: null });
  if (card.headSha !== null) card.safeCommits = [...new Set([...card.safeCommits, card.headSha])];
  card.shown = { status: { commentId: comment.id, body: comment.body, at: now }, labels: [], project: null };
  card.approval = approval && approvalAt(snapshot.issue, approval.by, approval.at, trustsIn(draft));
  card.split = split?.issues.length ? { ...split, subtasks: [] } : null;

  // A card that was only queued has cost nothing, so it keeps its place. A run is never paid for twice.
  const queued = request !== null && runId === null && card.approval !== null;
  card.request = queued ? newRequest(ordinaryPurpose(draft), request.at) : null;
  const tampered = comment.editor !== null && comment.editor.kind !== "self";
  if (runId !== null) card.rest = { column: "blocked", reason: because("storeLost") };
  else if (tampered) card.rest.reason = because("storeLost");
  card.reason = card.rest.reason;
}

/** What a restored card holds that the memo does not carry, and that has been overtaken since the backup. */
function dropOutdated(card: Card, memo: Memo): void {
  if (memo.runId === null && memo.headSha !== card.headSha) card.unpublished = null;
  if (memo.closedAt === card.closedAt) return;
  card.archivedAt = null;
  card.ignoredFiles = null;
}

/** An issue that never joined the board has no status comment, so only Laneway's answers say what it has dealt with. */
function consumeAnsweredOrders(draft: Draft): void {
  const answers = new Set(issueComments(draft.snapshot).flatMap((comment) => markerOf(comment) ?? []));
  for (const order of answers.size > 0 ? pendingOrders(draft, draft.config) : []) {
    if (answers.has(noteMarker(order.key))) draft.card.watermark = consume(draft.card.watermark, order);
  }
}

/** Its branch, pull request and approval belong to the old repository. Its comments have new keys, and must not act again. */
function takeInTransferred(
  { card }: Draft,
  { revision, watermark, spend, forgiven, lane, closedAt, rest }: Memo,
): void {
  Object.assign(card, { revision: revision + 1, spend, forgiven, lane, closedAt });
  card.watermark = { at: Math.max(watermark.at, ...Object.values(watermark.keys)) + 1, keys: {} };
  card.rest = closedAt === null ? { column: "blocked", reason: because("gone", { how: "transferred" }) } : rest;
}
