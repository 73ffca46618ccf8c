import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Readable } from "node:stream";
import type { Variables } from "../environment.ts";
import { LineBuffer } from "../output/lines.ts";
import type { Policy, Sandbox } from "../sandbox/policy.ts";
import type { Family } from "./family.ts";
import { keeperArguments, keptStatus, type Stream } from "./keeper.ts";

export interface Launch {
  command: string[];
  env: Variables;
  stdin: string;
  policy: Policy;
  sandbox: Sandbox;
  family: Family;
  /** Where the keeper leaves its record. */
  folder: string;
  /** Ends the program early. */
  signal: AbortSignal;
  /** Called on any output, with the lines that it completes, which may be none. */
  onOutput(stream: Stream, lines: string): void;
}

/**
 * Runs one program in the sandbox: a lane, a set-up command or a check. Resolves when no process of it is left, with
 * its exit status as a shell reports it, or null if that was lost.
 */
export async function launch(request: Launch): Promise<number | null> {
  const { family, folder, sandbox, signal } = request;
  rmSync(folder, { recursive: true, force: true });
  if (signal.aborted) return null;
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, "stdin"), request.stdin);

  const command = sandbox.wrap(family.mark(request.command), request.policy);
  const keeper = spawn("/bin/sh", keeperArguments(folder, command), {
    cwd: request.policy.cwd,
    env: { ...request.env, ...family.keeperVariables },
    stdio: ["ignore", "pipe", "pipe", "pipe"],
    detached: true,
  });
  const exited = new Promise((resolve) => {
    keeper.stdio[3]?.once("data", resolve);
    keeper.once("exit", resolve);
    signal.addEventListener("abort", resolve, { once: true });
  });
  const output = Promise.all([relay(keeper.stdout, "stdout", request), relay(keeper.stderr, "stderr", request)]);
  await once(keeper, "spawn");
  await exited;

  if (signal.aborted) await family.end();
  else if (!sandbox.endsChildren || keptStatus(folder) === null) await family.kill();
  await output;
  return keptStatus(folder);
}

async function relay(source: Readable | null, stream: Stream, request: Launch): Promise<void> {
  if (source === null) return;
  const buffer = new LineBuffer();
  source.setEncoding("utf8").on("data", (chunk: string) => request.onOutput(stream, buffer.push(chunk)));
  await once(source, "close");
  if (!buffer.isEmpty) request.onOutput(stream, buffer.flush());
}
