import { InvalidArgumentError, Option } from "commander";
import { parseRepositoryName, parseWholeNumber } from "./options.ts";

export function repositoryOption(): Option {
  return new Option("--repo <owner/name>", "only this repository").argParser(parseRepositoryName);
}

export function limitOption(description: string, limit: number): Option {
  return new Option("-n, --limit <count>", description).default(limit).argParser((text) => {
    if (parseWholeNumber(text) === 0) throw new InvalidArgumentError("Write a number above zero.");
    return Number(text);
  });
}

export function sinceOption(): Option {
  return new Option("--since <when>", "a length of time such as 7d, or a UTC date such as 2026-01-31");
}

/** The time that `--since` stands for. */
export async function readSince(text: string, now: number): Promise<number> {
  const [{ z }, { period }] = await Promise.all([import("zod"), import("../config/units.ts")]);
  if (!/^\d{4}-/.test(text)) {
    const length = period.safeParse(text);
    if (length.success) return now - length.data;
    throw new Error(`--since: ${length.error.issues[0]?.message}`);
  }
  if (!z.iso.date().safeParse(text).success)
    throw new Error(`--since: "${text}" is not a date. Write it like 2026-01-31.`);
  if (Date.parse(text) > now) throw new Error(`--since: ${text} has not begun yet in UTC. Name an earlier day.`);
  return Date.parse(text);
}
