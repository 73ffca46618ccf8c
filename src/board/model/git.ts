import { z } from "zod";

export interface Identity {
  name: string;
  email: string;
}

/** Files that a lane wrote, and the commit that they build on. */
export const workSchema = z.object({
  parent: z.string(),
  checkpoint: z.string().nullable(),
  /** A base commit that is being merged in, which becomes the second parent. */
  merged: z.string().nullable(),
  /** Files that were handed to the lane with conflict markers, and must have none when they are committed. */
  conflicted: z.array(z.string()),
});

/** A commit of a card's branch, and the tip of the base that it had taken in. */
export const baseMergeSchema = z.object({ base: z.string(), commit: z.string() });

export const commitRequestSchema = workSchema.extend({
  /** The work: only its files count. */
  checkpoint: z.string(),
  /** The branch's tip, which the new commit follows. Where it is not `parent`, people have pushed meanwhile. */
  onto: z.string(),
  message: z.string(),
});

export const commitResultSchema = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("commit"), commit: z.string() }),
  /** The work changes nothing on `onto`. */
  z.object({ kind: z.literal("empty") }),
  /** The work conflicts with what people pushed. */
  z.object({ kind: z.literal("conflict"), files: z.array(z.string()) }),
  z.object({ kind: z.enum(["secret", "unresolved"]), files: z.array(z.string()) }),
  /** The operator's key could not sign it. */
  z.object({ kind: z.literal("unsigned"), detail: z.string() }),
]);

export const pushRefusalSchema = z.object({
  kind: z.literal("refused"),
  cause: z.enum(["workflows", "rules", "permission", "too-large", "other"]),
  detail: z.string(),
});

/** Why Laneway never pushes to an external pull request's branch. */
export const pushObstacleSchema = z.enum(["fork", "default", "protected"]);

/** Examples of the repository's own wording: merged pull requests' titles, and other commits' subjects. */
export const recentTitlesSchema = z.object({ titles: z.array(z.string()), subjects: z.array(z.string()) });

export type RecentTitles = z.infer<typeof recentTitlesSchema>;
export type BaseMerge = z.infer<typeof baseMergeSchema>;
export type Work = z.infer<typeof workSchema>;
export type CommitRequest = z.infer<typeof commitRequestSchema> & { author: Identity };
export type CommitResult = z.infer<typeof commitResultSchema>;
export type PushObstacle = z.infer<typeof pushObstacleSchema>;
export type PushRefusal = z.infer<typeof pushRefusalSchema>;
/** `moved` means that the branch is not where it was expected to be. */
export type PushResult = { kind: "pushed" } | { kind: "moved" } | PushRefusal;

export function cleanWork(parent: string): Work {
  return { parent, checkpoint: null, merged: null, conflicted: [] };
}

/** Whatever in the text may be the id of a git object. */
export function listObjectIds(text: string): string[] {
  return text.match(/\b[0-9a-f]{40}\b/g) ?? [];
}
