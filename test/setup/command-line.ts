import { execFileSync } from "node:child_process";
import { symlinkSync } from "node:fs";
import { join, resolve } from "node:path";
import { execa } from "execa";
import { onTestFinished, vi } from "vitest";
import { folderWith } from "../config/folder.ts";

const MAIN = resolve("dist/cli/main.js");

/** A folder for the PATH with nothing in it but Node, git and what its hooks need: no sandbox, and no agent of this machine. */
export function barePath(): string {
  const folder = folderWith();
  symlinkSync(process.execPath, join(folder, "node"));
  for (const name of ["git", "sh", "cat", "head"]) {
    symlinkSync(execFileSync("sh", ["-c", `command -v ${name}`], { encoding: "utf8" }).trim(), join(folder, name));
  }
  return folder;
}

/** Starts the built program with an empty environment. `printed` waits for a pattern on its stdout. */
export function laneway(args: string[], { cwd = folderWith(), env = {} } = {}) {
  const variables = { PATH: barePath(), HOME: folderWith(), ...env };
  const child = execa(process.execPath, [MAIN, ...args], {
    cwd,
    env: variables,
    extendEnv: false,
    reject: false,
    stdin: "ignore",
  });
  onTestFinished(async () => {
    child.kill();
    await child;
  });

  let output = "";
  child.stdout.on("data", (chunk) => {
    output += chunk;
  });
  async function printed(pattern: RegExp): Promise<string> {
    const ended = child.then(({ stderr }) =>
      Promise.reject(new Error(`It ended without ${pattern}:\n${output}\n${stderr}`)),
    );
    return Promise.race([vi.waitUntil(() => pattern.exec(output)?.[0], { timeout: 60_000, interval: 20 }), ended]);
  }
  return Object.assign(child, { printed });
}
