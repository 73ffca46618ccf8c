import type { HttpBindings } from "@hono/node-server";
import { RESPONSE_ALREADY_SENT } from "@hono/node-server/utils/response";
import { Hono } from "hono";
import { PatternRouter } from "hono/router/pattern-router";
import { z } from "zod";
import { serveGit } from "./git-http.ts";
import { graphqlEndpoint } from "./graphql/endpoint.ts";
import { credentialIn } from "./network/auth.ts";
import type { Endpoint, Gateway } from "./network/gateway.ts";
import { pages } from "./pages.ts";
import type { Route } from "./rest/route.ts";
import { restRoutes } from "./rest/routes.ts";
import type { Account } from "./state/accounts.ts";
import { faultSettings } from "./state/faults.ts";
import type { Hub } from "./state/hub.ts";

type Server = Hono<{ Bindings: HttpBindings }>;

/** Where Enterprise Server keeps the API. Both places always answer. */
const API_PREFIX = /^\/api(\/v3(?=\/)|(?=\/graphql$))/;
/** These calls manage credentials, and make no content. */
const NOT_CONTENT = /^\/(app|app-manifests|installation)\//;

/** Hono's patterns for an OpenAPI path. Every repository route also answers under `/repositories/{id}`. */
function patternsFor(path: string): string[] {
  const pattern = path.replace(/\{(\w+)\}/g, (_, name: string) => {
    if (/_(id|number)$/.test(name)) return `:${name}{[0-9]+}`;
    return ["path", "ref", "branch", "basehead", "name"].includes(name) ? `:${name}{.+}` : `:${name}`;
  });
  const patterns = [pattern, pattern.replace("/:path{.+}", "")];
  const byId = patterns.map((each) => each.replace("/repos/:owner/:repo", "/repositories/:repository_id{[0-9]+}"));
  return [...new Set([...patterns, ...byId])];
}

function endpointFor({ method, path, answer }: Route): Endpoint {
  const isFree = path === "/rate_limit" || path.startsWith("/app");
  return { resource: isFree ? null : "core", writes: () => method !== "GET" && !NOT_CONTENT.test(path), answer };
}

function addControls(server: Server, hub: Hub, gateway: Gateway): void {
  server.get("/_simulator/requests", (context) => context.json(gateway.requests));
  server.put("/_simulator/faults", async (context) => {
    const parsed = faultSettings.safeParse(await context.req.json().catch(() => undefined));
    if (!parsed.success) return context.json({ message: `Invalid faults.\n${z.prettifyError(parsed.error)}` }, 422);
    hub.faults.replace(parsed.data);
    return context.json(parsed.data);
  });
}

function addApi(server: Server, gateway: Gateway): void {
  server.post("/graphql", (context) => gateway.handle(context.req, graphqlEndpoint));
  for (const route of restRoutes) {
    const endpoint = endpointFor(route);
    server.on(route.method, patternsFor(route.path), (context) => gateway.handle(context.req, endpoint));
  }
  server.all("*", (context) => {
    const { method, path } = context.req;
    return gateway.handle(context.req, {
      resource: null,
      writes: () => method !== "GET",
      answer: ({ hub }) => Promise.reject(hub.lacks(`${method} ${path}`)),
    });
  });
}

export function createServer(hub: Hub, gateway: Gateway, visitor: Account): Server {
  const server: Server = new Hono({
    router: new PatternRouter(),
    getPath: (request) => new URL(request.url).pathname.replace(API_PREFIX, ""),
  });
  addControls(server, hub, gateway);
  server.use(async (context, next) => {
    // The App sets its clock by this, so it must come from the same clock as the timestamps in a reply.
    context.env.outgoing.setHeader("date", new Date().toUTCString());
    // People stay connected, so that things can happen on GitHub while the App is away.
    const caller = hub.tokens.get(credentialIn(context.req.header("authorization") ?? null));
    if (!hub.faults.active.offline || caller?.kind === "person") return next();
    context.env.incoming.socket.destroy();
    return RESPONSE_ALREADY_SENT;
  });
  server.route("/", pages(hub, visitor));
  for (const service of ["info/refs", "git-upload-pack", "git-receive-pack"]) {
    server.all(`/:owner/:repo/${service}`, (context) => {
      const name = `${context.req.param("owner")}/${context.req.param("repo")}`;
      return serveGit(hub, context.req.raw, name.replace(/\.git$/, ""), service);
    });
  }
  addApi(server, gateway);
  return server;
}
