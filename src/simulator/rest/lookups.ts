import { z } from "zod";
import { issueUrl } from "../json/issues.ts";
import { actorOf, mayActAs, requirePermission, requireRole } from "../state/access.ts";
import type { Role } from "../state/accounts.ts";
import { ApiError, found, notFound } from "../state/errors.ts";
import { asOf } from "../state/history.ts";
import type { Issue, IssueComment, Writing } from "../state/issues.ts";
import { type Node, type NodeOf, repositoryAround } from "../state/nodes.ts";
import type { PullRequest } from "../state/pulls.ts";
import { moved, param, type RepositoryCall } from "./route.ts";

/** The routes under `/issues` also serve pull requests. */
export const ISSUES = ["issues", "pull_requests"];
export const PULLS = ["pull_requests"];
export const CONTENTS = ["contents"];
export const METADATA = ["metadata"];

export const listing = z.object({
  sort: z.enum(["created", "updated"]).optional(),
  direction: z.enum(["asc", "desc"]).optional(),
  since: z
    .string()
    .refine((text) => !Number.isNaN(Date.parse(text)), "must be an ISO 8601 time")
    .optional(),
});

export const stateFilter = z.enum(["open", "closed", "all"]).default("open");

function requireKindPermission({ caller, repository, method }: RepositoryCall, issue: Issue): void {
  if (method !== "GET") requirePermission(caller, repository, issue.pull ? ISSUES : ["issues"], "write");
}

export function issueOf(call: RepositoryCall): Issue {
  const { repository, horizon, method, url } = call;
  const number = Number(param(call, "issue_number"));
  const successor = repository.departed.get(number);
  if (successor === null) throw new ApiError(410, "This issue was deleted");
  if (successor) throw moved(method, url.href.replace(/^.*\/issues\/\d+/, issueUrl(successor)));
  const issue = found(repository.issues.get(number));
  requireKindPermission(call, issue);
  return asOf(issue, horizon);
}

export function pullAsOf(pull: PullRequest, time: number): PullRequest {
  const issue = asOf(pull.issue, time);
  return issue === pull.issue ? asOf(pull, time) : { ...asOf(pull, time), issue };
}

export function pullOf(call: RepositoryCall): PullRequest {
  return pullAsOf(found(call.repository.issues.get(Number(param(call, "pull_number")))?.pull), call.horizon);
}

/** The record whose id is in the path, if it is in this repository. */
export function recordOf<Kind extends Node["kind"]>(call: RepositoryCall, kind: Kind, name: string): NodeOf<Kind> {
  const record = found(call.hub.find(kind, Number(param(call, name))));
  if (repositoryAround(record) !== call.repository) throw notFound();
  return asOf(record, call.horizon);
}

export function commentOf(call: RepositoryCall): IssueComment {
  const comment = recordOf(call, "IssueComment", "comment_id");
  requireKindPermission(call, comment.issue);
  return comment;
}

export function commitOf(call: RepositoryCall, revision: string, status = 404): string {
  const sha = call.repository.git.resolve(revision);
  if (!sha) throw new ApiError(status, `No commit found for SHA: ${revision}`);
  return sha;
}

export function may(call: RepositoryCall, least: Role): boolean {
  return mayActAs(call.caller, call.repository, least);
}

export function need(call: RepositoryCall, least: Role): void {
  requireRole(call.caller, call.repository, least);
}

export function needUnlessAuthor(call: RepositoryCall, writing: Writing, least: Role): void {
  if (writing.author !== actorOf(call.caller)) need(call, least);
}
