import { mkdir, mkdtemp, rm } from "node:fs/promises";
import { join } from "node:path";
import { execa } from "execa";
import { grantsFor, type OperatorConfig } from "../../config/operator.ts";
import { inheritVariables } from "../host/environment.ts";
import { findProgram, listPrograms } from "../host/programs.ts";
import { lastLine } from "../process/lines.ts";
import type { Sandbox } from "../sandbox/policy.ts";
import { findLane, type Lane } from "./lane.ts";

const TRIAL_TIMEOUT_MS = 30_000;
/** Only the sandbox's own refusal counts: another version of a CLI may not know the trial's arguments. */
const SANDBOX_REFUSAL = /^(?:bwrap|sandbox-exec): .*/m;
const SANDBOX_FIX =
  "It needs user namespaces where the lane runs, which on Ubuntu requires the AppArmor profile in deploy/. " +
  'See "An agent\'s own sandbox" in docs/security.md.';

/** The cause and the fix, if this is what a CLI's own sandbox prints when it cannot start. */
export function describeRefusal(output: string): string | null {
  const refusal = SANDBOX_REFUSAL.exec(output)?.[0];
  return refusal === undefined ? null : `The agent's own sandbox cannot start: ${refusal}\n${SANDBOX_FIX}`;
}

/** Starts a lane's CLI in the sandbox, and then the CLI's own sandbox, with no model or key. Null if both work. */
export async function tryLane(
  name: string,
  { config, env, sandbox }: { config: OperatorConfig; env: NodeJS.ProcessEnv; sandbox: Sandbox },
): Promise<string | null> {
  const lane = findLane(name, config, env);
  // Any other program might take `--version` as an order to do its work.
  if (!lane?.program || lane.agent.program === null) return null;
  const inner = lane.agent.findInnerSandbox?.({
    lane: lane.config,
    program: lane.program,
    network:
      config.egress === "allow-list" || (config.serve?.every((each) => grantsFor(config, each).network) ?? false),
    canNest: sandbox.kind === "bubblewrap",
  });
  const missing = inner?.needs.find((program) => findProgram(program, lane.variables) === null);
  if (missing)
    return `The agent's own sandbox needs ${missing}. Install it, for example with \`apt install ${missing}\`.`;

  const failure = await findFailure([lane.program, "--version"], lane, config, sandbox);
  if (failure !== null) {
    const fix = `If it needs files that the sandbox hides, list them in lanes.${name}.paths.`;
    return `\`${lane.program} --version\` fails in the sandbox: ${lastLine(failure)}\n${fix}`;
  }
  return inner ? describeRefusal((await findFailure(inner.trial, lane, config, sandbox)) ?? "") : null;
}

/** What the command printed, if it failed. */
async function findFailure(
  command: string[],
  lane: Lane,
  { dataDir }: OperatorConfig,
  sandbox: Sandbox,
): Promise<string | null> {
  await mkdir(dataDir, { recursive: true, mode: 0o700 });
  // Not the lane's home, whose existence is the sign of a login.
  const cwd = await mkdtemp(join(dataDir, "trial-"));
  try {
    const env = { ...inheritVariables(lane.variables), HOME: cwd };
    const [program = "", ...args] = sandbox.wrap(command, {
      cwd,
      temp: cwd,
      writable: [cwd],
      readable: lane.config.paths,
      masked: [],
      programs: listPrograms([`${lane.program}`], env, [cwd]),
      network: true,
    });
    const options = { cwd, env, extendEnv: false, reject: false, timeout: TRIAL_TIMEOUT_MS };
    const { failed, all, exitCode } = await execa(program, args, { ...options, stdin: "ignore", all: true });
    return failed ? all || `it ended with ${exitCode ?? "a signal"}` : null;
  } finally {
    await rm(cwd, { recursive: true, force: true });
  }
}
