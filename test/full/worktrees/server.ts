import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { PERSON } from "../../worktrees/world.ts";

/** Resolves to true if it has answered the request itself. */
export type Gate = (request: IncomingMessage, response: ServerResponse, token: string | null) => unknown;

/** Serves the repositories under `root` on loopback, through `git http-backend`. */
export async function serveGit(root: string, gate: Gate = () => false) {
  const requests: { url: string; token: string | null }[] = [];
  const server = createServer(async (request, response) => {
    const basic = request.headers.authorization?.replace("Basic ", "");
    const token = basic ? Buffer.from(basic, "base64").toString().replace("x-access-token:", "") : null;
    requests.push({ url: String(request.url), token });
    if (!(await gate(request, response, token))) await backend(root, request, response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, requests };
}

async function backend(root: string, request: IncomingMessage, response: ServerResponse) {
  const [path, query] = String(request.url).split("?");
  const env = {
    ...PERSON,
    ...{ GIT_PROJECT_ROOT: root, GIT_HTTP_EXPORT_ALL: "1", REMOTE_USER: "app" },
    ...{ PATH_INFO: path, QUERY_STRING: query, REQUEST_METHOD: request.method },
    CONTENT_TYPE: request.headers["content-type"],
    HTTP_CONTENT_ENCODING: request.headers["content-encoding"],
    HTTP_GIT_PROTOCOL: request.headers["git-protocol"]?.toString(),
  };
  const child = spawn("git", ["http-backend"], { env, stdio: ["pipe", "pipe", "ignore"] });
  request.pipe(child.stdin);
  const output = await buffer(child.stdout);
  const split = output.indexOf("\r\n\r\n");
  const lines = output.subarray(0, split).toString().split("\r\n");
  const { Status, ...headers } = Object.fromEntries(lines.map((line) => line.split(": ")));
  response.writeHead(Number.parseInt(Status ?? "200", 10), headers).end(output.subarray(split + 4));
}
