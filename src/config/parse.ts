import { type FileFormat, readDocument } from "./document.ts";
import { ConfigError, type Problem } from "./problems.ts";
import { REPOSITORY_CONFIG_PATH, type RepositoryConfig, repositorySchema } from "./repository.ts";
import { checkRepositoryConfig } from "./repository-rules.ts";
import { readShape } from "./shape.ts";

export type ParsedRepositoryConfig = { config: RepositoryConfig } | { problem: string };

const FORMAT: FileFormat<RepositoryConfig> = {
  schema: repositorySchema,
  shape: readShape(repositorySchema),
  check: checkRepositoryConfig,
};

/** Reads a repository's file; null stands for a repository without one. The problem is plain text, a line a fault. */
export function parseRepositoryConfig(
  text: string | null,
  file: string = REPOSITORY_CONFIG_PATH,
  checkMore: (config: RepositoryConfig) => Problem[] = () => [],
): ParsedRepositoryConfig {
  const check = (config: RepositoryConfig): Problem[] => [...FORMAT.check(config), ...checkMore(config)];
  try {
    return { config: readDocument(text ?? "", file, { ...FORMAT, check }) };
  } catch (error) {
    if (error instanceof ConfigError) return { problem: error.message };
    throw error;
  }
}
