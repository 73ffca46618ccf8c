import type { Octokit } from "@octokit/rest";
import PQueue from "p-queue";
import type { z } from "zod";
import type { Priority } from "../../board/model/effect.ts";
import {
  classifyGraphqlError,
  classifyLimit,
  classifyRestError,
  type GraphqlError,
  graphqlEnvelope,
} from "./errors.ts";
import { type ApiResource, RateLimit } from "./rate-limit.ts";
import { type GitHubReply, getServerTime, parse, type RequestParams, type SendRequest } from "./request.ts";
import { type WriteHistory, type WriteLimits, WriteQueue } from "./write-queue.ts";

/** For each of the two APIs. Together they stay well under the hundred requests at once that GitHub allows. */
const CONCURRENT_READS = 16;
/** GitHub allows 2,000 queries a minute. Spread evenly, they leave time to answer the webhooks that led to them. */
const QUERY_GAP_MS = 30;

export interface ClientSettings {
  /** For this server, with no credentials. */
  octokit: Octokit;
  pace: WriteLimits;
  /** Ends every wait for a turn. */
  closed: AbortSignal;
}

export interface GraphqlOperation<T> {
  document: string;
  reply: z.ZodType<T>;
  /** Errors that leave the rest of the answer whole. */
  tolerates?(error: GraphqlError): boolean;
  /** Parts of the document that older servers lack, each under the name by which they complain of it. */
  optional?: Record<string, string>;
}

/** One caller's requests, inside that caller's limits. Nothing is retried: that is for whoever knows it is safe. */
export class Client {
  readonly limits: RateLimit;
  readonly writes: WriteQueue;
  readonly octokit: Octokit;
  readonly #reads = new PQueue({ concurrency: CONCURRENT_READS });
  readonly #queries = new PQueue({ concurrency: CONCURRENT_READS });
  readonly #queryGap: number;
  #nextQueryAt = -Infinity;
  /** The names of the optional parts that this server has refused. */
  readonly #unsupported = new Set<string>();
  readonly #sendRequest: SendRequest;
  readonly #graphqlRoute: string;

  constructor(send: SendRequest, { octokit, pace, closed }: ClientSettings, history?: WriteHistory) {
    const { baseUrl } = octokit.request.endpoint.DEFAULTS;
    this.limits = new RateLimit(pace.windowDivisor, closed);
    this.writes = new WriteQueue(pace, this.limits, closed, history);
    this.octokit = octokit;
    this.#queryGap = QUERY_GAP_MS / pace.windowDivisor;
    this.#sendRequest = send;
    this.#graphqlRoute = `POST ${baseUrl.replace(/\/api\/v3$/, "/api")}/graphql`;
  }

  /** With a priority it is a write, and takes its turn among the writes. Resolves for any status below 400. */
  rest(route: string, params: RequestParams = {}, priority?: Priority, signal?: AbortSignal): Promise<GitHubReply> {
    return this.#enqueue("rest", route, params, priority, signal);
  }

  async graphql<T>(operation: GraphqlOperation<T>, variables: RequestParams, priority?: Priority): Promise<T> {
    return (await this.timedGraphql(operation, variables, priority)).data;
  }

  /** Also tells when GitHub answered, by its own clock. */
  async timedGraphql<T>(
    operation: GraphqlOperation<T>,
    variables: RequestParams,
    priority?: Priority,
  ): Promise<{ data: T; at: number }> {
    const optional = Object.entries(operation.optional ?? {});
    const omitted = optional.filter(([name]) => this.#unsupported.has(name));
    const query = omitted.reduce((document, [, part]) => document.replace(part, ""), operation.document);
    const reply = await this.#enqueue("graphql", this.#graphqlRoute, { query, variables }, priority);
    const { data, errors } = parse(graphqlEnvelope, reply.data);

    const refused = optional.filter(
      ([name, part]) =>
        query.includes(part) && errors.some((each) => each.extensions?.code && each.message.includes(name)),
    );
    for (const [name] of refused) this.#unsupported.add(name);
    if (refused.length > 0) return this.timedGraphql(operation, variables, priority);

    const error = errors.find((candidate) => !operation.tolerates?.(candidate));
    if (error) throw classifyGraphqlError(error);
    return { data: parse(operation.reply, data), at: getServerTime(reply) };
  }

  /** Each API's reads have a queue of their own, so that those which wait for one allowance hold up no others. */
  #enqueue(
    resource: ApiResource,
    route: string,
    params: RequestParams,
    priority?: Priority,
    signal?: AbortSignal,
  ): Promise<GitHubReply> {
    const send = async (): Promise<GitHubReply> => {
      await this.limits.wait(resource);
      signal?.throwIfAborted();
      const reply = await this.#sendRequest(route, params);
      const limited = classifyLimit(reply, resource);
      this.limits.record(reply, resource, priority !== undefined, limited);
      if (limited) throw new Error(`GitHub's rate limit stopped ${route}. Requests wait until it lifts.`);
      if (reply.status >= 400) throw classifyRestError(route, reply);
      return reply;
    };
    if (priority) return this.writes.add(priority, resource, send);
    if (resource === "rest") return this.#reads.add(send, { throwOnTimeout: true });
    return this.#queries.add(() => this.#paceQuery().then(send), { throwOnTimeout: true });
  }

  /** Two may go at once after a pause. p-queue's own pacing would stop for as long as the machine's clock goes back. */
  async #paceQuery(): Promise<void> {
    const now = performance.now();
    const startAt = Math.max(now - this.#queryGap, this.#nextQueryAt);
    this.#nextQueryAt = startAt + this.#queryGap;
    if (startAt > now) await new Promise((resolve) => setTimeout(resolve, startAt - now));
  }
}
