import { issueJson } from "../json/issues.ts";
import { repositoryJson } from "../json/repositories.ts";
import type { Repository } from "../state/accounts.ts";
import { commentsOf, type Issue, type IssueComment } from "../state/issues.ts";
import { type Acting, announceIssue } from "./announce.ts";
import { insertIssue } from "./issues.ts";
import { findLabel } from "./labels.ts";
import { deleteItem } from "./project-items.ts";
import { removeBlocker, removeSubIssue } from "./relations.ts";

function withdraw(acting: Acting, issue: Issue, successor: Issue | null): void {
  const { repository } = issue;
  if (issue.parent) removeSubIssue(acting, issue.parent, issue);
  for (const child of issue.subIssues) removeSubIssue(acting, issue, child);
  for (const blocker of issue.blockedBy) removeBlocker(acting, issue, blocker);
  for (const blocked of issue.blocking) removeBlocker(acting, blocked, issue);
  for (const item of issue.projectItems) deleteItem(acting, item);
  for (const record of [issue, ...issue.timeline]) acting.hub.nodes.delete(record.id);
  for (const comment of commentsOf(issue)) repository.comments.delete(comment);
  repository.events = repository.events.filter((event) => event.issue !== issue);
  repository.issues.delete(issue.number);
  repository.departed.set(issue.number, successor);
}

export function deleteIssue(acting: Acting, issue: Issue): void {
  withdraw(acting, issue, null);
  announceIssue(acting, issue, "deleted");
}

/** The issue gets a new number and new ids, and keeps only the labels that exist at its destination. */
export function transferIssue(acting: Acting, issue: Issue, destination: Repository): Issue {
  const { hub } = acting;
  if (destination.owner !== issue.repository.owner) throw new Error("An issue can only move within one owner.");
  const { author, revisions, state, stateReason, closedAt, closedBy, createdAt } = issue;
  const moved = insertIssue(acting, destination, issue);
  Object.assign(moved, { author, revisions, state, stateReason, closedAt, closedBy, createdAt });
  moved.labels = issue.labels.flatMap((label) => findLabel(destination.labels, label.name) ?? []);
  moved.timeline = commentsOf(issue).map((comment) =>
    hub.add<IssueComment>({ ...comment, id: hub.nextId(), issue: moved }),
  );
  for (const comment of commentsOf(moved)) destination.comments.add(comment);
  withdraw(acting, issue, moved);
  const arrival = { new_issue: issueJson(moved), new_repository: repositoryJson(destination) };
  const origin = { old_issue: issueJson(issue), old_repository: repositoryJson(issue.repository) };
  announceIssue(acting, issue, "transferred", { changes: arrival });
  announceIssue(acting, moved, "opened", { changes: origin });
  return moved;
}
