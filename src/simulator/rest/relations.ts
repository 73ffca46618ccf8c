import { z } from "zod";
import { addBlocker, addSubIssue, removeBlocker, removeSubIssue } from "../actions/relations.ts";
import { issueWithRepositoryJson } from "../json/issues.ts";
import type { Reply } from "../network/gateway.ts";
import { canSee } from "../state/access.ts";
import { found, notFound } from "../state/errors.ts";
import { asOf } from "../state/history.ts";
import type { Features } from "../state/hub.ts";
import type { Issue } from "../state/issues.ts";
import { issueOf, need } from "./lookups.ts";
import { acting, created, input, ok, paged, param, type RepositoryCall, type Route, repositoryRoute } from "./route.ts";

const child = z.object({ sub_issue_id: z.int(), replace_parent: z.boolean().optional() });
const blocker = z.object({ issue_id: z.int() });

function relationRoute(
  feature: keyof Features,
  signature: string,
  answer: (call: RepositoryCall, issue: Issue) => Reply,
): Route {
  return repositoryRoute(signature.replace(" ", " /issues/{issue_number}"), ["issues"], (call) => {
    if (!call.hub.features[feature]) throw notFound();
    if (call.method !== "GET") need(call, "triage");
    return answer(call, issueOf(call));
  });
}

/** The other issue is named by its id, never its number. */
function other({ hub, caller }: RepositoryCall, id: number): Issue {
  const issue = found(hub.find("Issue", id));
  if (!canSee(caller, issue.repository)) throw notFound();
  return issue;
}

function list(call: RepositoryCall, issues: Issue[]): Reply {
  const visible = issues.filter((issue) => canSee(call.caller, issue.repository));
  return paged(call, visible, (issue) => issueWithRepositoryJson(asOf(issue, call.horizon)));
}

export const relationRoutes: Route[] = [
  relationRoute("subIssues", "GET /sub_issues", (call, issue) => list(call, issue.subIssues)),
  relationRoute("subIssues", "GET /parent", (_, issue) =>
    ok(issueWithRepositoryJson(found(issue.parent, "No parent issue found"))),
  ),
  relationRoute("subIssues", "POST /sub_issues", (call, issue) => {
    const { sub_issue_id: id, replace_parent: replaceParent } = input(call, child);
    addSubIssue(acting(call), issue, other(call, id), replaceParent);
    return created(issueWithRepositoryJson(issue));
  }),
  relationRoute("subIssues", "DELETE /sub_issue", (call, issue) => {
    removeSubIssue(acting(call), issue, other(call, input(call, child).sub_issue_id));
    return ok(issueWithRepositoryJson(issue));
  }),
  relationRoute("dependencies", "GET /dependencies/blocked_by", (call, issue) => list(call, issue.blockedBy)),
  relationRoute("dependencies", "GET /dependencies/blocking", (call, issue) => list(call, issue.blocking)),
  relationRoute("dependencies", "POST /dependencies/blocked_by", (call, issue) => {
    addBlocker(acting(call), issue, other(call, input(call, blocker).issue_id));
    return created(issueWithRepositoryJson(issue));
  }),
  relationRoute("dependencies", "DELETE /dependencies/blocked_by/{issue_id}", (call, issue) => {
    removeBlocker(acting(call), issue, other(call, Number(param(call, "issue_id"))));
    return ok(issueWithRepositoryJson(issue));
  }),
];
