import { findRepeats, type KeyPath, type Problem, quoted } from "./problems.ts";
import type { RepositoryConfig } from "./repository.ts";
import { checkSchedules } from "./schedule.ts";
import { suggestion } from "./suggest.ts";

const PLACEHOLDER = /\{([^{}]*)\}/g;
const PLACEHOLDERS = ["{number}", "{slug}", "{title}", "{change}", "{lane}"];
const REF_RULES = 'Leave out spaces, "..", "//" and the characters ~ ^ : ? * [ \\.';

/** The rules of `git check-ref-format --branch`. */
export function isBranchName(name: string): boolean {
  if (/[\p{Cc} ~^:?*[\\]|\.\.|@\{|^-|\.$|^(@|HEAD)$/u.test(name)) return false;
  return name.split("/").every((part) => part !== "" && !part.startsWith(".") && !part.endsWith(".lock"));
}

function templateProblems(config: RepositoryConfig): Problem[] {
  return (["branch", "commitMessage", "title"] as const).flatMap((key) => {
    const unknown = (config[key].match(PLACEHOLDER) ?? []).filter((found) => !PLACEHOLDERS.includes(found));
    return unknown.map((found) => ({
      path: [key],
      message: `${quoted(found)} is not a placeholder. ${suggestion(found, PLACEHOLDERS)}`,
    }));
  });
}

function branchProblems({ base, branch }: RepositoryConfig): Problem[] {
  const problems: Problem[] = [];
  if (!branch.includes("{number}")) {
    problems.push({ path: ["branch"], message: "Two issues could get the same branch. Put {number} in it." });
  }
  if (!isBranchName(branch.replace(PLACEHOLDER, "x"))) {
    problems.push({
      path: ["branch"],
      message: `${quoted(branch)} does not give a name that git accepts. ${REF_RULES}`,
    });
  }
  if (base !== undefined && !isBranchName(base)) {
    problems.push({ path: ["base"], message: `${quoted(base)} is not a name that git accepts. ${REF_RULES}` });
  }
  return problems;
}

function sharedNames(group: "labels" | "columns", names: Record<string, string>): Problem[] {
  const entries = Object.entries(names).map(([key, name]) => ({ key, name }));
  return findRepeats(entries).map(({ key, name }) => ({
    path: [group, key],
    message: `${quoted(name)} stands for two columns. Give each a name of its own.`,
  }));
}

function labelProblems({ lanePrefix, ...columnLabels }: RepositoryConfig["labels"]): Problem[] {
  const mistaken = Object.entries(columnLabels).filter(([, name]) =>
    name.toLowerCase().startsWith(lanePrefix.toLowerCase()),
  );
  return [
    ...sharedNames("labels", columnLabels),
    ...mistaken.map(([key, name]) => ({
      path: ["labels", key],
      message: `${quoted(name)} would be read as a lane, since it starts with ${quoted(lanePrefix)}. Change one of them.`,
    })),
  ];
}

/** The rules of a repository's file that one key's type cannot express. */
export function checkRepositoryConfig(config: RepositoryConfig): Problem[] {
  return [
    ...templateProblems(config),
    ...branchProblems(config),
    ...labelProblems(config.labels),
    ...sharedNames("columns", config.columns),
    ...checkSchedules(config.schedules),
  ];
}

/** Each place where a repository's file names one of the operator's lanes. */
export function listLaneReferences(config: RepositoryConfig): { path: KeyPath; lane: string }[] {
  const places = [
    ...(["defaultLane", "reviewLane"] as const).map((key) => ({ path: [key], lane: config[key] })),
    ...config.routes.map(({ lane }, index) => ({ path: ["routes", index, "lane"], lane })),
    ...Object.entries(config.schedules).map(([name, { lane }]) => ({ path: ["schedules", name, "lane"], lane })),
  ];
  return places.flatMap(({ path, lane }) => (lane === undefined ? [] : { path, lane }));
}
