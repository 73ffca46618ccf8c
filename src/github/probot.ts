import { Octokit } from "@octokit/rest";
import { type Logger, Probot, ProbotOctokit } from "probot";
import { createJwtSigner } from "./jwt.ts";

const PUBLIC_API_URL = "https://api.github.com";

export interface ProbotSettings {
  appId: number | string;
  privateKey: string;
  /** May be left out where no webhooks are served. */
  webhookSecret?: string | undefined;
  apiUrl?: string | undefined;
  log?: Logger | undefined;
}

/** Probot's own retries would send a write twice, and its throttle ignores `retry-after`, so both are off. */
export function createProbotFor({ appId, privateKey, webhookSecret, apiUrl, log }: ProbotSettings): Probot {
  const baseUrl = (apiUrl ?? PUBLIC_API_URL).replace(/\/+$/, "");
  // Left to itself, Probot asks the public GitHub for tokens whatever the base URL is.
  const { request } = new Octokit({ baseUrl });
  const PlainOctokit = ProbotOctokit.defaults((options: { auth?: object }) => ({
    ...options,
    auth: { ...options.auth, request, privateKey: undefined, createJwt: createJwtSigner(privateKey) },
    retry: { enabled: false },
    throttle: { enabled: false },
  }));
  // With no secret Probot would accept a well-known one.
  const secret = webhookSecret || crypto.randomUUID();
  return new Probot({ appId, privateKey, secret, baseUrl, log, Octokit: PlainOctokit });
}
