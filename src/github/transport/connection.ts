import { setMaxListeners } from "node:events";
import { Octokit } from "@octokit/rest";
import type { Logger, Probot } from "probot";
import { z } from "zod";
import type { RepositoryRef } from "../../board/model/repository.ts";
import type { OperatorConfig } from "../../config/operator.ts";
import { messageOf } from "../../errors.ts";
import type { Secrets } from "../../secrets.ts";
import { Client, type ClientSettings } from "./client.ts";
import { classifyRestError } from "./errors.ts";
import { Reachability } from "./reachability.ts";
import { type AppBot, RepositoryApi } from "./repository-api.ts";
import { createSender, type DateListener, parse, type SendRequest, withToken } from "./request.ts";
import { InstallationTokens } from "./tokens.ts";
import type { WriteHistory } from "./write-queue.ts";

export interface ConnectionSettings {
  probot: Probot;
  config: Pick<OperatorConfig, "github">;
  secrets: Secrets;
  /** A classic personal token, for projects that belong to a personal account. */
  projectsToken?: string | undefined;
  /** Without it, the count of writes starts from nothing. */
  writeHistory?: (caller: string) => WriteHistory;
  onDate?: DateListener;
}

export interface Allowance {
  installationId: number;
  writesLastMinute: number;
  writesLastHour: number;
  /** GitHub's own count of requests left, once it has said. */
  remaining: { rest: number | null; graphql: number | null };
  pausedUntil: number | null;
}

/** Every caller that Laneway can be on one GitHub: the App, its installations and the projects token. */
export class Connection {
  readonly log: Logger;
  readonly app: Client;
  readonly tokens: InstallationTokens;
  readonly personal: Client | null;
  readonly reachability: Reachability = new Reachability();
  readonly #installations = new Map<number, Client>();
  readonly #closing = new AbortController();
  readonly #clientSettings: ClientSettings;
  readonly #writeHistory: ConnectionSettings["writeHistory"];
  readonly #send: SendRequest;

  constructor(
    readonly self: AppBot,
    signer: Pick<Octokit, "auth" | "request">,
    { probot, config, secrets, projectsToken, writeHistory, onDate }: ConnectionSettings,
  ) {
    this.log = probot.log.child({ name: "github" });
    // Octokit calls every 304 and 404 an error. Those that matter reject, and are logged by whoever asked.
    const debug = (message: string): void => this.log.debug(message);
    const log = { debug(): void {}, info: debug, warn: debug, error: debug };
    const octokit = new Octokit({ baseUrl: signer.request.endpoint.DEFAULTS.baseUrl, userAgent: "laneway", log });
    setMaxListeners(0, this.#closing.signal);
    this.#clientSettings = { octokit, pace: config.github, closed: this.#closing.signal };
    this.#writeHistory = writeHistory;
    this.#send = this.reachability.watch(createSender(octokit.request, onDate));
    this.app = new Client(this.reachability.watch(createSender(signer.request, onDate)), this.#clientSettings);
    this.tokens = new InstallationTokens(this.app, self.appId, signer, secrets, this.#closing.signal);
    this.personal = projectsToken
      ? this.#createClient("projects token", (send) => withToken(send, projectsToken))
      : null;
    if (projectsToken) secrets.add(projectsToken);
  }

  /** Each installation has limits of its own, so a busy one holds up no other. */
  installation(id: number): Client {
    const client =
      this.#installations.get(id) ??
      this.#createClient(`installation ${id}`, (send) => this.tokens.authenticate(send, id));
    this.#installations.set(id, client);
    return client;
  }

  api(repository: RepositoryRef, signal?: AbortSignal): RepositoryApi {
    return new RepositoryApi(this.installation(repository.installationId), this.self, repository, signal);
  }

  allowances(): Allowance[] {
    return [...this.#installations].map(([installationId, { writes, limits }]) => {
      return { installationId, ...writes.usage(), ...limits.report() };
    });
  }

  close(): void {
    this.#closing.abort(new Error("The connection to GitHub is closed."));
  }

  #createClient(caller: string, authenticate: (send: SendRequest) => SendRequest): Client {
    return new Client(authenticate(this.#send), this.#clientSettings, this.#writeHistory?.(caller));
  }
}

/** Asks GitHub who the App is, which also proves its key. */
export async function openConnection(settings: ConnectionSettings): Promise<Connection> {
  const signer = await settings.probot.auth();
  try {
    const reply = await createSender(signer.request, settings.onDate)("GET /app", {});
    if (reply.status >= 400) throw classifyRestError("GET /app", reply);
    const { id, slug } = parse(z.object({ id: z.int(), slug: z.string() }), reply.data);
    return new Connection({ login: `${slug}[bot]`, appId: id }, signer, settings);
  } catch (cause) {
    const reason = messageOf(cause).replace(/\.$/, "");
    const fix = 'Check APP_ID, the key, GITHUB_API_URL and the clock of this machine, or run "laneway doctor".';
    throw new Error(`${signer.request.endpoint.DEFAULTS.baseUrl} did not confirm the App: ${reason}. ${fix}`, {
      cause,
    });
  }
}
