import { mkdir } from "node:fs/promises";
import type { OperatorConfig } from "../../config/operator.ts";
import { findProgram } from "../programs.ts";
import { bubblewrapCommand } from "./bubblewrap.ts";
import { hiddenPaths, SYSTEM_PATHS } from "./hidden.ts";
import { type View, viewOf } from "./mounts.ts";
import type { Policy, Sandbox } from "./policy.ts";
import { loadSeatbelt } from "./seatbelt.ts";
import { sandboxFault } from "./self-test.ts";

const NO_SANDBOX: Sandbox = { kind: "none", endsChildren: false, wrap: (command) => command };
const WAY_OUT = "To run lanes without a sandbox, write `sandbox: none` in laneway.yml; docs/security.md has the risks.";
const FIXES = {
  bubblewrap:
    "bubblewrap needs unprivileged user namespaces. On Ubuntu 24.04 and later, give bwrap an AppArmor profile " +
    "that allows them; in a container, allow them in its seccomp and AppArmor profiles.",
  seatbelt: "Seatbelt needs macOS, and cannot start inside another sandbox.",
};

export interface SandboxOptions {
  config: OperatorConfig;
  /** The App's key, `.env` and the operator's file. */
  hidden: string[];
}

/** Rejects, with the cause and the fix, unless the sandbox passes its self-test. */
export async function createSandbox({ config, hidden }: SandboxOptions): Promise<Sandbox> {
  if (config.sandbox === "none") return NO_SANDBOX;
  await mkdir(config.dataDir, { recursive: true, mode: 0o700 });

  function view(policy: Policy): View {
    return viewOf({ ...policy, readable: [...policy.readable, ...SYSTEM_PATHS] }, hiddenPaths(config, hidden));
  }

  const native = process.platform === "darwin" ? "seatbelt" : "bubblewrap";
  const kind = config.sandbox === "auto" ? native : config.sandbox;
  const sandbox = kind === "seatbelt" ? await seatbelt(view) : bubblewrap(view);
  const fault = await sandboxFault(sandbox, config.dataDir);
  if (fault !== null) throw new Error(`The ${kind} sandbox does not work: ${fault}\n${FIXES[kind]} ${WAY_OUT}`);
  return sandbox;
}

function bubblewrap(view: (policy: Policy) => View): Sandbox {
  const bwrap = findProgram("bwrap", process.env);
  if (bwrap === null) {
    throw new Error(`bubblewrap is not installed. Install it, for example with \`apt install bubblewrap\`. ${WAY_OUT}`);
  }
  return {
    kind: "bubblewrap",
    endsChildren: true,
    wrap: (command, policy) => bubblewrapCommand(bwrap, command, policy, view(policy)),
  };
}

async function seatbelt(view: (policy: Policy) => View): Promise<Sandbox> {
  const wrap = await loadSeatbelt().catch((cause: unknown) => {
    const fix = "Install Laneway again with its optional dependencies.";
    throw new Error(`@anthropic-ai/sandbox-runtime could not be loaded. ${fix} ${WAY_OUT}`, { cause });
  });
  return { kind: "seatbelt", endsChildren: false, wrap: (command, policy) => wrap(command, policy, view(policy)) };
}
