import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Readable, Writable } from "node:stream";
import { hasLimits, type LaneLimits } from "../../config/operator.ts";
import type { LaneVariables } from "../host/environment.ts";
import type { Sandbox, SandboxPolicy } from "../sandbox/policy.ts";
import { ControlGroup } from "./limits.ts";
import { LineBuffer } from "./lines.ts";
import type { ProcessTree } from "./process-tree.ts";
import { buildWrapperArguments, type OutputStream, readExitStatus, reserveExitStatus } from "./wrapper.ts";

export interface LaunchRequest {
  command: string[];
  env: LaneVariables;
  stdin: string;
  policy: SandboxPolicy;
  sandbox: Sandbox;
  limits: LaneLimits;
  processes: ProcessTree;
  /** Where the wrapper script leaves its record. */
  folder: string;
  /** What the wrapper script holds open for as long as the program runs. */
  lifeline: Writable | null;
  /** Ends the program early. */
  signal: AbortSignal;
  /** Called on any output, with the lines that it completes, which may be none. */
  onOutput(stream: OutputStream, lines: string): void;
}

/**
 * Runs one program in the sandbox: a lane, a set-up command or a check. Resolves when no process of it is left, with
 * its exit status as a shell reports it, or null if that was lost.
 */
export async function launch(request: LaunchRequest): Promise<number | null> {
  const { processes, folder, sandbox, signal } = request;
  rmSync(folder, { recursive: true, force: true });
  if (signal.aborted) return null;
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, "stdin"), request.stdin);
  reserveExitStatus(folder);

  const command = sandbox.wrap(processes.mark(request.command), request.policy);
  // The wrapper script stays outside, to record the end of a program that used everything up.
  const group = hasLimits(request.limits) ? new ControlGroup(request.limits) : null;
  const wrapper = spawn("/bin/sh", buildWrapperArguments(folder, group?.wrap(command) ?? command), {
    cwd: request.policy.cwd,
    env: { ...request.env, ...processes.wrapperVariables },
    stdio: ["ignore", "pipe", "pipe", "pipe", "ignore", "ignore", "ignore", request.lifeline ?? "ignore"],
    detached: true,
  });
  let status: number | null = null;
  const exited = new Promise((resolve) => {
    wrapper.stdio[3]?.once("data", (text: Buffer) => {
      status = Number(text.toString());
      resolve(null);
    });
    wrapper.once("exit", resolve);
    signal.addEventListener("abort", resolve, { once: true });
  });
  const output = Promise.all([relay(wrapper.stdout, "stdout", request), relay(wrapper.stderr, "stderr", request)]);
  await once(wrapper, "spawn");
  await exited;

  if (signal.aborted) await processes.end();
  else if (!sandbox.endsChildren || readExitStatus(folder) === null) await processes.kill();
  await output;
  for (const reached of (await group?.close()) ?? []) request.onOutput("stderr", `${reached}\n`);
  return readExitStatus(folder) ?? status;
}

async function relay(source: Readable | null, stream: OutputStream, request: LaunchRequest): Promise<void> {
  if (source === null) return;
  const buffer = new LineBuffer();
  source.setEncoding("utf8").on("data", (chunk: string) => request.onOutput(stream, buffer.push(chunk)));
  await once(source, "close");
  if (!buffer.isEmpty) request.onOutput(stream, buffer.flush());
}
