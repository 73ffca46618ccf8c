import { execFile } from "node:child_process";
import { sign } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { devNull, tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { promisify } from "node:util";
import { afterAll, beforeAll, expect } from "vitest";
import { startSimulator } from "../../src/simulator/index.ts";

export const REPO = "/repos/acme/shop";

export function jwt(pem, claims = {}) {
  const now = Math.floor(Date.now() / 1000);
  const parts = [{ alg: "RS256" }, { iss: 1, iat: now - 60, exp: now + 540, ...claims }];
  const signed = parts.map((part) => Buffer.from(JSON.stringify(part)).toString("base64url")).join(".");
  return `${signed}.${sign("sha256", Buffer.from(signed), pem).toString("base64url")}`;
}

function client(apiUrl, token, onReply) {
  async function call(signature, body, headers) {
    const [method, path] = signature.split(" ");
    const response = await fetch(apiUrl + path, {
      method,
      redirect: "manual",
      body: body && JSON.stringify(body),
      headers: { ...(token && { authorization: `Bearer ${token}` }), ...headers },
    });
    const raw = await response.text();
    const isJson = raw && response.headers.get("content-type")?.includes("json");
    const reply = { status: response.status, headers: response.headers, raw, body: isJson ? JSON.parse(raw) : raw };
    onReply?.(method, path, reply);
    return reply;
  }
  call.token = token;
  call.ok = async (signature, body) => {
    const reply = await call(signature, body);
    expect(reply.status, `${signature}: ${reply.raw}`).toBeLessThan(400);
    return reply.body;
  };
  call.graphql = async (query, variables) => (await call("POST /graphql", { query, variables })).body;
  call.data = async (query, variables) => {
    const { data, errors } = await call.graphql(query, variables);
    expect(errors).toBeUndefined();
    return data;
  };
  return call;
}

async function start(options, onReply) {
  const dir = mkdtempSync(join(tmpdir(), "simulator-"));
  const deliveries = [];
  const receiver = createServer(async (request, response) => {
    const raw = await text(request);
    const payload = JSON.parse(raw);
    const name = [request.headers["x-github-event"], payload.action].filter(Boolean).join(".");
    deliveries.push({ name, payload, raw, headers: request.headers });
    response.end();
  }).listen(0, "127.0.0.1");
  await once(receiver, "listening");
  const simulator = await startSimulator({
    dir,
    webhookUrl: `http://127.0.0.1:${receiver.address().port}`,
    ...options,
  });
  const { apiUrl, privateKeyPath, tokens, cloneUrl } = simulator.info;
  const as = (token) => client(apiUrl, token, onReply);
  const pem = readFileSync(privateKeyPath, "utf8");
  const app = as(jwt(pem));
  const [installation] = await app.ok("GET /app/installations");
  const mint = async (scope, id = installation.id) =>
    as((await app.ok(`POST /app/installations/${id}/access_tokens`, scope)).token);
  const maintainer = as(tokens.maintainer);
  const bot = await mint();

  async function commit(branch, path, content, message = `Write ${path}`) {
    if ((await maintainer(`GET ${REPO}/branches/${branch}`)).status === 404) {
      const { object } = await maintainer.ok(`GET ${REPO}/git/ref/heads/main`);
      await maintainer.ok(`POST ${REPO}/git/refs`, { ref: `refs/heads/${branch}`, sha: object.sha });
    }
    const { sha } = (await maintainer(`GET ${REPO}/contents/${path}?ref=${branch}`)).body;
    return (await maintainer.ok(`PUT ${REPO}/contents/${path}`, { branch, message, sha, content: btoa(content) }))
      .commit.sha;
  }

  return {
    ...simulator,
    dir,
    pem,
    installation,
    as,
    mint,
    app,
    bot,
    maintainer,
    reader: as(tokens.reader),
    commit,
    issue: (fields) => maintainer.ok(`POST ${REPO}/issues`, { title: "A task", ...fields }),
    async pull(head, { message, content = "one\ntwo\nthree\n", ...fields } = {}) {
      await commit(head, `${head}.txt`, content, message);
      return bot.ok(`POST ${REPO}/pulls`, { title: head, head, base: "main", ...fields });
    },
    remote: (token, url = cloneUrl) => url.replace("//", `//x-access-token:${token}@`),
    async git(...args) {
      const env = {
        PATH: process.env.PATH,
        GIT_CONFIG_GLOBAL: devNull,
        GIT_CONFIG_NOSYSTEM: "1",
        GIT_TERMINAL_PROMPT: "0",
      };
      const identity = ["-c", "user.name=maintainer", "-c", "user.email=maintainer@example.com"];
      return (await promisify(execFile)("git", [...identity, ...args], { cwd: dir, env })).stdout.trim();
    },
    /** The webhooks that arrived since the last call. */
    async heard() {
      await simulator.idle();
      return deliveries.splice(0);
    },
    async close() {
      await simulator.close();
      receiver.close().closeAllConnections();
      rmSync(dir, { recursive: true });
    },
  };
}

/** One simulator for the tests of a file or a `describe`. */
export function useGitHub(options = {}, onReply = undefined) {
  const github = {};
  beforeAll(async () => {
    Object.assign(github, await start(options, onReply));
  });
  afterAll(() => github.close());
  return github;
}
