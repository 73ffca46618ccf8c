import { createWriteStream, openAsBlob } from "node:fs";
import { pipeline } from "node:stream/promises";
import pRetry from "p-retry";
import type { JobResult } from "../../board/model/job.ts";
import type { CardId } from "../../board/model/repository.ts";
import type { ClockKeeper } from "../../clock-keeper.ts";
import {
  type ClaimReply,
  cardListSchema,
  claimReplySchema,
  FENCING_HEADER,
  gitTokenSchema,
  type JobUpdate,
  PROTOCOL_VERSION,
  type RemoteStopReason,
  STOP_POLL_MS,
  stopSchema,
  type WorkerProfile,
} from "../shared/protocol.ts";

/** A restarted coordinator hears from its workers within a second. */
const BACKOFF = { retries: Number.POSITIVE_INFINITY, minTimeout: 100, maxTimeout: 1000 };

/** Past these, the connection is taken for dead and the call is made again. */
const MESSAGE_TIMEOUT_MS = 30_000;
const BUNDLE_TIMEOUT_MS = 60 * 60_000;

/** What a step needs in order to start is asked for this long. What it has made is offered for as long as it takes. */
const INPUT_RETRY_MS = 60_000;

/** The coordinator answered, with something other than success. */
export class CoordinatorError extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

export function isGone(error: unknown): boolean {
  return error instanceof CoordinatorError && error.status === 410;
}

/** Finished work waits while an operator changes the token (401) or the release (404, 426) on each machine. */
export function isRetryable(error: unknown): boolean {
  return !(error instanceof CoordinatorError) || error.status >= 500 || [401, 404, 426].includes(error.status);
}

interface Call {
  body?: object | Blob;
  fencingToken?: string;
  timeoutMs?: number;
  signal?: AbortSignal;
}

/** The coordinator's routes. These calls are made once; those of a `JobClient` are repeated. */
export class CoordinatorClient {
  readonly #address: string;
  readonly #token: string;
  readonly #clockKeeper: ClockKeeper | undefined;

  constructor(address: string, token: string, clockKeeper?: ClockKeeper) {
    this.#clockKeeper = clockKeeper;
    this.#address = `${address}/workers/v${PROTOCOL_VERSION}`;
    this.#token = token;
  }

  async join(worker: WorkerProfile): Promise<void> {
    const sentAt = performance.now();
    const { headers } = await this.post("/join", { body: worker });
    this.#clockKeeper?.takeDate(headers.get("date"), performance.now() - sentAt);
  }

  async leave(worker: WorkerProfile): Promise<void> {
    await this.post("/leave", { body: worker, timeoutMs: 2 * STOP_POLL_MS });
  }

  async findReclaimed(cards: CardId[], signal?: AbortSignal): Promise<CardId[]> {
    const response = await this.post("/reclaimed", { body: cardListSchema.parse(cards), signal });
    return cardListSchema.parse(await response.json());
  }

  async post(
    path: string,
    { body = {}, fencingToken, timeoutMs = MESSAGE_TIMEOUT_MS, signal }: Call,
  ): Promise<Response> {
    const controller = new AbortController();
    const abort = (): void => controller.abort();
    const timer = setTimeout(abort, timeoutMs);
    signal?.addEventListener("abort", abort);
    try {
      const response = await fetch(this.#address + path, {
        method: "POST",
        headers: { authorization: `Bearer ${this.#token}`, ...(fencingToken && { [FENCING_HEADER]: fencingToken }) },
        body: body instanceof Blob ? body : JSON.stringify(body),
        redirect: "error",
        signal: controller.signal,
      });
      if (response.ok) return response;
      throw new CoordinatorError(response.status, await response.text());
    } finally {
      clearTimeout(timer);
      signal?.removeEventListener("abort", abort);
    }
  }
}

/** The routes of one delivery of one job. Calls are repeated; those that send work, until `signal` is aborted. */
export class JobClient {
  readonly #coordinator: CoordinatorClient;
  readonly #jobId: string;
  readonly fencingToken: string;
  readonly #signal: AbortSignal;

  constructor(coordinator: CoordinatorClient, jobId: string, fencingToken: string, signal: AbortSignal) {
    this.#coordinator = coordinator;
    this.#jobId = jobId;
    this.fencingToken = fencingToken;
    this.#signal = signal;
  }

  get signal(): AbortSignal {
    return this.#signal;
  }

  claim(worker: WorkerProfile, signal: AbortSignal): Promise<ClaimReply> {
    return this.#call("claim", { body: worker, signal }, async (reply) => claimReplySchema.parse(await reply.json()));
  }

  /** Resolves once the job's stop is other than `known`, or after a short while. */
  pollStop(known: RemoteStopReason | null, signal: AbortSignal): Promise<RemoteStopReason | null> {
    const call = { body: { reason: known }, timeoutMs: 2 * STOP_POLL_MS, signal };
    return this.#call("stop", call, async (reply) => stopSchema.parse(await reply.json()).reason);
  }

  fetchGitToken(signal: AbortSignal, rejected?: string): Promise<string> {
    const call = { body: { rejected }, signal };
    return this.#call("token", call, async (reply) => gitTokenSchema.parse(await reply.json()).token);
  }

  downloadAttachment(name: string, signal: AbortSignal): Promise<Uint8Array> {
    return this.#call(`attachments/${name}`, { signal }, async (reply) => new Uint8Array(await reply.arrayBuffer()));
  }

  downloadStart(have: string[], file: string, signal: AbortSignal): Promise<void> {
    const call = { body: { have }, timeoutMs: BUNDLE_TIMEOUT_MS, signal };
    return this.#call("start", call, (reply) => pipeline(reply.body ?? [], createWriteStream(file), { signal }));
  }

  async uploadCheckpoint(file: string): Promise<void> {
    await this.#call("checkpoints", { body: await openAsBlob(file), timeoutMs: BUNDLE_TIMEOUT_MS }, ignore);
  }

  reportLeakedSecrets(body: string[]): Promise<void> {
    return this.#call("leaked-secrets", { body }, ignore);
  }

  sendUpdate(body: JobUpdate): Promise<void> {
    return this.#call("updates", { body }, ignore);
  }

  report(body: JobResult): Promise<void> {
    return this.#call("result", { body }, ignore);
  }

  #call<Value>(route: string, call: Call, read: (reply: Response) => Promise<Value>): Promise<Value> {
    const { signal = this.#signal } = call;
    const maxRetryTime = call.signal === undefined ? Number.POSITIVE_INFINITY : INPUT_RETRY_MS;
    const path = `/jobs/${encodeURIComponent(this.#jobId)}/${route}`;
    const attempt = async (): Promise<Value> =>
      read(await this.#coordinator.post(path, { ...call, fencingToken: this.fencingToken, signal }));
    return pRetry(attempt, { ...BACKOFF, maxRetryTime, signal, shouldRetry: ({ error }) => isRetryable(error) });
  }
}

async function ignore(): Promise<void> {}
