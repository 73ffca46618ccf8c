import { mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { execa } from "execa";
import type { Policy, Sandbox } from "./policy.ts";

const TIMEOUT_MS = 30_000;
const SCRIPT = `
echo written > file || { echo "the workspace is not writable" >&2; exit 1; }
if cat ../secret 2>/dev/null; then echo "a hidden file is readable" >&2; exit 1; fi
if (echo written > git/config) 2>/dev/null; then echo "a read-only folder is writable" >&2; exit 1; fi
`;

/** What is wrong with the sandbox, if anything. A broken one would look like lanes that change nothing. */
export async function sandboxFault(sandbox: Sandbox, dataDir: string): Promise<string | null> {
  const folder = await mkdtemp(join(dataDir, "self-test-"));
  try {
    const cwd = join(folder, "workspace");
    const git = join(cwd, "git");
    await mkdir(git, { recursive: true });
    await writeFile(join(folder, "secret"), "secret");

    const policy: Policy = {
      cwd,
      temp: cwd,
      writable: [cwd],
      readable: [git],
      masked: [],
      programs: [],
      network: false,
    };
    const [program = "", ...args] = sandbox.wrap(["/bin/sh", "-c", SCRIPT], policy);
    const env = { PATH: "/usr/bin:/bin:/run/current-system/sw/bin" };
    const result = await execa(program, args, { cwd, env, extendEnv: false, reject: false, timeout: TIMEOUT_MS });
    return result.failed ? result.stderr || `it ended with ${result.signal ?? result.code ?? result.exitCode}` : null;
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
