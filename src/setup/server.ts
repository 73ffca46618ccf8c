import { z } from "zod";
import { PUBLIC_API_URL } from "../config/environment.ts";
import { personalClient } from "./clients.ts";

/** The first Enterprise Server whose schema has `closedByPullRequestsReferences`, which a card's query reads. */
export const OLDEST_SERVER = "3.16";

const withHeaders = z.object({ headers: z.record(z.string(), z.string()) });

/** Null for anything but Enterprise Server. One in private mode refuses the request, but still gives its version. */
export async function readServerVersion(apiUrl: string): Promise<string | null> {
  if (apiUrl === PUBLIC_API_URL) return null;
  return readHeader(apiUrl, "x-github-enterprise-version");
}

/** Null where GitHub does not answer. */
export async function readGitHubTime(apiUrl: string): Promise<number | null> {
  return Date.parse((await readHeader(apiUrl, "date")) ?? "") || null;
}

async function readHeader(apiUrl: string, name: string): Promise<string | null> {
  const reply: unknown = await personalClient(apiUrl)
    .request("GET /meta")
    .catch((error: { response?: unknown }) => error.response);
  return withHeaders.safeParse(reply).data?.headers[name] ?? null;
}

export function isOlder(version: string, than: string): boolean {
  return version.localeCompare(than, "en", { numeric: true }) < 0;
}

/** Null where the server is new enough. */
export function describeOldServer(version: string | null): string | null {
  if (version === null || !isOlder(version, OLDEST_SERVER)) return null;
  return `Enterprise Server ${version} is older than ${OLDEST_SERVER}, the oldest that Laneway supports.`;
}
