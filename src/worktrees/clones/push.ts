import type { PushRefusal, PushResult } from "../../board/model/git.ts";
import type { RepositoryRef } from "../../board/model/repository.ts";
import { failedWith } from "../git/git.ts";
import { buildLfsServerSettings, hasLfs, LFS_MISSING } from "../git/lfs.ts";
import { GitError } from "../git/process.ts";
import { isBranchName } from "../git/repository.ts";
import type { Clone } from "./clone.ts";
import { fetchBranches } from "./fetch.ts";
import { contains } from "./history.ts";
import { findNewLfsObjects } from "./lfs-objects.ts";

export interface PushRequest {
  repository: RepositoryRef;
  branch: string;
  commit: string;
  expected: string | null;
}

/** The flag that `--porcelain` gives a ref that was not updated. Whether the lease failed is for the remote's tip to say. */
const REJECTED = /^!\t/m;
const LFS_REFUSED = /missing|Unable to find source|quota|budget|LFS is disabled|Size must be|\[4(0[34]|13|22)\]/i;

/** Ids are arguments, and a command line has a limit. */
const LFS_BATCH = 500;

export async function push(clone: Clone, request: PushRequest): Promise<PushResult> {
  const { repository, branch, commit, expected } = request;
  if (!isBranchName(branch)) return refuse(`"${branch}" is not a valid branch name.`);
  const [forward, lfsObjects] = await Promise.all([
    expected === null || contains(clone.git, commit, expected),
    findNewLfsObjects(clone, [commit, "--not", "--remotes"]),
  ]);
  if (!forward) return refuse(`${commit} does not build on ${expected}, and Laneway never force-pushes.`);

  const lfsRefusal = await uploadLfsObjects(clone, repository, lfsObjects);
  if (lfsRefusal !== null) return lfsRefusal;

  // The commit descends from the leased tip, so this is a fast-forward or nothing.
  const ref = `refs/heads/${branch}`;
  const args = ["--porcelain", `--force-with-lease=${ref}:${expected ?? ""}`, "--", repository.cloneUrl];
  try {
    await clone.withToken(repository, "write", (git) => git.run(["push", ...args, `${commit}:${ref}`]));
    return { kind: "pushed" };
  } catch (error) {
    if (error instanceof GitError) return classifyPushFailure(clone, request, error);
    throw error;
  }
}

async function classifyPushFailure(
  clone: Clone,
  { repository, branch, commit, expected }: PushRequest,
  error: GitError,
): Promise<PushResult> {
  const output = `${error.stderr}\n${error.stdout}`;
  if (REJECTED.test(error.stdout)) {
    const tip = (await fetchBranches(clone, repository, [branch]))[branch] ?? null;
    if (tip !== null && (await contains(clone.git, tip, commit))) return { kind: "pushed" };
    if (tip !== expected) return { kind: "moved" };
  }
  const refused = classifyRefusal(output);
  if (refused === null) throw error;
  return refused;
}

/** Null once it is gone. The lease keeps a commit that somebody pushes meanwhile: that rejects, like passing trouble. */
export async function deleteBranch(
  clone: Clone,
  repository: RepositoryRef,
  branch: string,
  expected: string,
): Promise<PushRefusal | null> {
  const ref = `refs/heads/${branch}`;
  const args = ["push", "--porcelain", `--force-with-lease=${ref}:${expected}`, "--", repository.cloneUrl, `:${ref}`];
  try {
    await clone.withToken(repository, "write", (git) => git.run(args));
    return null;
  } catch (error) {
    const refusal = error instanceof GitError ? classifyRefusal(`${error.stderr}\n${error.stdout}`) : null;
    if (refusal === null) throw error;
    return refusal;
  }
}

async function uploadLfsObjects(clone: Clone, repository: RepositoryRef, ids: string[]): Promise<PushResult | null> {
  if (ids.length === 0) return null;
  if (!hasLfs()) return refuse(`${LFS_MISSING} Install it, then retry.`);
  try {
    await clone.withToken(repository, "write", async (git) => {
      const settings = buildLfsServerSettings(repository.cloneUrl);
      for (let at = 0; at < ids.length; at += LFS_BATCH) {
        await git.run(["lfs", "push", "--object-id", "origin", ...ids.slice(at, at + LFS_BATCH)], { settings });
      }
    });
    return null;
  } catch (error) {
    if (failedWith(error, LFS_REFUSED)) return refuse(`Git LFS could not upload a file: ${error.stderr.trim()}`);
    throw error;
  }
}

function refuse(detail: string): PushResult {
  return { kind: "refused", cause: "other", detail };
}

/** Enough for GitHub's list of broken rules, and short enough for a comment. */
const DETAIL_LENGTH = 2000;

/** In order: GitHub's more particular refusals also use the words of its general ones. */
const CAUSES: [PushRefusal["cause"], RegExp][] = [
  ["workflows", /without [`']?workflows?[`']? (permission|scope)|[`']workflows[`'] scope may be required/],
  ["too-large", /GH001|exceeds .*(size limit|maximum allowed size)|(HTTP|error:) 413/],
  ["rules", /GH0(06|09|13)|protected branch|repository rule/i],
  ["permission", /error: 40[34]|Permission to .* denied|Write access .* not granted|repository .*not found/i],
];

const SERVER_TROUBLE = /\((.*internal (server )?error|failure|unpacker error|.*time(d )?out)\)|rate limit/i;

/** Why the remote turned a push down, or null if it did not: the trouble may pass. */
export function classifyRefusal(output: string): PushRefusal | null {
  const cause = CAUSES.find(([, pattern]) => pattern.test(output))?.[0];
  if (cause !== "workflows" && SERVER_TROUBLE.test(output)) return null;
  if (cause === undefined && !output.includes("[remote rejected]")) return null;
  return { kind: "refused", cause: cause ?? "other", detail: tidyOutput(output) };
}

function tidyOutput(output: string): string {
  return output
    .split("\n")
    .map((line) => line.replace(/^remote:|^!\t\S+\t/, "").trim())
    .filter((line) => line !== "" && !/^(To |Done$|hint:|error: failed to push)/.test(line))
    .join("\n")
    .slice(0, DETAIL_LENGTH);
}
