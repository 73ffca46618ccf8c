import { execFile } from "node:child_process";
import { devNull } from "node:os";
import { promisify } from "node:util";

const IDENTITY = ["-c", "user.name=maintainer", "-c", "user.email=maintainer@example.com"];

/** Git with its own defaults, and no housekeeping in the background. */
export function git(cwd, ...args) {
  const env = { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: devNull, GIT_CONFIG_NOSYSTEM: "1" };
  return promisify(execFile)("git", [...IDENTITY, "-c", "maintenance.auto=false", ...args], { cwd, env });
}
