import type { Json } from "../json/accounts.ts";
import { issueJson } from "../json/issues.ts";
import { repositoryJson } from "../json/repositories.ts";
import { notFound, refused } from "../state/errors.ts";
import { change } from "../state/history.ts";
import type { Issue } from "../state/issues.ts";
import { type Acting, announce } from "./announce.ts";

const MAX_SUB_ISSUES = 100;
const MAX_LEVELS = 8;

function sideJson(role: string, issue: Issue): Json {
  return { [`${role}_id`]: issue.id, [role]: issueJson(issue), [`${role}_repo`]: repositoryJson(issue.repository) };
}

function announceFamily(acting: Acting, parent: Issue, child: Issue, verb: "added" | "removed"): void {
  function payload(): Json {
    return { ...sideJson("parent_issue", parent), ...sideJson("sub_issue", child) };
  }
  announce(acting, parent.repository, `sub_issues.sub_issue_${verb}`, payload);
  announce(acting, child.repository, `sub_issues.parent_issue_${verb}`, payload);
}

function announceDependency(acting: Acting, blocked: Issue, blocker: Issue, verb: "added" | "removed"): void {
  function payload(): Json {
    return { ...sideJson("blocked_issue", blocked), ...sideJson("blocking_issue", blocker) };
  }
  announce(acting, blocked.repository, `issue_dependencies.blocked_by_${verb}`, payload);
  announce(acting, blocker.repository, `issue_dependencies.blocking_${verb}`, payload);
}

function lineage(issue: Issue): Issue[] {
  return issue.parent ? [issue, ...lineage(issue.parent)] : [issue];
}

function height(issue: Issue): number {
  return 1 + Math.max(0, ...issue.subIssues.map(height));
}

function objectionToChild(parent: Issue, child: Issue, replaceParent: boolean): string | undefined {
  if (parent.pull || child.pull) return "Sub issue may only be an issue";
  if (parent.repository.owner !== child.repository.owner) return "Sub issue must have the same owner as the parent";
  if (child.parent === parent) return "Issue may not contain duplicate sub-issues";
  if (child.parent && !replaceParent) return "Sub issue may only have one parent";
  if (lineage(parent).includes(child)) return "Sub issue may not create a circular dependency";
  if (parent.subIssues.length >= MAX_SUB_ISSUES) return `Parent cannot have more than ${MAX_SUB_ISSUES} sub-issues`;
  if (lineage(parent).length + height(child) > MAX_LEVELS)
    return `Sub issues cannot nest more than ${MAX_LEVELS} levels`;
  return undefined;
}

export function addSubIssue(acting: Acting, parent: Issue, child: Issue, replaceParent = false): void {
  const objection = objectionToChild(parent, child, replaceParent);
  if (objection) throw refused("Issue", objection, "sub_issue_id");
  if (child.parent) removeSubIssue(acting, child.parent, child);
  change(parent, { subIssues: [...parent.subIssues, child] });
  change(child, { parent });
  announceFamily(acting, parent, child, "added");
}

export function removeSubIssue(acting: Acting, parent: Issue, child: Issue): void {
  if (child.parent !== parent) throw notFound();
  change(parent, { subIssues: parent.subIssues.filter((other) => other !== child) });
  change(child, { parent: null });
  announceFamily(acting, parent, child, "removed");
}

/** GitHub refuses two issues that block each other, but not a longer cycle. */
function objectionToBlocker(blocked: Issue, blocker: Issue): string | undefined {
  if (blocked.pull || blocker.pull) return "Target issue may only be an issue";
  if (blocked === blocker) return "Target issue cannot be the same as the source issue";
  if (blocked.blockedBy.includes(blocker)) return "Target issue has already been taken";
  if (blocker.blockedBy.includes(blocked)) return "This dependency would create a cycle";
  return undefined;
}

export function addBlocker(acting: Acting, blocked: Issue, blocker: Issue): void {
  const objection = objectionToBlocker(blocked, blocker);
  if (objection) throw refused("Issue", objection, "issue_id");
  change(blocked, { blockedBy: [...blocked.blockedBy, blocker] });
  change(blocker, { blocking: [...blocker.blocking, blocked] });
  announceDependency(acting, blocked, blocker, "added");
}

export function removeBlocker(acting: Acting, blocked: Issue, blocker: Issue): void {
  if (!blocked.blockedBy.includes(blocker)) throw notFound();
  change(blocked, { blockedBy: blocked.blockedBy.filter((other) => other !== blocker) });
  change(blocker, { blocking: blocker.blocking.filter((other) => other !== blocked) });
  announceDependency(acting, blocked, blocker, "removed");
}
