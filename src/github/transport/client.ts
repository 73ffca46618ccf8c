import PQueue from "p-queue";
import type { z } from "zod";
import type { Priority } from "../../board/model/effect.ts";
import { Limits } from "./limits.ts";
import { parse, type Reply, serverTime } from "./reply.ts";
import { type GraphqlError, graphqlEnvelope, graphqlTrouble, isRateLimited, restTrouble } from "./trouble.ts";
import type { Params, Wire } from "./wire.ts";
import { type Pace, WriteQueue } from "./write-queue.ts";

/** Well under the hundred requests at once that GitHub allows. */
const CONCURRENT_READS = 16;
/** GitHub allows 2,000 queries a minute. Spread evenly, they leave time to answer the webhooks that led to them. */
const QUERY_PACE = { intervalCap: 2, interval: 60 };

export interface ClientSettings {
  baseUrl: string;
  pace: Pace;
  /** Ends every wait for a turn. */
  closed: AbortSignal;
}

export interface Operation<T> {
  document: string;
  reply: z.ZodType<T>;
  /** Errors that leave the rest of the answer whole. */
  tolerates?(error: GraphqlError): boolean;
}

/** One caller's requests, inside that caller's limits. Nothing is retried: that is for whoever knows it is safe. */
export class Client {
  readonly limits: Limits;
  readonly writes: WriteQueue;
  readonly baseUrl: string;
  readonly #reads = new PQueue({ concurrency: CONCURRENT_READS });
  readonly #queries: PQueue;
  readonly #wire: Wire;
  readonly #graphqlRoute: string;

  constructor(wire: Wire, { baseUrl, pace, closed }: ClientSettings) {
    this.limits = new Limits(pace.windowDivisor, closed);
    this.writes = new WriteQueue(pace, this.limits, closed);
    this.baseUrl = baseUrl;
    this.#queries = new PQueue({ ...QUERY_PACE, interval: QUERY_PACE.interval / pace.windowDivisor });
    this.#wire = wire;
    this.#graphqlRoute = `POST ${baseUrl.replace(/\/api\/v3$/, "/api")}/graphql`;
  }

  /** With a priority it is a write, and takes its turn among the writes. Resolves for any status below 400. */
  rest(route: string, params: Params = {}, priority?: Priority): Promise<Reply> {
    const send = (): Promise<Reply> => this.#send(route, params);
    return priority ? this.writes.add(priority, send) : this.#reads.add(send, { throwOnTimeout: true });
  }

  async graphql<T>(operation: Operation<T>, variables: Params, priority?: Priority): Promise<T> {
    return (await this.timedGraphql(operation, variables, priority)).data;
  }

  /** Also tells when GitHub answered, by its own clock. */
  async timedGraphql<T>(
    operation: Operation<T>,
    variables: Params,
    priority?: Priority,
  ): Promise<{ data: T; at: number }> {
    const send = (): Promise<Reply> =>
      this.rest(this.#graphqlRoute, { query: operation.document, variables }, priority);
    const reply = await (priority ? send() : this.#queries.add(send, { throwOnTimeout: true }));
    const { data, errors } = parse(graphqlEnvelope, reply.data);
    const error = errors.find((candidate) => !operation.tolerates?.(candidate));
    if (error) throw graphqlTrouble(error);
    return { data: parse(operation.reply, data), at: serverTime(reply) };
  }

  async #send(route: string, params: Params): Promise<Reply> {
    await this.limits.clear();
    const reply = await this.#wire(route, params);
    const limited = isRateLimited(reply, route === this.#graphqlRoute);
    this.limits.record(reply, limited);
    if (limited) throw new Error(`GitHub's rate limit stopped ${route}. Requests wait until it lifts.`);
    if (reply.status >= 400) throw restTrouble(route, reply);
    return reply;
  }
}
