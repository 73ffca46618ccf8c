import { z } from "zod";
import type { RepositoryConfig } from "../../config/repository.ts";

export const repositoryRefSchema = z.object({
  id: z.int(),
  installationId: z.int(),
  fullName: z.string(),
  cloneUrl: z.string(),
});

/** Enough to reach a repository. Only `id` is stable: names change. */
export type RepositoryRef = z.infer<typeof repositoryRefSchema>;

export interface Repository extends RepositoryRef {
  /** False once the App is uninstalled, suspended or told not to serve it. */
  installed: boolean;
  /** The last valid config, so that labels keep their names while the file is broken. */
  config: RepositoryConfig;
  configText: string | null;
  configProblem: string | null;
  /** When its project was first seen in its config. Earlier drags are not orders. */
  projectSince: number;
}

export interface CardId {
  repositoryId: number;
  issue: number;
}

export function cardKey(id: CardId): string {
  return `${id.repositoryId}#${id.issue}`;
}
