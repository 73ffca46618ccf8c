import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import type { Logger } from "pino";
import { createNodeMiddleware } from "probot";
import type { Fault, FaultCause } from "./faults.ts";
import { createProbotFor } from "./github/index.ts";
import laneway, { type Laneway, type Settings } from "./index.ts";
import { createLog } from "./log.ts";

const WEBHOOKS_PATH = "/api/github/webhooks";
/** GitHub sends no larger payload. */
const PAYLOAD_LIMIT = 25 * 1024 * 1024;

/** Anybody can ask for `/healthz`, so it names no path and quotes no error. */
const PUBLIC_REASONS: Record<FaultCause, string> = {
  "disk-full": "The data folder's disk is full. Free some space on it.",
  "store-damaged": 'The store, laneway.db, is damaged. Stop Laneway and run "laneway repair".',
  "store-unusable": "The store, laneway.db, cannot be read or written. The server's log says why.",
  "store-lost": "The store, laneway.db, was deleted or replaced. Laneway is stopping; start it again.",
  "lock-lost": "The lock on the data folder, instance.lock, was lost. Laneway is stopping.",
  stalled: "Laneway has stopped looking for work. Read the server's log, and restart it.",
};

export interface Server extends Laneway {
  url: string;
}

type Handler = (request: IncomingMessage, response: ServerResponse) => unknown;

/** Runs the App behind its HTTP routes. It listens only once it is ready. */
export async function startServer(settings: Settings): Promise<Server> {
  const { config, environment } = settings;
  const log = createLog({ level: environment.logLevel });
  const probot = await createProbotFor({ ...environment, log });
  await probot.ready();
  const app = await laneway(probot, settings);

  const webhooks = config.webhooks
    ? await createNodeMiddleware(() => {}, { probot, webhooksPath: WEBHOOKS_PATH })
    : null;
  const http = createServer((request, response) => route(request, response, app, webhooks));
  try {
    await once(http.listen(environment.port, environment.host), "listening");
  } catch (cause) {
    await app.close();
    throw new Error(`Cannot listen on ${environment.host}:${environment.port}. Free that port, or set PORT or HOST.`, {
      cause,
    });
  }

  const { address, family, port } = http.address() as AddressInfo;
  const url = `http://${family === "IPv6" ? `[${address}]` : address}:${port}`;
  const stopRelay =
    webhooks && environment.proxyUrl ? await relay(environment.proxyUrl, url + WEBHOOKS_PATH, log) : null;
  log.info({ url, lanes: Object.keys(config.lanes), webhooks: config.webhooks }, "Laneway is ready");

  return {
    ...app,
    url,
    async close(): Promise<void> {
      stopRelay?.();
      http.close().closeAllConnections();
      await app.close();
    },
  };
}

function route(request: IncomingMessage, response: ServerResponse, app: Laneway, webhooks: Handler | null): void {
  const [path] = (request.url ?? "").split("?");
  if (path === "/healthz") reportHealth(response, app.faults());
  else if (path !== WEBHOOKS_PATH || !webhooks) response.writeHead(404).end();
  else if (request.method === "POST" && !(Number(request.headers["content-length"]) <= PAYLOAD_LIMIT)) {
    response.writeHead(request.headers["content-length"] ? 413 : 411, { connection: "close" }).end();
  } else webhooks(request, response);
}

function reportHealth(response: ServerResponse, faults: Fault[]): void {
  const lines = faults.length === 0 ? ["ok"] : faults.map(({ cause }) => `${cause}: ${PUBLIC_REASONS[cause]}`);
  response.statusCode = faults.length === 0 ? 200 : 503;
  response.end(`${lines.join("\n")}\n`);
}

/** The sweep covers for a relay that is down, so the App does not wait for it. */
async function relay(source: string, target: string, log: Logger): Promise<() => void> {
  const { default: SmeeClient } = await import("smee-client");
  const logger = { info: log.debug.bind(log), error: log.warn.bind(log) };
  // Anybody can post to a channel, and the client would let a malformed message end the process.
  class Relay extends SmeeClient {
    override onmessage(message: MessageEvent): Promise<void> {
      return super.onmessage(message).catch(logger.error);
    }
  }
  // The client would send its last hop, which is to this machine, through a proxy too.
  const { Agent, fetch } = await import("undici");
  const direct = new Agent();
  const send: typeof fetch = (url, init) => fetch(url, { ...init, dispatcher: url === target ? direct : undefined });
  const events = new Relay({ source, target, logger, fetch: send }).start();
  return () => events.close();
}
