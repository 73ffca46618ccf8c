import { findLaneName, laneNames } from "../board/model/lanes.ts";
import { readSettingsFile } from "../config/document.ts";
import { ConfigError, loadOperatorConfig, parseOperatorConfig, parseRepositoryConfig } from "../config/load.ts";
import type { OperatorConfig } from "../config/operator.ts";
import { type Problem, quoted } from "../config/problems.ts";
import type { RepositoryConfig } from "../config/repository.ts";
import { listLaneReferences } from "../config/repository-rules.ts";
import type { Schedule } from "../config/schedule.ts";
import { suggestion } from "../config/suggest.ts";

export type FileKind = "operator" | "repository";

interface Findings {
  problems: string[];
  schedules?: Record<string, Schedule>;
  /** The lanes that a repository's file names, where there is no operator's file to look them up in. */
  uncheckedLanes?: string[];
}

export function examineFile(file: string, kind: FileKind, operatorFile: string): Findings {
  try {
    const text = readSettingsFile(file);
    if (kind === "repository") return examineRepositoryFile(text, file, operatorFile);
    parseOperatorConfig(text, file);
    return { problems: [] };
  } catch (error) {
    if (error instanceof ConfigError) return { problems: error.message.split("\n") };
    throw error;
  }
}

function examineRepositoryFile(text: string, file: string, operatorFile: string): Findings {
  const operator = findOperatorConfig(operatorFile);
  const parsed = parseRepositoryConfig(text, file, (config) => (operator ? checkLanes(config, operator) : []));
  if ("problem" in parsed) return { problems: parsed.problem.split("\n") };
  const unchecked = operator ? [] : listLaneReferences(parsed.config).map(({ lane }) => lane);
  return { problems: [], schedules: parsed.config.schedules, uncheckedLanes: [...new Set(unchecked)] };
}

/** A repository's maintainers may not have the operator's file. */
function findOperatorConfig(file: string): OperatorConfig | null {
  try {
    const config = loadOperatorConfig(file);
    return laneNames(config).length > 0 ? config : null;
  } catch (error) {
    if (error instanceof ConfigError) return null;
    throw error;
  }
}

function checkLanes(config: RepositoryConfig, operator: OperatorConfig): Problem[] {
  return listLaneReferences(config)
    .filter(({ lane }) => findLaneName(operator, lane) === null)
    .map(({ path, lane }) => ({
      path,
      message: `The operator's file has no lane ${quoted(lane)}. ${suggestion(lane, laneNames(operator))}`,
    }));
}
