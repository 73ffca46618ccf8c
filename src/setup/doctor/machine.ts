import { existsSync } from "node:fs";
import { mkdir, mkdtemp, rmdir, stat, statfs } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { OperatorConfig } from "../../config/operator.ts";
import { isTemporary } from "../../config/paths.ts";
import { messageOf } from "../../errors.ts";
import type { Machine } from "../ports.ts";
import { failed, ok, type Verdict, warning } from "./finding.ts";

const MEGABYTE = 1024 * 1024;
const READABLE_BY_OTHERS = 0o044;

export async function gitVerdict(machine: Machine): Promise<Verdict> {
  const git = await machine.gitVersion();
  const fix = `Install git ${machine.minimumGitVersion} or later, on the PATH.`;
  if (git === null) return failed("git cannot be run.", fix);
  return git.supported ? ok(`Version ${git.version}.`) : failed(`Version ${git.version} is too old.`, fix);
}

export async function sandboxVerdict(machine: Machine, config: OperatorConfig): Promise<Verdict> {
  const { kind } = await machine.createSandbox({ config: { ...config, egress: "open" }, hidden: [] });
  if (kind !== "none") return ok(`${kind} passes its self-test.`);
  return warning("There is none, so a lane can read the App's key and all your files.", 'Set "sandbox: auto".');
}

/** Only a warning, since a service has another control group than the terminal that doctor runs in. */
export function limitsVerdict(machine: Machine): Verdict {
  try {
    machine.checkLimits();
    return ok("cgroup v2 can enforce them.");
  } catch (error) {
    const [cause, fix = ""] = messageOf(error).split("\n");
    return warning(`${cause} Laneway would refuse to start from this terminal.`, fix);
  }
}

export async function dataFolderVerdict({ dataDir }: OperatorConfig): Promise<Verdict> {
  await mkdir(dataDir, { recursive: true, mode: 0o700 });
  await rmdir(await mkdtemp(join(dataDir, "doctor-")));
  if (!isTemporary(dataDir)) return ok(`${dataDir} is writable.`);
  return warning(`${dataDir} is in a temp folder, which the system may empty.`, 'Set "dataDir" to a permanent folder.');
}

function nearestExisting(path: string): string {
  return existsSync(path) ? path : nearestExisting(dirname(path));
}

export async function diskVerdict({ dataDir, minFreeDiskMb }: OperatorConfig): Promise<Verdict> {
  const { bavail, bsize } = await statfs(nearestExisting(dataDir));
  const freeMb = Math.floor((bavail * bsize) / MEGABYTE);
  if (freeMb >= minFreeDiskMb) return ok(`${freeMb} MB are free.`);
  const message = `${freeMb} MB are free, and no run starts with less than ${minFreeDiskMb}.`;
  return failed(message, 'Free some space ("laneway gc" may help), or lower "minFreeDiskMb".');
}

export async function secretFilesVerdict(files: string[]): Promise<Verdict> {
  const exposed: string[] = [];
  for (const file of files) {
    if (existsSync(file) && (await stat(file)).mode & READABLE_BY_OTHERS) exposed.push(file);
  }
  if (exposed.length === 0) return ok("Only their owner can read them.");
  return warning(`Other users can read ${exposed.join(" and ")}.`, 'Run "chmod 600" on each.');
}
