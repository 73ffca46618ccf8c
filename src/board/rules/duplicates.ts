import { issueComments, markerOf, STATUS_MARKER } from "../messages/markers.ts";
import { pullRequestOf } from "../model/facts.ts";
import { type Draft, once } from "./draft.ts";

/**
 * After a lost reply and a lagging search, a comment can have been posted twice. The copy goes when it shows.
 * And a store that was lost does not know what has been said, so what is there already is not said again.
 */
export function removeDuplicateComments(draft: Draft): void {
  const kept = new Map<string, number>();
  if (draft.card.shown.status) kept.set(STATUS_MARKER, draft.card.shown.status.commentId);

  for (const comment of [...issueComments(draft.snapshot), ...(pullRequestOf(draft)?.comments ?? [])]) {
    const marker = markerOf(comment);
    if (marker === null) continue;
    if (!kept.has(marker)) kept.set(marker, comment.id);
    if (kept.get(marker) !== comment.id) {
      once(draft, `duplicate:${comment.id}`, "reply", { type: "delete-comment", commentId: comment.id });
    }
  }
  draft.effects = draft.effects.filter(
    ({ mirrors, write }) => mirrors || write.type !== "comment" || !kept.has(write.marker),
  );
}
