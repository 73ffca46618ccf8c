import { createHash, timingSafeEqual } from "node:crypto";
import { isIP } from "node:net";
import { hostname } from "node:os";
import type { MiddlewareHandler } from "hono";
import { secureHeaders } from "hono/secure-headers";
import { lockedPage } from "./pages/shell.ts";

const LOOPBACK = ["localhost", "127.0.0.1", "::1"];

export function restrictAssets(): MiddlewareHandler {
  const none = ["'none'"];
  const self = ["'self'"];
  return secureHeaders({
    strictTransportSecurity: false,
    xFrameOptions: "DENY",
    contentSecurityPolicy: {
      defaultSrc: none,
      baseUri: none,
      formAction: none,
      frameAncestors: none,
      scriptSrc: self,
      styleSrc: self,
      fontSrc: self,
      imgSrc: self,
      connectSrc: self,
    },
  });
}

/** Stops DNS rebinding, which needs a name that somebody else controls. The port is free, for the sake of tunnels. */
export function requireKnownHost(boundTo: string): MiddlewareHandler {
  const exposed = !LOOPBACK.includes(boundTo);
  const names = exposed ? [...LOOPBACK, boundTo.toLowerCase(), hostname().toLowerCase()] : LOOPBACK;
  return async (context, next) => {
    const name = new URL(context.req.url).hostname.replace(/^\[|\]$/g, "");
    if (names.includes(name) || (exposed && isIP(name) !== 0)) return next();
    return context.text("This host name is not the dashboard's. Use the link that `laneway dashboard` prints.\n", 403);
  };
}

/** There is no cookie: a browser would send it to every port of this host, and so to any server that a lane starts. */
export function requireToken(token: string): MiddlewareHandler {
  return async (context, next) => {
    const bearer = /^Bearer +(.+)$/i.exec(context.req.header("authorization") ?? "")?.[1];
    const offered = bearer ?? context.req.query("token") ?? "";
    context.header("cache-control", "no-store");
    // By this the page's script tells Laneway's answer from a proxy's.
    context.header("laneway-dashboard", "1");
    if (timingSafeEqual(digest(offered), digest(token))) return next();
    return context.html(lockedPage(context.req.query("token") !== undefined), 401, { "www-authenticate": "Bearer" });
  };
}

function digest(text: string): Buffer {
  return createHash("sha256").update(text).digest();
}
