import { z } from "zod";
import type { Actor } from "../../board/model/snapshot.ts";
import type { Self } from "../transport/repository-api.ts";

export const ACTOR = "{ __typename login }";

/** Null for a deleted account. */
export const actorNode = z.object({ __typename: z.string(), login: z.string() }).nullable();

export function toActor(node: z.infer<typeof actorNode>, self: Self): Actor {
  if (!node) return { login: "ghost", kind: "person" };
  if (node.__typename !== "Bot") return { login: node.login, kind: "person" };
  // GraphQL drops the suffix, which would make a bot look like the person of the same name.
  const login = `${node.login.replace(/\[bot\]$/, "")}[bot]`;
  return { login, kind: login === self.login ? "self" : "bot" };
}
