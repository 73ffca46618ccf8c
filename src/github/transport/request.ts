import type { Octokit } from "@octokit/rest";
import { z } from "zod";
import { clock } from "../../clock.ts";
import { messageOf } from "../../errors.ts";

/** GitHub ends any request after ten seconds of its own work, so by now the reply is lost. */
export const REQUEST_TIMEOUT_MS = 30_000;

/** The most that GitHub puts in one page. */
export const PAGE_SIZE = 100;

/** A route's path, query and body values, as Octokit takes them. */
export interface RequestParams {
  headers?: Record<string, string>;
  [name: string]: unknown;
}

/** Sends one request as some caller. It resolves with any reply, and rejects only where none came. */
export type SendRequest = (route: string, params: RequestParams) => Promise<GitHubReply>;

const answered = z.object({
  response: z.object({ status: z.int(), headers: z.record(z.string(), z.string()), data: z.unknown() }),
});

/** Is told the `Date` header of each of GitHub's replies, and how long its request took. */
export type DateListener = (header: string | null, tookMs: number) => void;

export function createSender(request: Octokit["request"], onDate?: DateListener): SendRequest {
  const send: SendRequest = async (route, params) => {
    // A redirect may lead to another repository, and `fetch` would turn a redirected write into a read.
    const options = { redirect: "manual", signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS) } as const;
    try {
      return await request(route, { ...params, request: options });
    } catch (error) {
      const reply = answered.safeParse(error).data?.response;
      if (reply) return reply;
      throw new Error(`GitHub did not answer ${route}: ${messageOf(error)}`);
    }
  };
  return async (route, params) => {
    const sentAt = clock.now();
    const reply = await send(route, params);
    // A proxy that cannot reach GitHub answers with its own date.
    if (reply.status < 500) onDate?.(getHeader(reply, "date"), Math.max(0, clock.now() - sentAt));
    return reply;
  };
}

export function withToken(send: SendRequest, token: string): SendRequest {
  return (route, params) => send(route, { ...params, headers: { ...params.headers, authorization: `token ${token}` } });
}

export interface GitHubReply {
  status: number;
  headers: Record<string, string | number | undefined>;
  data: unknown;
}

/** Octokit's `request`, for the libraries that take one, with each call made by `send`. */
export function toOctokitRequest(octokit: Octokit, send: SendRequest): Octokit["request"] {
  function hook(
    _: unknown,
    { method, url, baseUrl: __, request: ___, ...params }: RequestParams,
  ): Promise<GitHubReply> {
    return send(`${method} ${url}`, params);
  }
  return octokit.request.defaults({ request: { hook } });
}

/** One of GitHub's timestamps, as epoch milliseconds. */
export const time = z.iso.datetime({ offset: true }).transform(Date.parse);

/** A reply that is not what GitHub documents means "unknown", so it rejects. */
export function parse<T>(schema: z.ZodType<T>, data: unknown): T {
  const result = schema.safeParse(data);
  if (result.success) return result.data;
  throw new Error(`GitHub's reply was incomplete or malformed:\n${z.prettifyError(result.error)}`);
}

export function getHeader(reply: Pick<GitHubReply, "headers">, name: string): string | null {
  return reply.headers[name]?.toString() ?? null;
}

export function getNumericHeader(reply: GitHubReply, name: string): number | null {
  const value = Number.parseFloat(getHeader(reply, name) ?? "");
  return Number.isNaN(value) ? null : value;
}

/** GitHub's clock, to the second. A reply's timestamps are compared with this. */
export function getServerTime(reply: Pick<GitHubReply, "headers">): number {
  return Date.parse(getHeader(reply, "date") ?? "") || clock.now();
}

export function hasNextPage(reply: GitHubReply): boolean {
  return getHeader(reply, "link")?.includes('rel="next"') ?? false;
}
