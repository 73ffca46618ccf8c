import { createAppAuth } from "@octokit/auth-app";
import { Octokit } from "@octokit/rest";
import { messageOf } from "../errors.ts";
import { createJwtSigner } from "../github/jwt.ts";

/** A person is waiting at the terminal, so a server that says nothing is given up on. */
const REQUEST_TIMEOUT_MS = 20_000;

export interface AppIdentity {
  apiUrl: string;
  appId: number;
  privateKey: string;
}

function ignore(): void {}

function connect(apiUrl: string, credentials: { auth?: unknown; authStrategy?: unknown }): Octokit {
  return new Octokit({
    ...credentials,
    baseUrl: apiUrl,
    userAgent: "laneway",
    // Callers report failures in their own words.
    log: { debug: ignore, info: ignore, warn: ignore, error: ignore },
    request: {
      fetch: (url: string, init: RequestInit): Promise<Response> =>
        fetch(url, { ...init, signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS) }),
    },
  });
}

export function personalClient(apiUrl: string, token?: string): Octokit {
  return connect(apiUrl, { auth: token });
}

/** The App itself, or one of its installations. */
export function appClient({ apiUrl, appId, privateKey }: AppIdentity, installationId?: number): Octokit {
  const auth = { appId, createJwt: createJwtSigner(privateKey), ...(installationId && { installationId }) };
  return connect(apiUrl, { authStrategy: createAppAuth, auth });
}

export function statusOf(error: unknown): number | null {
  return error instanceof Error && "status" in error && typeof error.status === "number" ? error.status : null;
}

/** Null where GitHub answers with one of these statuses. */
export async function orNull<Reply>(request: Promise<Reply>, statuses: number[]): Promise<Reply | null> {
  try {
    return await request;
  } catch (error) {
    if (statuses.includes(statusOf(error) ?? 0)) return null;
    throw error;
  }
}

/** Why a call as the App itself failed, and what to do about it. */
export function explainRefusal(error: unknown, { apiUrl, appId }: AppIdentity): { message: string; fix: string } {
  if (statusOf(error) !== 401 && statusOf(error) !== 404) {
    return {
      message: `${apiUrl} cannot be reached: ${messageOf(error)}`,
      fix: /certificate (has expired|is not yet valid)/.test(messageOf(error))
        ? "Check this machine's clock: a wrong date makes a good certificate look out of date."
        : "Check the network and GITHUB_API_URL.",
    };
  }
  return {
    message: `GitHub does not accept this key for App ${appId}: ${messageOf(error)}`,
    fix: "Check APP_ID, GITHUB_API_URL and this machine's clock, or generate a new key on the App's settings page.",
  };
}

/** The site that people visit. The public one and GHE.com have their API on a host of its own. */
export function siteOf(apiUrl: string): string {
  const url = new URL(apiUrl);
  if (url.pathname === "/") url.hostname = url.hostname.replace(/^api\./, "");
  return url.origin;
}
