import { z } from "zod";
import {
  addLabels,
  createLabel,
  deleteLabel,
  findLabel,
  removeLabel,
  setLabels,
  updateLabel,
} from "../actions/labels.ts";
import { labelJson } from "../json/issues.ts";
import type { Reply } from "../network/gateway.ts";
import { found, notFound } from "../state/errors.ts";
import type { Issue, Label } from "../state/issues.ts";
import { ISSUES, issueOf, may, need } from "./lookups.ts";
import {
  acting,
  created,
  input,
  noContent,
  ok,
  paged,
  param,
  type RepositoryCall,
  type Route,
  repositoryRoute,
} from "./route.ts";

export const labelNames = z.array(z.union([z.string(), z.object({ name: z.string() }).transform(({ name }) => name)]));
const labelList = z.union([labelNames, z.object({ labels: labelNames }).transform(({ labels }) => labels)]);
const details = z.object({ color: z.string().optional(), description: z.string().nullish() });

function labelOf(call: RepositoryCall): Label {
  return found(findLabel(call.repository.labels, param(call, "name")));
}

function needWriter(call: RepositoryCall): void {
  if (!may(call, "write")) throw notFound();
}

function relabel(call: RepositoryCall, apply: (issue: Issue) => void): Reply {
  const issue = issueOf(call);
  need(call, "triage");
  apply(issue);
  return ok(issue.labels.map(labelJson));
}

export const labelRoutes: Route[] = [
  repositoryRoute("GET /labels", ISSUES, (call) => {
    const labels = call.repository.labels.toSorted((left, right) => left.name.localeCompare(right.name));
    return paged(call, labels, labelJson);
  }),
  repositoryRoute("POST /labels", ISSUES, (call) => {
    needWriter(call);
    return created(
      labelJson(createLabel(acting(call), call.repository, input(call, details.extend({ name: z.string() })))),
    );
  }),
  repositoryRoute("GET /labels/{name}", ISSUES, (call) => ok(labelJson(labelOf(call)))),
  repositoryRoute("PATCH /labels/{name}", ISSUES, (call) => {
    needWriter(call);
    const label = labelOf(call);
    const { new_name: name, ...rest } = input(call, details.extend({ new_name: z.string().optional() }));
    updateLabel(acting(call), label, { name, ...rest });
    return ok(labelJson(label));
  }),
  repositoryRoute("DELETE /labels/{name}", ISSUES, (call) => {
    needWriter(call);
    deleteLabel(acting(call), labelOf(call));
    return noContent();
  }),
  repositoryRoute("GET /issues/{issue_number}/labels", ISSUES, (call) => paged(call, issueOf(call).labels, labelJson)),
  repositoryRoute("POST /issues/{issue_number}/labels", ISSUES, (call) =>
    relabel(call, (issue) => addLabels(acting(call), issue, input(call, labelList))),
  ),
  repositoryRoute("PUT /issues/{issue_number}/labels", ISSUES, (call) =>
    relabel(call, (issue) => setLabels(acting(call), issue, input(call, labelList))),
  ),
  repositoryRoute("DELETE /issues/{issue_number}/labels", ISSUES, (call) => {
    relabel(call, (issue) => setLabels(acting(call), issue, []));
    return noContent();
  }),
  repositoryRoute("DELETE /issues/{issue_number}/labels/{name}", ISSUES, (call) =>
    relabel(call, (issue) => {
      removeLabel(acting(call), issue, found(findLabel(issue.labels, param(call, "name")), "Label does not exist"));
    }),
  ),
];
