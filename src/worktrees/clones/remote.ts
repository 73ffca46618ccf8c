import type { RepositoryRef } from "../../board/model/repository.ts";
import type { GitTokens, Secrets } from "../../board/ports/runner.ts";
import type { Settings } from "../git/environment.ts";
import { failedWith, type Git } from "../git/run.ts";

export interface Credentials {
  /** After a 401 it is also given the token that was turned down, which a cache must not offer again. */
  tokens: (...request: [...Parameters<GitTokens>, rejected?: string]) => Promise<string>;
  secrets: Secrets;
}

export type Access = "read" | "write";

/** How git and git-lfs report a 401 when they have nobody to ask. */
export const UNAUTHORISED = /could not read Username|Authentication failed|error: 401|credentials for .* not found/i;

/** Does network work with a token taken now, and once more with another if the first is turned down. */
export async function withToken<T>(
  git: Git,
  { tokens, secrets }: Credentials,
  { repository, access }: { repository: RepositoryRef; access: Access },
  work: (git: Git) => Promise<T>,
): Promise<T> {
  function attempt(token: string): Promise<T> {
    secrets.add(token);
    return work(git.with({ settings: authorisation(repository.cloneUrl, token) }));
  }

  const token = await tokens(repository, access);
  try {
    return await attempt(token);
  } catch (error) {
    if (failedWith(error, UNAUTHORISED)) return attempt(await tokens(repository, access, token));
    throw error;
  }
}

function authorisation(cloneUrl: string, token: string): Settings {
  if (!/^https?:/.test(cloneUrl)) return {};
  const scope = `http.${new URL(cloneUrl).origin}/`;
  return {
    [`${scope}.extraHeader`]: `Authorization: Basic ${Buffer.from(`x-access-token:${token}`).toString("base64")}`,
    // After a redirect, git would send the header to the new host.
    [`${scope}.followRedirects`]: "false",
  };
}
