import { z } from "zod";
import { type CheckFields, createCheckRun, createStatus, updateCheckRun } from "../actions/checks.ts";
import { signedLink } from "../actions/downloads.ts";
import { checkRunJson, statusJson } from "../json/checks.ts";
import { apiUrl, repositoryJson } from "../json/repositories.ts";
import type { Reply } from "../network/gateway.ts";
import { actorOf, notAccessible } from "../state/access.ts";
import type { App } from "../state/accounts.ts";
import { ApiError, found, notFound } from "../state/errors.ts";
import { latestCheckRuns, latestStatuses } from "../state/pull-facts.ts";
import { CONCLUSIONS, type CommitStatus } from "../state/pulls.ts";
import { commitOf, may, recordOf } from "./lookups.ts";
import { acting, created, input, ok, paged, param, type RepositoryCall, type Route, repositoryRoute } from "./route.ts";

const MAX_OUTPUT_CHARACTERS = 65_535;
const MAX_DESCRIPTION_CHARACTERS = 140;
const LOG_LINK_LIFETIME_MS = 60_000;

const newStatus = z.object({
  state: z.enum(["error", "failure", "pending", "success"]),
  context: z.string().default("default"),
  description: z.string().max(MAX_DESCRIPTION_CHARACTERS).nullable().default(null),
  target_url: z.url().nullable().default(null),
});
const outputText = z.string().max(MAX_OUTPUT_CHARACTERS);
const checkChange = z
  .object({
    name: z.string(),
    status: z.enum(["queued", "in_progress", "completed"]),
    conclusion: z.enum(CONCLUSIONS),
    output: z.object({ title: z.string(), summary: outputText, text: outputText.optional() }),
    details_url: z.url(),
    external_id: z.string(),
  })
  .partial();

function checkFields(call: RepositoryCall): CheckFields {
  const { details_url: detailsUrl, external_id: externalId, ...rest } = input(call, checkChange);
  return { ...rest, detailsUrl, externalId };
}

function checkingApp({ caller }: RepositoryCall): App {
  if (caller.kind === "installation") return caller.installation.app;
  throw new ApiError(403, "You must authenticate via a GitHub App.");
}

/** With no statuses at all, the answer is `pending`. */
function combinedState(statuses: CommitStatus[]): string {
  if (statuses.some(({ state }) => state === "failure" || state === "error")) return "failure";
  return statuses.length > 0 && statuses.every(({ state }) => state === "success") ? "success" : "pending";
}

function getCombinedStatus(call: RepositoryCall): Reply {
  const { repository } = call;
  const sha = commitOf(call, param(call, "ref"));
  const latest = latestStatuses(repository, sha);
  const commitUrl = `${apiUrl(repository)}/commits/${sha}`;
  return paged(call, latest, statusJson, (statuses) => ({
    state: combinedState(latest),
    sha,
    total_count: latest.length,
    statuses,
    repository: repositoryJson(repository),
    commit_url: commitUrl,
    url: `${commitUrl}/status`,
  }));
}

function listCheckRuns(call: RepositoryCall): Reply {
  const { repository } = call;
  const sha = commitOf(call, param(call, "ref"), 422);
  const { filter, check_name: name, status, app_id: appId } = Object.fromEntries(call.url.searchParams);
  const runs = (
    filter === "all" ? repository.checkRuns.filter((run) => run.sha === sha) : latestCheckRuns(repository, sha)
  )
    .filter((run) => (!name || run.name === name) && (!status || run.status === status))
    .filter((run) => !appId || run.app.id === Number(appId));
  return paged(call, runs.reverse(), checkRunJson, (page) => ({ total_count: runs.length, check_runs: page }));
}

function getJobLog(call: RepositoryCall): Reply {
  actorOf(call.caller);
  const content = Buffer.from(found(recordOf(call, "CheckRun", "job_id").log));
  const location = signedLink(
    call.hub,
    "job-logs.txt",
    { type: "text/plain; charset=utf-8", content },
    LOG_LINK_LIFETIME_MS,
  );
  return { status: 302, headers: { location } };
}

export const checkRoutes: Route[] = [
  repositoryRoute("POST /statuses/{sha}", ["statuses"], (call) => {
    if (!may(call, "write")) throw notFound();
    const { target_url: targetUrl, ...rest } = input(call, newStatus);
    return created(
      statusJson(createStatus(acting(call), call.repository, { sha: param(call, "sha"), targetUrl, ...rest })),
    );
  }),
  repositoryRoute("GET /commits/{ref}/status", ["statuses"], getCombinedStatus),
  repositoryRoute("GET /commits/{ref}/statuses", ["statuses"], (call) => {
    const sha = commitOf(call, param(call, "ref"));
    return paged(call, call.repository.statuses.filter((status) => status.sha === sha).reverse(), statusJson);
  }),
  repositoryRoute("GET /commits/{ref}/check-runs", ["checks"], listCheckRuns),
  repositoryRoute("POST /check-runs", ["checks"], (call) => {
    const app = checkingApp(call);
    const { head_sha: sha } = input(call, z.object({ name: z.string(), head_sha: z.string() }));
    return created(checkRunJson(createCheckRun(acting(call), call.repository, app, sha, checkFields(call))));
  }),
  repositoryRoute("GET /check-runs/{check_run_id}", ["checks"], (call) =>
    ok(checkRunJson(recordOf(call, "CheckRun", "check_run_id"))),
  ),
  repositoryRoute("PATCH /check-runs/{check_run_id}", ["checks"], (call) => {
    const run = recordOf(call, "CheckRun", "check_run_id");
    if (run.app !== checkingApp(call)) throw notAccessible();
    updateCheckRun(acting(call), run, checkFields(call));
    return ok(checkRunJson(run));
  }),
  repositoryRoute("GET /actions/jobs/{job_id}/logs", ["actions"], getJobLog),
];
