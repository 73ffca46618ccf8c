import type { Signature } from "../git/bare.ts";
import { type ChangedFile, changedFiles, EMPTY_TREE } from "../git/diff.ts";
import type { Commit } from "../git/objects.ts";
import type { Account, Repository } from "../state/accounts.ts";
import { timestamp } from "../state/history.ts";
import type { Hub } from "../state/hub.ts";
import { opaqueId } from "../state/nodes.ts";
import { type Json, userJson } from "./accounts.ts";
import { apiUrl, webUrl } from "./repositories.ts";

export function signatureOf({ id, login }: Account): Signature {
  return { name: login, email: `${id}+${login}@users.noreply.github.com` };
}

export function accountBehind(hub: Hub, { email }: Signature): Account | undefined {
  return hub.account(/^(?:\d+\+)?(.+)@users\.noreply\./.exec(email)?.[1] ?? "");
}

function signatureJson({ name, email, at }: Commit["author"]): Json {
  return { name, email, date: timestamp(at) };
}

export function filesOfCommit(repository: Repository, commit: Commit): ChangedFile[] {
  return changedFiles(repository.git, commit.parents[0] ?? EMPTY_TREE, commit.sha);
}

function pointerJson(repository: Repository, sha: string): Json {
  return { sha, url: `${apiUrl(repository)}/commits/${sha}`, html_url: `${webUrl(repository)}/commit/${sha}` };
}

export function gitCommitJson(repository: Repository, commit: Commit): Json {
  return {
    ...pointerJson(repository, commit.sha),
    node_id: opaqueId("C", commit.sha),
    url: `${apiUrl(repository)}/git/commits/${commit.sha}`,
    author: signatureJson(commit.author),
    committer: signatureJson(commit.committer),
    message: commit.message,
    tree: { sha: commit.tree, url: `${apiUrl(repository)}/git/trees/${commit.tree}` },
    parents: commit.parents.map((sha) => pointerJson(repository, sha)),
    verification: { verified: false, reason: "unsigned", signature: null, payload: null, verified_at: null },
  };
}

export function commitJson(hub: Hub, repository: Repository, commit: Commit): Json {
  const { sha, node_id, html_url, parents, ...details } = gitCommitJson(repository, commit);
  const author = accountBehind(hub, commit.author);
  const committer = accountBehind(hub, commit.committer);
  return {
    ...pointerJson(repository, commit.sha),
    node_id,
    comments_url: `${apiUrl(repository)}/commits/${sha}/comments`,
    commit: { ...details, comment_count: 0 },
    author: author ? userJson(author) : null,
    committer: committer ? userJson(committer) : null,
    parents,
  };
}

export function encodePath(path: string): string {
  return path.split("/").map(encodeURIComponent).join("/");
}

export function fileJson(repository: Repository, commit: string, file: ChangedFile): Json {
  const path = encodePath(file.path);
  return {
    sha: file.sha,
    filename: file.path,
    previous_filename: file.previousPath,
    status: file.status,
    additions: file.additions,
    deletions: file.deletions,
    changes: file.additions + file.deletions,
    blob_url: `${webUrl(repository)}/blob/${commit}/${path}`,
    raw_url: `${webUrl(repository)}/raw/${commit}/${path}`,
    contents_url: `${apiUrl(repository)}/contents/${path}?ref=${commit}`,
    patch: file.patch || undefined,
  };
}

/** A commit as the `push` webhook shows it. */
export function pushedCommitJson(repository: Repository, commit: Commit): Json {
  const files = filesOfCommit(repository, commit);
  const renamed = files.filter((file) => file.status === "renamed");
  function paths(...statuses: string[]): string[] {
    return files.filter((file) => statuses.includes(file.status)).map((file) => file.path);
  }
  return {
    id: commit.sha,
    tree_id: commit.tree,
    distinct: true,
    message: commit.message,
    timestamp: timestamp(commit.committer.at),
    url: `${webUrl(repository)}/commit/${commit.sha}`,
    author: { name: commit.author.name, email: commit.author.email },
    committer: { name: commit.committer.name, email: commit.committer.email },
    added: paths("added", "renamed"),
    removed: [...paths("removed"), ...renamed.map((file) => file.previousPath)],
    modified: paths("modified", "changed"),
  };
}
