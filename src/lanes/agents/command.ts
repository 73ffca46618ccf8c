import type { Agent } from "./agent.ts";

/** Any program that follows the lane contract. */
export const command: Agent = {
  program: null,
  install: "Install it, or correct the lane's `command` in laneway.yml.",
  keyVariables: [],
  bypass: null,
  unreadGuides: [],
  login: null,
  loginFile: null,
  invoke: ({ lane, home }) => ({ args: [...(lane.command ?? []).slice(1), ...lane.args], env: { HOME: home } }),
  observe: null,
};
