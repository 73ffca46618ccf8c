import { createWriteStream, openAsBlob } from "node:fs";
import { pipeline } from "node:stream/promises";
import pRetry from "p-retry";
import type { StepResult } from "../../board/model/job.ts";
import {
  type Brief,
  briefSchema,
  CHECK_IN_MS,
  type CheckIn,
  CLAIM_HEADER,
  type Orders,
  ordersSchema,
  type Profile,
  ROUTE_PREFIX,
  tokenSchema,
  type Update,
} from "../protocol.ts";

/** A restarted coordinator hears from its workers within a second. */
const BACKOFF = { retries: Number.POSITIVE_INFINITY, minTimeout: 100, maxTimeout: 1000 };

/** Past these, the connection is taken for dead and the call is made again. */
const MESSAGE_TIMEOUT_MS = 30_000;
const BUNDLE_TIMEOUT_MS = 60 * 60_000;

/** What a step needs in order to start is asked for this long. What it has made is offered for as long as it takes. */
const SUPPLY_PATIENCE_MS = 60_000;

/** The coordinator answered, with something other than success. */
export class Refusal extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

export function isGone(error: unknown): boolean {
  return error instanceof Refusal && error.status === 410;
}

/** A wrong token counts as passing: finished work should wait while an operator changes it on each machine. */
export function isPassing(error: unknown): boolean {
  return !(error instanceof Refusal) || error.status >= 500 || error.status === 401;
}

interface Call {
  body?: object | Blob;
  claim?: string;
  timeoutMs?: number;
  signal?: AbortSignal;
}

/** The coordinator's routes. These calls are made once; those of a `JobLink` are repeated. */
export class Link {
  readonly #address: string;
  readonly #token: string;

  constructor(address: string, token: string) {
    this.#address = address + ROUTE_PREFIX;
    this.#token = token;
  }

  async join(worker: Profile): Promise<void> {
    await this.post("/join", { body: worker });
  }

  async checkIn(body: CheckIn, signal: AbortSignal): Promise<Orders> {
    const response = await this.post("/check-in", { body, signal, timeoutMs: 2 * CHECK_IN_MS });
    return ordersSchema.parse(await response.json());
  }

  async leave(worker: Profile): Promise<void> {
    await this.post("/leave", { body: worker, timeoutMs: CHECK_IN_MS });
  }

  async post(path: string, { body = {}, claim, timeoutMs = MESSAGE_TIMEOUT_MS, signal }: Call): Promise<Response> {
    const cut = new AbortController();
    const abort = (): void => cut.abort();
    const timer = setTimeout(abort, timeoutMs);
    signal?.addEventListener("abort", abort);
    try {
      const response = await fetch(this.#address + path, {
        method: "POST",
        headers: { authorization: `Bearer ${this.#token}`, ...(claim && { [CLAIM_HEADER]: claim }) },
        body: body instanceof Blob ? body : JSON.stringify(body),
        redirect: "error",
        signal: cut.signal,
      });
      if (response.ok) return response;
      throw new Refusal(response.status, await response.text());
    } finally {
      clearTimeout(timer);
      signal?.removeEventListener("abort", abort);
    }
  }
}

/** The routes of one delivery of one job. Calls are repeated; those that send work, until `signal` is aborted. */
export class JobLink {
  readonly #link: Link;
  readonly #jobId: string;
  readonly #claim: string;
  readonly #signal: AbortSignal;

  constructor(link: Link, jobId: string, claim: string, signal: AbortSignal) {
    this.#link = link;
    this.#jobId = jobId;
    this.#claim = claim;
    this.#signal = signal;
  }

  get isCut(): boolean {
    return this.#signal.aborted;
  }

  claim(worker: Profile, signal: AbortSignal): Promise<Brief> {
    return this.#call("claim", { body: worker, signal }, async (reply) => briefSchema.parse(await reply.json()));
  }

  token(signal: AbortSignal): Promise<string> {
    return this.#call("token", { signal }, async (reply) => tokenSchema.parse(await reply.json()).token);
  }

  attachment(name: string, signal: AbortSignal): Promise<Uint8Array> {
    return this.#call(`attachments/${name}`, { signal }, async (reply) => new Uint8Array(await reply.arrayBuffer()));
  }

  downloadStart(have: string[], file: string, signal: AbortSignal): Promise<void> {
    const call = { body: { have }, timeoutMs: BUNDLE_TIMEOUT_MS, signal };
    return this.#call("start", call, (reply) => pipeline(reply.body ?? [], createWriteStream(file), { signal }));
  }

  async uploadCheckpoint(file: string): Promise<void> {
    await this.#call("checkpoints", { body: await openAsBlob(file), timeoutMs: BUNDLE_TIMEOUT_MS }, ignore);
  }

  reportExposures(body: string[]): Promise<void> {
    return this.#call("exposures", { body }, ignore);
  }

  update(body: Update): Promise<void> {
    return this.#call("updates", { body }, ignore);
  }

  report(body: StepResult): Promise<void> {
    return this.#call("result", { body }, ignore);
  }

  #call<Value>(route: string, call: Call, read: (reply: Response) => Promise<Value>): Promise<Value> {
    const { signal = this.#signal } = call;
    const maxRetryTime = call.signal === undefined ? Number.POSITIVE_INFINITY : SUPPLY_PATIENCE_MS;
    const path = `/jobs/${encodeURIComponent(this.#jobId)}/${route}`;
    const attempt = async (): Promise<Value> =>
      read(await this.#link.post(path, { ...call, claim: this.#claim, signal }));
    return pRetry(attempt, { ...BACKOFF, maxRetryTime, signal, shouldRetry: ({ error }) => isPassing(error) });
  }
}

async function ignore(): Promise<void> {}
