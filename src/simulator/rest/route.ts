import { z } from "zod";
import type { Acting } from "../actions/announce.ts";
import type { Call, Reply } from "../network/gateway.ts";
import { actorOf, canSee, requirePermission } from "../state/access.ts";
import { fullName, type Repository, sameName } from "../state/accounts.ts";
import { ApiError, found, notFound } from "../state/errors.ts";

const DEFAULT_PAGE_SIZE = 30;
const MAX_PAGE_SIZE = 100;

export interface Route {
  method: string;
  /** As GitHub's OpenAPI description writes it. */
  path: string;
  answer(call: Call): Reply;
}

export interface RepositoryCall extends Call {
  repository: Repository;
}

export function route(signature: string, answer: (call: Call) => Reply): Route {
  const [method = "", path = ""] = signature.split(" ");
  return { method, path, answer };
}

/** A read gets 301. A write gets 307, which makes a client repeat the method and the body. */
export function moved(method: string, url: string): ApiError {
  return new ApiError(method === "GET" ? 301 : 307, "Moved Permanently", { headers: { location: url } });
}

function repositoryOf({ hub, caller, params, url, method }: Call): Repository {
  const name = `${params.owner}/${params.repo}`;
  const byId = params.repository_id;
  const repository = found(byId ? hub.find("Repository", Number(byId)) : hub.repository(name));
  if (caller.kind !== "app" && !canSee(caller, repository)) throw notFound();
  if (byId || sameName(fullName(repository), name)) return repository;
  throw moved(method, url.href.replace(/\/repos\/[^/]+\/[^/?]+/, `/repositories/${repository.id}`));
}

/** A route under `/repos/{owner}/{repo}`. An App needs one of `permissions`: to read for a GET, else to write. */
export function repositoryRoute(
  signature: string,
  permissions: string[],
  answer: (call: RepositoryCall) => Reply,
): Route {
  const [method, path = ""] = signature.split(" ");
  return route(`${method} /repos/{owner}/{repo}${path}`, (call) => {
    const repository = repositoryOf(call);
    const asApp = path === "/installation";
    if (!asApp && call.caller.kind === "app") throw new ApiError(401, "Bad credentials");
    if (!asApp) requirePermission(call.caller, repository, permissions, method === "GET" ? "read" : "write");
    return answer({ ...call, repository });
  });
}

export function acting({ hub, caller }: Call): Acting {
  return { hub, actor: actorOf(caller) };
}

export function param(call: Call, name: string): string {
  return call.params[name] ?? "";
}

function parse<T>(value: unknown, schema: z.ZodType<T>): T {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  throw new ApiError(422, `Invalid request.\n\n${z.prettifyError(result.error)}`);
}

export function input<T>(call: Call, schema: z.ZodType<T>): T {
  return parse(call.body, schema);
}

export function query<T>(call: Call, schema: z.ZodType<T>): T {
  return parse(Object.fromEntries(call.url.searchParams), schema);
}

export function ok(body: unknown): Reply {
  return { status: 200, body };
}

export function created(body: unknown): Reply {
  return { status: 201, body };
}

export function noContent(): Reply {
  return { status: 204 };
}

export function pageSize({ url }: Call): number {
  return Math.min(Math.max(Number(url.searchParams.get("per_page")), 0) || DEFAULT_PAGE_SIZE, MAX_PAGE_SIZE);
}

export function link(call: Call, relation: string, name: string, value: string | number): string {
  const url = new URL(call.url);
  url.searchParams.set(name, String(value));
  return `<${url}>; rel="${relation}"`;
}

/** One page of `items`, with GitHub's `Link` header. */
export function paged<T>(
  call: Call,
  items: T[],
  present: (item: T) => unknown,
  wrap?: (page: unknown[]) => unknown,
): Reply {
  const size = pageSize(call);
  const number = Math.max(Number(call.url.searchParams.get("page")) || 1, 1);
  const last = Math.ceil(items.length / size);
  const links = [
    ...(number > 1 ? [link(call, "prev", "page", number - 1), link(call, "first", "page", 1)] : []),
    ...(number < last ? [link(call, "next", "page", number + 1), link(call, "last", "page", last)] : []),
  ];
  const page = items.slice((number - 1) * size, number * size).map((item) => present(item));
  return { status: 200, body: wrap ? wrap(page) : page, headers: links.length > 0 ? { link: links.join(", ") } : {} };
}

/** One page of `items`, for the routes that page by a cursor in the parameter `name`. */
export function pagedByCursor<T>(call: Call, name: string, items: T[], present: (item: T) => unknown): Reply {
  const start = Number(Buffer.from(call.url.searchParams.get(name) ?? "", "base64url").toString());
  const end = start + pageSize(call);
  const next = link(call, "next", name, Buffer.from(String(end)).toString("base64url"));
  const body = items.slice(start, end).map((item) => present(item));
  return { status: 200, body, headers: end < items.length ? { link: next } : {} };
}
