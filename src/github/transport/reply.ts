import { z } from "zod";

export interface Reply {
  status: number;
  headers: Record<string, string | number | undefined>;
  data: unknown;
}

/** One of GitHub's timestamps, as epoch milliseconds. */
export const time = z.iso.datetime({ offset: true }).transform(Date.parse);

/** A reply that is not what GitHub documents means "unknown", so it rejects. */
export function parse<T>(schema: z.ZodType<T>, data: unknown): T {
  const result = schema.safeParse(data);
  if (result.success) return result.data;
  throw new Error(`GitHub's reply was incomplete or malformed:\n${z.prettifyError(result.error)}`);
}

export function header(reply: Reply, name: string): string | null {
  return reply.headers[name]?.toString() ?? null;
}

export function numericHeader(reply: Reply, name: string): number | null {
  const value = Number.parseFloat(header(reply, name) ?? "");
  return Number.isNaN(value) ? null : value;
}

/** GitHub's clock, to the second. Its timestamps are compared with this, since this machine's may be wrong. */
export function serverTime(reply: Reply): number {
  return Date.parse(header(reply, "date") ?? "") || Date.now();
}

export function hasNextPage(reply: Reply): boolean {
  return header(reply, "link")?.includes('rel="next"') ?? false;
}
