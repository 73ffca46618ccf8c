import { setTimeout as sleep } from "node:timers/promises";
import { createAppAuth, type InstallationAccessTokenAuthentication } from "@octokit/auth-app";
import type { Octokit } from "@octokit/rest";
import { z } from "zod";
import { clock } from "../../clock.ts";
import { Locks } from "../../locks.ts";
import type { Secrets } from "../../secrets.ts";
import type { Client } from "./client.ts";
import { GitHubRefusal, TokenRefusal } from "./errors.ts";
import {
  type GitHubReply,
  parse,
  type RequestParams,
  type SendRequest,
  time,
  toOctokitRequest,
  withToken,
} from "./request.ts";

/** A token is handed out for this much of its life, which of GitHub's hour leaves fifteen minutes for a slow push. */
const USABLE_SHARE = 0.75;

/** GitHub can refuse a new token for some seconds, and a replacement would be newer still. */
const YOUNG_MS = 10_000;
const FIRST_RETRY_MS = 250;

const signedJwt = z.object({ token: z.string(), expiresAt: z.string() });
const mintedToken = z.object({ token: z.string().min(1), expires_at: time });

/** auth-app dates a token by the machine's clock, so it gets a date of Laneway's own. */
type Token = InstallationAccessTokenAuthentication & { mintedAt: number };

/** With only an installation's id, the token has all that the installation has. */
interface TokenScope {
  installationId: number;
  repositoryIds?: number[];
  permissions?: Record<string, string>;
}

/** Kept for the whole process, as auth-app gives callers who overlap one answer, even if their Apps differ. */
const locks = new Locks();

function isAging({ mintedAt, expiresAt }: Token): boolean {
  return clock.now() - mintedAt >= (Date.parse(expiresAt) - mintedAt) * USABLE_SHARE;
}

async function mint(app: Client, route: string, params: RequestParams): Promise<GitHubReply> {
  const reply = await app.rest(route, params).catch((error: unknown) => {
    if (!(error instanceof GitHubRefusal)) throw error;
    const message = `GitHub gave installation ${params.installation_id} no token: ${error.message}`;
    throw new TokenRefusal(error.status, message);
  });
  parse(mintedToken, reply.data);
  return reply;
}

/** The installations' tokens, which auth-app mints through the App's client. */
export class InstallationTokens {
  readonly #auth: ReturnType<typeof createAppAuth>;
  readonly #current = new Map<string, Token>();

  constructor(
    app: Client,
    appId: number,
    signer: Pick<Octokit, "auth">,
    private readonly secrets: Secrets,
    private readonly closed: AbortSignal,
  ) {
    this.#auth = createAppAuth({
      appId,
      request: toOctokitRequest(app.octokit, (route, params) => mint(app, route, params)),
      async createJwt(): Promise<{ jwt: string; expiresAt: string }> {
        const { token, expiresAt } = signedJwt.parse(await signer.auth({ type: "app" }));
        return { jwt: token, expiresAt };
      },
    });
  }

  /** A request that met 401 was not carried out, so even a write is safe to send again. */
  authenticate(send: SendRequest, installationId: number): SendRequest {
    return async (route, params): Promise<GitHubReply> => {
      let token = await this.#get({ installationId });
      for (let replaced = false; ; ) {
        const reply = await withToken(send, token.token)(route, params);
        if (reply.status !== 401) return reply;
        if (await this.#waitIfYoung(token)) continue;
        if (replaced) return reply;
        token = await this.#get({ installationId }, token.token);
        replaced = true;
      }
    };
  }

  async mayPushWorkflows(installationId: number): Promise<boolean> {
    return (await this.#get({ installationId })).permissions.workflows === "write";
  }

  /** A `rejected` token that is still young is given again after a wait. An older one is replaced. */
  async getForGit(installationId: number, id: number, access: "read" | "write", rejected?: string): Promise<string> {
    // Asking for a permission that the installation lacks is refused outright.
    const workflows = access === "write" && (await this.mayPushWorkflows(installationId));
    const permissions = { contents: access, ...(workflows && { workflows: "write" }) };
    const scope = { installationId, repositoryIds: [id], permissions };
    const current = await this.#get(scope);
    if (current.token !== rejected || (await this.#waitIfYoung(current))) return current.token;
    return (await this.#get(scope, rejected)).token;
  }

  /** Resolves to whether the token is worth another try. Each wait doubles its age. */
  async #waitIfYoung(token: Token): Promise<boolean> {
    const age = clock.now() - token.mintedAt;
    if (age >= YOUNG_MS || isAging(token)) return false;
    await sleep(Math.min(Math.max(age, FIRST_RETRY_MS), YOUNG_MS - age), null, { signal: this.closed });
    return true;
  }

  /** A token that is aging or was rejected is replaced once, however many ask at the same time. */
  #get(scope: TokenScope, rejected?: string): Promise<Token> {
    return locks.hold(`${scope.installationId} ${scope.repositoryIds}`, async () => {
      const key = JSON.stringify(scope);
      const current = this.#current.get(key);
      if (current && current.token !== rejected && !isAging(current)) return current;
      const token = { ...(await this.#auth({ type: "installation", ...scope, refresh: true })), mintedAt: clock.now() };
      this.#current.set(key, token);
      this.secrets.addToken(token.token);
      return token;
    });
  }
}
