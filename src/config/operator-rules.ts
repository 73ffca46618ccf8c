import type { Grants, LaneConfig, OperatorFile } from "./operator.ts";
import { findRepeats, type Problem, quoted } from "./problems.ts";
import { suggestion } from "./suggest.ts";

/** Laneway's own secrets, which nothing that it starts may hold. */
const APP_CREDENTIALS = ["PRIVATE_KEY", "PRIVATE_KEY_PATH", "WEBHOOK_SECRET", "PROJECTS_TOKEN", "REDIS_URL"];

/** Set-up may need one of these for private packages. A lane never does. */
const GITHUB_TOKENS = ["GITHUB_TOKEN", "GH_TOKEN", "GITHUB_ENTERPRISE_TOKEN", "GH_ENTERPRISE_TOKEN"];

function under(parents: string[], problems: Problem[]): Problem[] {
  return problems.map(({ path, message }) => ({ path: [...parents, ...path], message }));
}

function credentials(key: string, names: string[], forbidden: string[]): Problem[] {
  return names.flatMap((name, index) => {
    if (!forbidden.includes(name)) return [];
    return {
      path: [key, index],
      message: `${name} is never passed on, because only Laneway itself may use it. Remove it.`,
    };
  });
}

function programProblems(lane: LaneConfig): Problem[] {
  if (lane.agent === "command" && !lane.command?.[0]) {
    return [
      { path: ["command"], message: "A command lane needs its program. Add it like [npx, prettier, --write, .]." },
    ];
  }
  if (lane.agent === "acp") return acpProblems(lane);
  if (lane.agent !== "command" && lane.command !== undefined) {
    const message = `This is only for "agent: command" and "agent: acp". For ${lane.agent}, use program and args.`;
    return [{ path: ["command"], message }];
  }
  return [];
}

function acpProblems(lane: LaneConfig): Problem[] {
  if (!lane.command?.[0]) {
    return [{ path: ["command"], message: "An acp lane needs its agent's program. Add it like [goose, acp]." }];
  }
  const message =
    "The Agent Client Protocol cannot pass this setting to an agent. Remove it, and use the agent's own variables or settings.";
  return (["baseUrl", "billing"] as const).filter((key) => key in lane).map((key) => ({ path: [key], message }));
}

function serverProblems({ agent, mcp }: LaneConfig): Problem[] {
  if (agent === "command" && Object.keys(mcp).length > 0) {
    return [{ path: ["mcp"], message: "A command lane starts its own servers. Remove this, or use another agent." }];
  }
  return Object.entries(mcp).flatMap(([name, { env }]) =>
    under(["mcp", name], credentials("env", env, [...APP_CREDENTIALS, ...GITHUB_TOKENS])),
  );
}

function folderProblems(lane: LaneConfig): Problem[] {
  if (lane.workspace === "dir" && lane.dir === undefined) {
    return [{ path: ["workspace"], message: 'The lane has no folder to work in. Add "dir: PATH".' }];
  }
  if (lane.workspace !== "dir" && lane.dir !== undefined) {
    return [{ path: ["dir"], message: 'This is only for "workspace: dir". Add that, or remove this.' }];
  }
  return [];
}

function findHandoverProblem(lane: LaneConfig, target: string, lanes: OperatorFile["lanes"]): string | null {
  const other = Object.entries(lanes).find(([name]) => name.toLowerCase() === target)?.[1];
  if (other === undefined) return `There is no lane ${quoted(target)}. ${suggestion(target, Object.keys(lanes))}`;
  if (other === lane) return "A lane cannot take over from itself. Name another lane.";
  if (other.workspace === lane.workspace) return null;
  return `${quoted(target)} cannot carry on this lane's work. Name a lane with "workspace: ${lane.workspace}".`;
}

function laneProblems(lane: LaneConfig, lanes: OperatorFile["lanes"]): Problem[] {
  const handovers = (["fallback", "escalateTo"] as const).flatMap((key) => {
    const target = lane[key];
    const message = target === undefined ? null : findHandoverProblem(lane, target, lanes);
    return message === null ? [] : { path: [key], message };
  });
  return [
    ...programProblems(lane),
    ...serverProblems(lane),
    ...folderProblems(lane),
    ...handovers,
    ...credentials("env", lane.env, [...APP_CREDENTIALS, ...GITHUB_TOKENS]),
  ];
}

function isWorkspaceFile(path: string): boolean {
  const parts = path.toLowerCase().split("/");
  return !path.startsWith("~") && !parts.some((part) => ["", "..", ".git"].includes(part));
}

function findSharingProblem(name: string, { setupEnv }: Grants): string | null {
  if (name === "HOME")
    return 'Commands get a home folder of their own. Remove this, and list what they need under "paths".';
  if (!setupEnv.includes(name)) return null;
  return `${name} is in setupEnv too, which keeps it from lanes and checks. List it in only one of the two.`;
}

function grantProblems(grants: Grants): Problem[] {
  const message = 'Write a path inside the workspace first, then the file to copy: ".env: ./secrets/shop.env".';
  const strays = Object.keys(grants.copy).filter((path) => !isWorkspaceFile(path));
  return [
    ...strays.map((path) => ({ path: ["copy", path], message })),
    ...grants.env.flatMap((name, index) => {
      const problem = findSharingProblem(name, grants);
      return problem === null ? [] : { path: ["env", index], message: problem };
    }),
    ...credentials("env", grants.env, [...APP_CREDENTIALS, ...GITHUB_TOKENS]),
    ...credentials("setupEnv", grants.setupEnv, APP_CREDENTIALS),
  ];
}

function repeatedNames({ lanes, repositories }: OperatorFile): Problem[] {
  const laneNames = Object.keys(lanes).map((name) => ({ name, path: ["lanes", name] }));
  const aliases = Object.entries(lanes).flatMap(([lane, config]) =>
    config.aliases.map((name, index) => ({ name, path: ["lanes", lane, "aliases", index] })),
  );
  const repositoryNames = Object.keys(repositories).map((name) => ({ name, path: ["repositories", name] }));
  return findRepeats([...laneNames, ...aliases, ...repositoryNames]).map(({ name, path }) => ({
    path,
    message: `${quoted(name)} is used twice, and letter case does not tell names apart. Rename or remove one.`,
  }));
}

/** The rules of the operator's file that span several keys. */
export function checkOperatorFile(file: OperatorFile): Problem[] {
  return [
    ...repeatedNames(file),
    ...Object.entries(file.lanes).flatMap(([name, lane]) => under(["lanes", name], laneProblems(lane, file.lanes))),
    ...Object.entries(file.repositories).flatMap(([name, grants]) =>
      under(["repositories", name], grantProblems(grants)),
    ),
  ];
}
