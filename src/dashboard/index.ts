import { once } from "node:events";
import { createServer, type RequestListener, type Server } from "node:http";
import { type AddressInfo, isIPv6 } from "node:net";
import { clock } from "../clock.ts";
import { messageOf } from "../errors.ts";
import { loadPort, loadToken, removeAddress, savePort, writeAddress } from "./address.ts";
import type { Sources } from "./pages/sources.ts";

export type { Sources } from "./pages/sources.ts";

export interface Dashboard {
  /** The link to open, with the token in it. */
  url: string;
  close(): Promise<void>;
}

/** An address that listens everywhere cannot be browsed to. */
const LOOPBACK_OF: Record<string, string> = { "0.0.0.0": "127.0.0.1", "::": "::1" };

export async function startDashboard(sources: Sources): Promise<Dashboard> {
  const { dataDir, dashboard } = sources.config;
  const token = loadToken(dataDir);
  const startedAt = clock.now();

  // The pages load at the first request, so a dashboard that nobody opens costs a socket and no more.
  let listener: Promise<RequestListener> | undefined;
  const server = createServer((request, response) => {
    listener ??= import("./app.ts").then((app) => app.createListener(sources, token, startedAt));
    listener.then(
      (listen) => listen(request, response),
      (error: Error) => {
        process.emitWarning(error);
        response.writeHead(500).end("The dashboard's files could not be loaded. The server's log says why.\n");
      },
    );
  });

  const port = await (dashboard.port === 0
    ? listenOnKeptPort(server, dashboard.host, dataDir)
    : listen(server, dashboard.host, dashboard.port));
  const host = LOOPBACK_OF[dashboard.host] ?? dashboard.host;
  const url = `http://${isIPv6(host) ? `[${host}]` : host}:${port}/?token=${encodeURIComponent(token)}`;
  writeAddress(dataDir, { url, token, pid: process.pid });

  async function close(): Promise<void> {
    removeAddress(dataDir);
    const closed = once(server, "close");
    server.close().closeAllConnections();
    await closed;
  }

  return { url, close };
}

async function listenOnKeptPort(server: Server, host: string, dataDir: string): Promise<number> {
  const kept = loadPort(dataDir);
  const port = await listen(server, host, kept ?? 0).catch(() => listen(server, host, 0));
  if (port === kept) return port;
  if (kept)
    process.emitWarning(
      `The dashboard's port ${kept} is taken, so it has moved to ${port}. "laneway dashboard" prints the new link.`,
    );
  savePort(dataDir, port);
  return port;
}

async function listen(server: Server, host: string, port: number): Promise<number> {
  try {
    await once(server.listen(port, host), "listening");
    return (server.address() as AddressInfo).port;
  } catch (cause) {
    const detail = messageOf(cause);
    const fix = "Change dashboard.host or dashboard.port in laneway.yml; port 0 takes a free one.";
    throw new Error(`The dashboard cannot listen (${detail}). ${fix}`, { cause });
  }
}
