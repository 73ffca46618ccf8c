import { z } from "zod";
import { moveRef } from "../actions/pushes.ts";
import { entryAt, listFolder, readBlob, readCommit, type TreeEntry } from "../git/objects.ts";
import type { Json } from "../json/accounts.ts";
import { encodePath, gitCommitJson, signatureOf } from "../json/commits.ts";
import { apiUrl, webUrl } from "../json/repositories.ts";
import type { Reply } from "../network/gateway.ts";
import { requirePermission } from "../state/access.ts";
import type { Repository } from "../state/accounts.ts";
import { ApiError, found } from "../state/errors.ts";
import { CONTENTS } from "./lookups.ts";
import { checkRefChange } from "./refs.ts";
import { acting, input, ok, param, type RepositoryCall, type Route, repositoryRoute } from "./route.ts";

/** GitHub leaves the content of a larger file out of the JSON. */
const MAX_INLINE_BYTES = 1024 * 1024;
const TYPES: Record<string, string> = { "040000": "dir", "120000": "symlink", "160000": "submodule" };

const fileWrite = z.object({
  message: z.string(),
  content: z.string(),
  sha: z.string().optional(),
  branch: z.string().optional(),
});

function entryJson(repository: Repository, ref: string, entry: TreeEntry): Json {
  const path = encodePath(entry.path);
  const self = `${apiUrl(repository)}/contents/${path}?ref=${encodeURIComponent(ref)}`;
  const git = `${apiUrl(repository)}/git/${entry.type}s/${entry.sha}`;
  const html = `${webUrl(repository)}/${entry.type}/${encodePath(ref)}/${path}`;
  return {
    type: TYPES[entry.mode] ?? "file",
    name: entry.name,
    path: entry.path,
    sha: entry.sha,
    size: entry.size,
    url: self,
    git_url: git,
    html_url: html,
    download_url: entry.type === "blob" ? `${webUrl(repository)}/raw/${encodePath(ref)}/${path}` : null,
    _links: { self, git, html },
  };
}

function getContents(call: RepositoryCall): Reply {
  const { repository } = call;
  const { git } = repository;
  const ref = call.url.searchParams.get("ref") ?? repository.defaultBranch;
  const commit = found(git.resolve(ref), `No commit found for the ref ${ref}`);
  const entry = found(entryAt(git, commit, param(call, "path").replace(/^\/|\/$/g, "")));
  if (entry.type === "tree")
    return ok(listFolder(git, commit, entry.path).map((child) => entryJson(repository, ref, child)));
  const content = readBlob(git, entry.sha);
  if (/github(\.v3)?\.raw/.test(call.headers.get("accept") ?? "")) {
    return { status: 200, body: content, headers: { "content-type": "application/vnd.github.raw; charset=utf-8" } };
  }
  const json = entryJson(repository, ref, entry);
  if (json.type === "symlink") return ok({ ...json, target: content.toString() });
  if (entry.size > MAX_INLINE_BYTES) return ok({ ...json, encoding: "none", content: "" });
  return ok({ ...json, encoding: "base64", content: content.toString("base64").replace(/.{1,60}/g, "$&\n") });
}

function putContents(call: RepositoryCall): Reply {
  const { repository, caller } = call;
  const { git } = repository;
  const { message, content, sha, branch = repository.defaultBranch } = input(call, fileWrite);
  const path = param(call, "path");
  checkRefChange(call, `refs/heads/${branch}`, ["update", "pull_request"], 409);
  if (path.startsWith(".github/workflows/")) requirePermission(caller, repository, ["workflows"], "write");
  const before = found(git.branch(branch), `Branch ${branch} not found`);
  const existing = entryAt(git, before, path);
  if (existing && !sha) throw new ApiError(422, 'Invalid request.\n\n"sha" wasn\'t supplied.');
  if (existing && existing.sha !== sha) throw new ApiError(409, `${path} does not match ${sha}`);
  const tree = git.treeWith(before, path, Buffer.from(content, "base64"));
  if (!tree) throw new ApiError(422, "path contains a malformed path component");
  const after = git.commit(tree, [before], message, signatureOf(acting(call).actor));
  moveRef(acting(call), repository, { ref: `refs/heads/${branch}`, before, after });
  const written = entryJson(repository, branch, found(entryAt(git, after, path)));
  return {
    status: existing ? 200 : 201,
    body: { content: written, commit: gitCommitJson(repository, readCommit(git, after)) },
  };
}

export const contentRoutes: Route[] = [
  repositoryRoute("GET /contents/{path}", CONTENTS, getContents),
  repositoryRoute("PUT /contents/{path}", CONTENTS, putContents),
];
