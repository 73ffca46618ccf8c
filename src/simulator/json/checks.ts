import { timestamp } from "../state/history.ts";
import { nodeId } from "../state/nodes.ts";
import { openPulls } from "../state/pull-facts.ts";
import type { CheckRun, CommitStatus } from "../state/pulls.ts";
import { appJson, type Json, userJson } from "./accounts.ts";
import { apiUrl, webUrl } from "./repositories.ts";

export function statusJson(status: CommitStatus): Json {
  return {
    id: status.id,
    node_id: nodeId(status),
    url: `${apiUrl(status.repository)}/statuses/${status.sha}`,
    avatar_url: null,
    state: status.state,
    context: status.context,
    description: status.description,
    target_url: status.targetUrl,
    creator: userJson(status.creator),
    created_at: timestamp(status.createdAt),
    updated_at: timestamp(status.createdAt),
  };
}

export function checkRunPage(run: CheckRun): string {
  return `${webUrl(run.repository)}/runs/${run.id}`;
}

export function checkRunJson(run: CheckRun): Json {
  const repo = { id: run.repository.id, name: run.repository.name, url: apiUrl(run.repository) };
  const url = `${repo.url}/check-runs/${run.id}`;
  const { title = null, summary = null, text = null } = run.output;
  const pulls = openPulls(run.repository).filter((pull) => pull.headSha === run.sha);
  return {
    id: run.id,
    node_id: nodeId(run),
    url,
    html_url: checkRunPage(run),
    details_url: run.detailsUrl,
    external_id: run.externalId,
    name: run.name,
    head_sha: run.sha,
    status: run.status,
    conclusion: run.conclusion,
    started_at: timestamp(run.createdAt),
    completed_at: timestamp(run.completedAt),
    output: { title, summary, text, annotations_count: 0, annotations_url: `${url}/annotations` },
    check_suite: { id: run.suiteId },
    app: appJson(run.app),
    pull_requests: pulls.map((pull) => ({
      id: pull.id,
      number: pull.issue.number,
      url: `${repo.url}/pulls/${pull.issue.number}`,
      head: { ref: pull.headRef, sha: pull.headSha, repo },
      base: { ref: pull.baseRef, sha: pull.baseSha, repo },
    })),
  };
}
