import { z } from "zod";
import type { RepositoryRef } from "../board/model/repository.ts";
import type { Connection } from "./transport/connection.ts";
import { unlessRefused } from "./transport/errors.ts";
import { isRedirect, splitName } from "./transport/repository-api.ts";
import { parse } from "./transport/request.ts";

const repositoryReply = z.object({
  id: z.int(),
  full_name: z.string(),
  clone_url: z.string(),
  default_branch: z.string(),
});

export function describeMissingInstallation(fullName: string): string {
  const limit = `A private App installs only on the account that owns it, so that must be ${splitName(fullName).owner}.`;
  return `The App is not installed on ${fullName}. Check the name, or install the App there. ${limit}`;
}

export async function findInstallation({ app }: Connection, fullName: string): Promise<number> {
  const { owner, name: repo } = splitName(fullName);
  const reply = await unlessRefused(app.rest("GET /repos/{owner}/{repo}/installation", { owner, repo }), 404);
  if (!reply) throw new Error(describeMissingInstallation(fullName));
  if (isRedirect(reply)) throw new Error(`${fullName} has been renamed. Use its new name.`);
  return parse(z.object({ id: z.int() }), reply.data).id;
}

/** Looks up a repository that a person named. */
export async function findRepository(
  connection: Connection,
  fullName: string,
): Promise<{ repository: RepositoryRef; defaultBranch: string }> {
  const installationId = await findInstallation(connection, fullName);
  const { owner, name: repo } = splitName(fullName);
  const reply = await connection.installation(installationId).rest("GET /repos/{owner}/{repo}", { owner, repo });
  const found = parse(repositoryReply, reply.data);
  return {
    repository: { id: found.id, installationId, fullName: found.full_name, cloneUrl: found.clone_url },
    defaultBranch: found.default_branch,
  };
}
