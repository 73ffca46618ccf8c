import { changedFiles } from "../git/diff.ts";
import { commitsBetween, log, readCommit } from "../git/objects.ts";
import { commitJson, encodePath, fileJson, filesOfCommit, gitCommitJson } from "../json/commits.ts";
import { apiUrl, webUrl } from "../json/repositories.ts";
import type { Reply } from "../network/gateway.ts";
import { found } from "../state/errors.ts";
import { parseSince } from "../state/listing.ts";
import { CONTENTS, commitOf, listing } from "./lookups.ts";
import { ok, paged, param, query, type RepositoryCall, type Route, repositoryRoute } from "./route.ts";

/** Without paging, a comparison stops at these. */
const MAX_COMPARED_COMMITS = 250;
const MAX_COMPARED_FILES = 300;

export function wantsDiff({ headers }: RepositoryCall): boolean {
  return /github(\.v3)?\.diff/.test(headers.get("accept") ?? "");
}

export function diffReply({ repository }: RepositoryCall, base: string, head: string): Reply {
  const body = Buffer.from(repository.git.text("diff", `${base}...${head}`));
  return { status: 200, body, headers: { "content-type": "application/vnd.github.diff; charset=utf-8" } };
}

function listCommits(call: RepositoryCall): Reply {
  const { hub, repository, url } = call;
  const earliest = parseSince(query(call, listing).since);
  const tip = commitOf(call, url.searchParams.get("sha") ?? repository.defaultBranch);
  const commits = log(repository.git, tip, "--", ...url.searchParams.getAll("path"));
  const recent = commits.filter((commit) => commit.committer.at >= earliest);
  return paged(call, recent, (commit) => commitJson(hub, repository, commit));
}

function getCommit(call: RepositoryCall): Reply {
  const { hub, repository } = call;
  const commit = readCommit(repository.git, commitOf(call, param(call, "ref"), 422));
  const files = filesOfCommit(repository, commit);
  const additions = files.reduce((sum, file) => sum + file.additions, 0);
  const deletions = files.reduce((sum, file) => sum + file.deletions, 0);
  return ok({
    ...commitJson(hub, repository, commit),
    stats: { additions, deletions, total: additions + deletions },
    files: files.map((file) => fileJson(repository, commit.sha, file)),
  });
}

function relation(ahead: number, behind: number): string {
  if (ahead > 0) return behind > 0 ? "diverged" : "ahead";
  return behind > 0 ? "behind" : "identical";
}

function compare(call: RepositoryCall): Reply {
  const { hub, repository } = call;
  const { git } = repository;
  const range = param(call, "basehead");
  const tips = range.split("...").map((name) => git.resolve(name.replace(`${repository.owner.login}:`, "")));
  const base = found(tips[0]);
  const head = found(tips[1]);
  const fork = found(git.mergeBase(base, head), "No common ancestor between the two commits.");
  if (wantsDiff(call)) return diffReply(call, base, head);
  const ahead = commitsBetween(git, base, head);
  const behind = commitsBetween(git, head, base);
  const page = `${webUrl(repository)}/compare/${encodePath(range)}`;
  return ok({
    url: `${apiUrl(repository)}/compare/${encodePath(range)}`,
    html_url: page,
    permalink_url: `${webUrl(repository)}/compare/${base}...${head}`,
    diff_url: `${page}.diff`,
    patch_url: `${page}.patch`,
    base_commit: commitJson(hub, repository, readCommit(git, base)),
    merge_base_commit: commitJson(hub, repository, readCommit(git, fork)),
    status: relation(ahead.length, behind.length),
    ahead_by: ahead.length,
    behind_by: behind.length,
    total_commits: ahead.length,
    commits: ahead.slice(-MAX_COMPARED_COMMITS).map((commit) => commitJson(hub, repository, commit)),
    files: changedFiles(git, fork, head)
      .slice(0, MAX_COMPARED_FILES)
      .map((file) => fileJson(repository, head, file)),
  });
}

export const commitRoutes: Route[] = [
  repositoryRoute("GET /commits", CONTENTS, listCommits),
  repositoryRoute("GET /commits/{ref}", CONTENTS, getCommit),
  repositoryRoute("GET /compare/{basehead}", CONTENTS, compare),
  repositoryRoute("GET /git/commits/{commit_sha}", CONTENTS, (call) =>
    ok(gitCommitJson(call.repository, readCommit(call.repository.git, commitOf(call, param(call, "commit_sha"))))),
  ),
];
