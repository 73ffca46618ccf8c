import { ADAPTERS, findLane } from "../lanes/agents/lane.ts";
import {
  checkLimits,
  createSandbox,
  describeLane,
  findAgents,
  findMissingGrant,
  readCommand,
  tryLane,
} from "../lanes/index.ts";
import type { Machine } from "../setup/ports.ts";
import { gitVersion, MINIMUM_GIT_VERSION } from "../worktrees/index.ts";

/** This machine, as `init`, `doctor` and `demo` see it. */
export const machine: Machine = {
  minimumGitVersion: MINIMUM_GIT_VERSION,
  gitVersion,
  createSandbox,
  describeLane,
  checkLimits,
  async tryLane(lane, config, env): ReturnType<Machine["tryLane"]> {
    const sandbox = await createSandbox({ config, hidden: [] }).catch(() => null);
    return sandbox === null
      ? "The lane cannot be tried until the sandbox works."
      : tryLane(lane, { config, env, sandbox });
  },
  async findHiddenPrograms(commands, { config, variables, repository }): ReturnType<Machine["findHiddenPrograms"]> {
    const sandbox = await createSandbox({ config, hidden: [] });
    return findMissingGrant({ config, env: variables, sandbox }, repository, readCommand(commands.join("\n")));
  },
  laneHome: (lane, config) => findLane(lane, config, {})?.home,
  async findAgents(variables): ReturnType<Machine["findAgents"]> {
    const found = await findAgents(variables);
    return found.map(({ agent, keyVariable }) => ({
      agent,
      keyVariable: keyVariable ?? ADAPTERS[agent].keyVariables[0],
    }));
  },
};
