import { existsSync } from "node:fs";
import { describeGrant, describeHidden } from "../../board/model/grant.ts";
import { grantsFor } from "../../config/operator.ts";
import type { RepositoryConfig } from "../../config/repository.ts";
import type { Host } from "../ports.ts";
import { ok, type Verdict, warning } from "./finding.ts";

export function listCommands({ prepare, setup, checks }: RepositoryConfig): string[] {
  return [prepare, setup, ...Object.values(checks).map(({ run }) => run)].filter((command) => command !== undefined);
}

/** What can be told of a repository's commands without running them. */
export async function commandsVerdict(
  { machine, config, environment: { variables } }: Host,
  repository: string,
  commands: string[],
): Promise<Verdict> {
  const { env, setupEnv, paths } = grantsFor(config, repository);
  const unset = [...env, ...setupEnv].find((name) => !(name in variables));
  if (unset)
    return warning(
      `${unset} is granted, but not set.`,
      "Put it in .env, or remove it from the repository's grants in laneway.yml.",
    );
  const absent = paths.find((path) => !existsSync(path));
  if (absent) return warning(`${absent} is granted, but does not exist.`, 'Correct it in "paths".');

  const missing = await machine.findHiddenPrograms(commands, { config, variables, repository });
  if (missing) return warning(describeHidden(missing), describeGrant(missing));
  return ok(`The sandbox hides none of the programs that they name. "laneway doctor --try ${repository}" runs them.`);
}
