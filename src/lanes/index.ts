export { describeLane, type FoundAgent, findAgents, type LaneDescription } from "./describe.ts";
export { createRunLogs } from "./output/logs.ts";
export { createSecrets } from "./output/secrets.ts";
export { createLocalRunner, type LocalRunnerOptions } from "./runner.ts";
export type { Sandbox } from "./sandbox/policy.ts";
export { createSandbox } from "./sandbox/sandbox.ts";
export { signIn } from "./sign-in.ts";
