import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { Octokit, RestEndpointMethodTypes } from "@octokit/rest";
import pRetry from "p-retry";
import type { z } from "zod";
import type { Environment } from "../../config/environment.ts";
import type { OperatorConfig } from "../../config/operator.ts";
import { messageOf } from "../../errors.ts";
import type { Secrets } from "../../secrets.ts";
import { appClient, orNull, personalClient, statusOf } from "../clients.ts";

type Reply<
  Area extends keyof RestEndpointMethodTypes,
  Name extends keyof RestEndpointMethodTypes[Area],
> = RestEndpointMethodTypes[Area][Name] extends { response: { data: infer Data } } ? Data : never;
export type ScratchIssue = Reply<"issues", "create">;
export type ScratchPull = Reply<"pulls", "create">;
export type TokenScope = Omit<
  RestEndpointMethodTypes["apps"]["createInstallationAccessToken"]["parameters"],
  "installation_id"
>;

const POLL_MS = 500;
/** A token that is refused for longer than this is not merely young. */
const TOKEN_PATIENCE_MS = 30_000;

export const NOTE = "`laneway verify` made this to try GitHub's API, and closes it again.";

export interface ScratchSettings {
  config: OperatorConfig;
  environment: Environment;
  secrets: Secrets;
  where: { owner: string; repo: string };
  installation: Reply<"apps", "getRepoInstallation">;
  /** Stops the next request or wait. A request in flight finishes, so that what it made is known. */
  signal: AbortSignal;
}

/** The repository under trial. It makes what the probes need when they first ask, and closes it all at the end. */
export class Scratch {
  /** In the name of everything that this run makes, so that it can be found even if GitHub's reply was lost. */
  readonly tag = `laneway-verify-${randomBytes(4).toString("hex")}`;
  readonly settings: ScratchSettings;
  readonly where: ScratchSettings["where"];
  readonly #made = new Map<string, Promise<unknown>>();
  readonly #undo = new Map<string, () => Promise<unknown>>();
  #closing = false;
  #lastWriteAt = -Infinity;

  constructor(settings: ScratchSettings) {
    this.settings = settings;
    this.where = settings.where;
  }

  /** Asks until there is an answer, and says how long that took. Null if `patienceMs` passes first. */
  async until<T>(
    ask: () => Promise<T | false | null | undefined>,
    patienceMs: number,
  ): Promise<{ value: T; ms: number } | null> {
    const start = performance.now();
    for (let ms = 0; ; ms = Math.round(performance.now() - start)) {
      const value = await ask();
      if (value) return { value, ms };
      if (ms >= patienceMs) return null;
      await sleep(POLL_MS, undefined, { signal: this.settings.signal });
    }
  }

  /** A client whose writes keep the gap that GitHub asks for. */
  connect(token: string): Octokit {
    const { config, environment, signal } = this.settings;
    const client = personalClient(environment.apiUrl, token);
    client.hook.before("request", async ({ method, query }) => {
      if (method !== "GET" && (query === undefined || String(query).startsWith("mutation"))) {
        await sleep(Math.max(0, this.#lastWriteAt + config.github.writeGap - performance.now()));
        this.#lastWriteAt = performance.now();
      }
      if (!this.#closing) signal.throwIfAborted();
    });
    return client;
  }

  /** Makes a token, and waits until `use` is no longer refused with it. */
  async mint(
    scope: TokenScope,
    use = (token: string): Promise<unknown> => orNull(this.connect(token).repos.get(this.where), [401, 403]),
  ): Promise<{ client: Octokit; lagMs: number }> {
    const { environment, installation, secrets } = this.settings;
    const request = { ...scope, installation_id: installation.id };
    const { token } = (await appClient(environment).apps.createInstallationAccessToken(request)).data;
    secrets.add(token);
    const accepted = await this.until(() => use(token), TOKEN_PATIENCE_MS);
    if (!accepted) throw new Error(`GitHub still refused a new token after ${TOKEN_PATIENCE_MS / 1000} s.`);
    return { client: this.connect(token), lagMs: accepted.ms };
  }

  /** The outcome of the first call with this key, even if that was a failure. */
  once<T>(key: string, make: () => Promise<T>): Promise<T> {
    if (!this.#made.has(key)) this.#made.set(key, make());
    return this.#made.get(key) as Promise<T>;
  }

  token(): Promise<{ client: Octokit; lagMs: number }> {
    return this.once("token", () => this.mint({}));
  }

  async client(): Promise<Octokit> {
    return (await this.token()).client;
  }

  async graphql<T>(reply: z.ZodType<T>, query: string, variables = {}, client?: Octokit): Promise<T> {
    return reply.parse(await (client ?? (await this.client())).graphql(query, variables));
  }

  repository(): Promise<Reply<"repos", "get">> {
    return this.once("repository", async () => (await (await this.client()).repos.get(this.where)).data);
  }

  /** Call it before making the thing, since a failed request may have made it all the same. */
  atEnd(what: string, undo: () => Promise<unknown>): void {
    this.#undo.set(what, undo);
  }

  issue(name = "card"): Promise<ScratchIssue> {
    return this.once(`issue ${name}`, async () => {
      const client = await this.client();
      this.atEnd(`any other issue or pull request named ${this.tag}`, () => this.#closeUnknown());
      const { data } = await client.issues.create({ ...this.where, title: `${this.tag}: ${name}`, body: NOTE });
      this.#closeAtEnd(data.number);
      return data;
    });
  }

  /** A draft where the plan allows one, from a branch with one commit, that would close the issue. */
  pull(): Promise<ScratchPull> {
    return this.once("pull", async () => {
      const { where, tag } = this;
      const client = await this.client();
      const base = (await this.repository()).default_branch;
      const body = `${NOTE}\n\nCloses #${(await this.issue()).number}`;
      const { sha } = (await client.git.getRef({ ...where, ref: `heads/${base}` })).data.object;
      this.atEnd(`the branch ${tag}`, async () => {
        const ref = { ...where, ref: `heads/${tag}` };
        if (await orNull(client.git.getRef(ref), [404])) await client.git.deleteRef(ref);
      });
      await client.git.createRef({ ...where, ref: `refs/heads/${tag}`, sha });
      const file = { branch: tag, path: `${tag}.md`, message: tag, content: btoa(NOTE) };
      await client.repos.createOrUpdateFileContents({ ...where, ...file });
      const proposal = { ...where, title: tag, body, head: tag, base };
      const { data } = await client.pulls.create({ ...proposal, draft: true }).catch((error: unknown) => {
        if (statusOf(error) === 422 && /draft/i.test(messageOf(error))) return client.pulls.create(proposal);
        throw error;
      });
      this.#closeAtEnd(data.number);
      return data;
    });
  }

  /** Resolves to what could not be closed, with the reason. One failure does not stop the rest. */
  async close(): Promise<string[]> {
    this.#closing = true;
    const left: string[] = [];
    for (const [what, undo] of [...this.#undo].reverse()) {
      const patience = { retries: 3, minTimeout: this.settings.config.github.retryAfter };
      await pRetry(undo, patience).catch((error: unknown) => left.push(`${what}: ${messageOf(error)}`));
    }
    return left;
  }

  #closeAtEnd(number: number): void {
    this.atEnd(`#${number}`, async () =>
      (await this.client()).issues.update({ ...this.where, issue_number: number, state: "closed" }),
    );
  }

  /** Issues and pull requests that were made, although the reply said otherwise. */
  async #closeUnknown(): Promise<void> {
    const client = await this.client();
    for (const { number, title, user } of (await client.issues.listForRepo({ ...this.where, per_page: 100 })).data) {
      if (!title.startsWith(this.tag) || user?.type !== "Bot" || this.#undo.has(`#${number}`)) continue;
      await client.issues.update({ ...this.where, issue_number: number, state: "closed" });
    }
  }
}
